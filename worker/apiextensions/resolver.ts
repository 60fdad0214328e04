import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { type Settlement, settleNames } from "../../apis/apiextensions/names.ts";
import type { DefinitionView, VersionView } from "../../apis/apiextensions/view.ts";
import type { ViewTable } from "../../machinery/configuration.ts";
import { qualified } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { compiled } from "../config/compiled.ts";
import type { Call } from "../contracts/call.ts";
import type { Resolver } from "../contracts/catalog.ts";
import type { Egress } from "../egress/egress.ts";
import { type Compiled, compile, schemaVersionOf } from "./compile.ts";
import { DefinitionCache, readDefinition } from "./definitions.ts";
import { type CustomSummary, customResource, inDiscoveryOrder, summaryOf } from "./served.ts";

type Served = { readonly view: DefinitionView; readonly summary: CustomSummary };

function servedAs({ view, accepted }: Settlement, version: VersionView): Served {
  return { view, summary: summaryOf(view, version, accepted) };
}

/** By `group/version/plural`. A CRD whose names are in conflict is served only if it was before. */
const servedIn = compiled(
  [customResourceDefinitions],
  (table: ViewTable<DefinitionView>): ReadonlyMap<string, Served> => {
    const groups = Map.groupBy(table.values(), ({ group }) => group);
    const all = [...groups.values()]
      .flatMap(settleNames)
      .filter(
        ({ view, accepted, conflict }) => (!conflict && !view.awaitsBundle) || (view.isEstablished && accepted.kind),
      )
      .flatMap((settlement) => settlement.view.served.map((version) => servedAs(settlement, version)))
      .sort(inDiscoveryOrder);
    return new Map(all.map((served) => [`${served.summary.apiVersion}/${served.summary.plural}`, served]));
  },
);

/** Resolves the resources that a tenant's CRDs define. A request loads the one CRD that it needs, and no other. */
export function createCrdResolver(builtin: readonly Resource[], egress: Egress): Resolver {
  const definitions = new DefinitionCache();
  // A CRD cannot add to a built-in apiVersion, and must never reach a built-in resource's objects.
  const reserved = new Set(builtin.flatMap(({ apiVersion, plural, group }) => [apiVersion, qualified(plural, group)]));
  const isUnreserved = ({ view, summary }: Served): boolean =>
    !reserved.has(summary.apiVersion) && !reserved.has(view.name);
  const allServed = ({ cluster }: Call): Served[] => [...servedIn(cluster.configuration).values()].filter(isUnreserved);

  function resourceOf(call: Call, { view, summary }: Served, definition: Compiled | undefined): Resource | undefined {
    const { name, isTerminating } = view;
    return customResource(egress, call, summary, definition, {
      definedBy: { name, isTerminating },
      preconditions: [keyOf(customResourceDefinitions, "", name)],
      createRefusal: isTerminating ? "create not allowed while custom resource definition is terminating" : undefined,
    });
  }

  return {
    async find(call, { group, version, plural }) {
      const served = servedIn(call.cluster.configuration).get(`${group}/${version}/${plural}`);
      return served && isUnreserved(served)
        ? resourceOf(call, served, await definitions.load(call, served.view))
        : undefined;
    },
    async findStored(call, { group, plural }) {
      const view = call.cluster.configuration.get<DefinitionView>(
        customResourceDefinitions,
        "",
        qualified(plural, group),
      );
      if (!view || reserved.has(view.name)) return undefined;
      const served = servedAs({ view, accepted: view.requested }, { name: view.storageVersion });
      return resourceOf(call, served, await definitions.load(call, view));
    },
    summarize: (call) => allServed(call).map(({ summary }) => summary),
    // OpenAPI needs the descriptions. These loads pass the cache by, or one document would empty it.
    publish: (call) =>
      allServed(call).map((served) => ({
        apiVersion: served.summary.apiVersion,
        plural: served.summary.plural,
        schemaVersion: `${served.view.name} ${schemaVersionOf(served.view.uid, served.view.generation)}`,
        async load() {
          const crd = await readDefinition(call, served.view);
          return resourceOf(call, served, crd && compile(crd));
        },
      })),
  };
}
