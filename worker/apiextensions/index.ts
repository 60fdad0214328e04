import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { type Settlement, settleNames } from "../../apis/apiextensions/names.ts";
import type { DefinitionView, VersionView } from "../../apis/apiextensions/view.ts";
import { apiVersionOf, qualified } from "../../machinery/object.ts";
import { ALL_VERBS, type Resource } from "../../machinery/resource.ts";
import { compareTexts } from "../../machinery/text.ts";
import { compareVersions } from "../../machinery/versions.ts";
import { compiled } from "../config/configuration.ts";
import type { Call } from "../contracts/call.ts";
import type { Published } from "../endpoints/openapi/document.ts";
import type { ResourceSummary } from "../registry/catalog.ts";
import type { Runtime } from "../runtime.ts";
import { type Compiled, compile, schemaVersionOf } from "./compile.ts";
import { conversionOf } from "./conversion.ts";
import { definitionsIn, loadDefinition, readDefinition } from "./definitions.ts";

/** One version of one CRD, as far as the configuration tells. */
type Served = { readonly view: DefinitionView; readonly summary: ResourceSummary & Pick<Resource, "listKind"> };

function servedAs({ view, accepted }: Settlement, version: VersionView): Served {
  const { group, isNamespaced, requested } = view;
  const { kind, listKind = `${kind}List`, singular = "", shortNames, categories } = accepted;
  const summary = {
    ...{ group, version: version.name, apiVersion: apiVersionOf(group, version.name) },
    ...{ kind, listKind, plural: requested.plural, singular, shortNames, categories, isNamespaced },
    verbs: ALL_VERBS,
    definedBy: view.name,
    subresources: version.hasStatus && { status: {} },
    scale: version.hasScale,
  };
  return { view, summary };
}

function inDiscoveryOrder({ summary: a }: Served, { summary: b }: Served): number {
  return compareTexts(a.group, b.group) || compareVersions(a.version, b.version) || compareTexts(a.plural, b.plural);
}

/** By `group/version/plural`. A CRD whose names are in conflict is served only if it was before. */
const servedIn = compiled([customResourceDefinitions], (configuration): ReadonlyMap<string, Served> => {
  const groups = Map.groupBy(definitionsIn(configuration), ({ group }) => group);
  const all = [...groups.values()]
    .flatMap(settleNames)
    .filter(({ view, accepted, conflict }) => !conflict || (view.isEstablished && accepted.kind))
    .flatMap((settlement) => settlement.view.served.map((version) => servedAs(settlement, version)))
    .sort(inDiscoveryOrder);
  return new Map(all.map((served) => [`${served.summary.apiVersion}/${served.summary.plural}`, served]));
});

const reservations = new WeakMap<Runtime, ReadonlySet<string>>();

/** The built-in apiVersions, which a CRD cannot add to, and resources, whose objects a CRD must never reach. */
function reserved({ runtime }: Call): ReadonlySet<string> {
  const names =
    reservations.get(runtime) ??
    new Set(runtime.resources.flatMap(({ apiVersion, plural, group }) => [apiVersion, qualified(plural, group)]));
  reservations.set(runtime, names);
  return names;
}

function isUnreserved(call: Call, { view, summary }: Served): boolean {
  return !reserved(call).has(summary.apiVersion) && !reserved(call).has(view.name);
}

function allServed(call: Call): Served[] {
  return [...servedIn(call.cluster.configuration).values()].filter((served) => isUnreserved(call, served));
}

function resourceOf(call: Call, { view, summary }: Served, definition: Compiled | undefined): Resource | undefined {
  const strategy = definition?.versions.get(summary.apiVersion);
  if (!definition || !strategy) return undefined;
  return {
    ...summary,
    ...strategy,
    scale: strategy.scale,
    conversion: conversionOf(call, summary, definition),
    definedBy: { name: view.name, schemaVersion: definition.schemaVersion, isTerminating: view.isTerminating },
  };
}

/** Loads the one CRD that defines the resource, and no other. */
export async function findCustom(
  call: Call,
  group: string,
  version: string,
  plural: string,
): Promise<Resource | undefined> {
  const served = servedIn(call.cluster.configuration).get(`${group}/${version}/${plural}`);
  if (!served || !isUnreserved(call, served)) return undefined;
  return resourceOf(call, served, await loadDefinition(call, served.view));
}

/** A CRD's resource in its storage version, served or not; nothing if it can have no objects. */
export async function storedResource(call: Call, view: DefinitionView): Promise<Resource | undefined> {
  if (reserved(call).has(view.name)) return undefined;
  const served = servedAs({ view, accepted: view.requested }, { name: view.storageVersion });
  return resourceOf(call, served, await loadDefinition(call, view));
}

/** Loads no CRD. */
export function summarizeCustom(call: Call): ResourceSummary[] {
  return allServed(call).map(({ summary }) => summary);
}

/** For OpenAPI, which needs the descriptions. These loads pass the cache by, or one document would empty it. */
export function publishCustom(call: Call): Published[] {
  return allServed(call).map((served) => ({
    apiVersion: served.summary.apiVersion,
    schemaVersion: `${served.view.name} ${schemaVersionOf(served.view.uid, served.view.generation)}`,
    async load() {
      const crd = await readDefinition(call, served.view);
      return resourceOf(call, served, crd && compile(crd));
    },
  }));
}
