import { apiBindings, type BindingView, printExportName } from "../../apis/kcp/bindings.ts";
import { type BoundExportSpec, type BoundResource, boundExports, boundSchemas } from "../../apis/kcp/bound.ts";
import type { ViewTable } from "../../machinery/configuration.ts";
import type { Resource } from "../../machinery/resource.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { compiled } from "../config/compiled.ts";
import type { Call } from "../contracts/call.ts";
import type { Resolver } from "../contracts/catalog.ts";
import type { Egress } from "../egress/egress.ts";
import { getObject } from "../storage/objects.ts";
import type { Compiled } from "./compile.ts";
import { type CustomSummary, customResource, inDiscoveryOrder, summaryOf } from "./served.ts";
import { compileShared, type SharedSchemas } from "./shared-schemas.ts";

type Served = { readonly bound: BoundExportSpec; readonly resource: BoundResource; readonly summary: CustomSummary };

const pathOf = ({ group, version, plural }: Pick<Resource, "group" | "version" | "plural">): string =>
  `${group}/${version}/${plural}`;

/** Served versions by `group/version/plural`, and storage versions by `group/plural`. */
const kindsIn = compiled([boundExports], (table: ViewTable<BoundExportSpec>) => {
  const all = [...table.values()].flatMap((bound) => bound.resources.map((resource) => ({ bound, resource })));
  const served = all.flatMap((one) =>
    one.resource.outline.served.map(
      (version): Served => ({ ...one, summary: summaryOf(one.resource.outline, version) }),
    ),
  );
  const stored = all.map((one): Served => {
    const { outline } = one.resource;
    return { ...one, summary: summaryOf(outline, { name: outline.storageVersion }) };
  });
  return {
    served: new Map(served.sort(inDiscoveryOrder).map((one) => [pathOf(one.summary), one])),
    stored: new Map(stored.map((one) => [`${one.summary.group}/${one.summary.plural}`, one])),
  };
});

/** Resolves the kinds that a tenant has bound, and for a restore the two in which it keeps them. */
export function createBoundResolver(builtin: readonly Resource[], egress: Egress, schemas: SharedSchemas): Resolver {
  // No export may have such a kind, but a snapshot can claim anything.
  const reserved = new Set([...builtin, boundExports].map(({ group }) => group));
  const allServed = ({ cluster }: Call): Served[] =>
    [...kindsIn(cluster.configuration).served.values()].filter(({ summary }) => !reserved.has(summary.group));

  function resourceOf(call: Call, { bound, resource, summary }: Served, definition?: Compiled): Resource | undefined {
    const isTerminating = call.cluster.configuration.get<BindingView>(apiBindings, "", bound.binding)?.isTerminating;
    return customResource(egress, call, summary, definition, {
      definedBy: { name: resource.outline.name, isTerminating: isTerminating ?? false, export: printExportName(bound) },
      preconditions: [keyOf(apiBindings, "", bound.binding)],
      createRefusal: isTerminating
        ? `create not allowed while the APIBinding ${bound.binding} is terminating`
        : undefined,
    });
  }

  async function load(call: Call, served: Served): Promise<Resource | undefined> {
    if (reserved.has(served.summary.group)) return undefined;
    const { schema, outline } = served.resource;
    return resourceOf(
      call,
      served,
      await schemas.withHash(call, schema.hash, () => getObject(call, boundSchemas, "", outline.name)),
    );
  }

  return {
    find(call, name) {
      const served = kindsIn(call.cluster.configuration).served.get(pathOf(name));
      return served && load(call, served);
    },
    findStored(call, { group, plural }) {
      if (group === boundExports.group) return [boundExports, boundSchemas].find((kept) => kept.plural === plural);
      const stored = kindsIn(call.cluster.configuration).stored.get(`${group}/${plural}`);
      return stored && load(call, stored);
    },
    summarize: (call) => allServed(call).map(({ summary }) => summary),
    publish: (call) =>
      allServed(call).map((served) => ({
        ...{ apiVersion: served.summary.apiVersion, plural: served.summary.plural },
        schemaVersion: served.resource.schema.hash,
        async load() {
          const schema = await getObject(call, boundSchemas, "", served.resource.outline.name);
          return resourceOf(call, served, schema && (await compileShared(schema)));
        },
      })),
  };
}
