import { type ApiServiceView, apiServices } from "../../../apis/apiregistration/index.ts";
import { CUSTOM_PRIORITIES } from "../../../apis/apiregistration/local.ts";
import type { APIGroupDiscovery, APIVersionDiscovery } from "../../../apis/generated/apidiscovery.v2.ts";
import { apiVersionOf } from "../../../machinery/object.ts";
import { compareTexts } from "../../../machinery/text.ts";
import { compareVersions } from "../../../machinery/versions.ts";
import { backendsIn } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import type { DocumentCache } from "./documents.ts";
import { RESOURCE_LIST } from "./resource-list.ts";

type Served = { readonly group: string; readonly discovered: APIVersionDiscovery };

const FIRST = { groupPriorityMinimum: 18_000, versionPriority: 15 };

function prioritiesOf({ cluster }: Call, { group, discovered }: Served): typeof CUSTOM_PRIORITIES {
  if (group === apiServices.group) return FIRST;
  const name = `${discovered.version}.${group}`;
  return cluster.configuration.get<ApiServiceView>(apiServices, "", name) ?? CUSTOM_PRIORITIES;
}

/** Puts the aggregated versions, as yet without resources, in place of the local ones, and orders all by priority. */
export function withAggregatedVersions(call: Call, local: APIGroupDiscovery[]): APIGroupDiscovery[] {
  const backends = backendsIn(call.cluster.configuration);
  if (backends.size === 0 || call.viaExport) return local;
  const served: Served[] = [
    ...local
      .flatMap(({ metadata: { name: group = "" }, versions = [] }) =>
        versions.map((discovered) => ({ group, discovered })),
      )
      .filter(({ group, discovered }) => !backends.has(apiVersionOf(group, discovered.version))),
    ...[...backends.values()].map(({ group, version }) => ({ group, discovered: { version } })),
  ];
  const ranked = served
    .map((one) => ({ ...prioritiesOf(call, one), ...one }))
    .sort((a, b) => b.groupPriorityMinimum - a.groupPriorityMinimum || compareTexts(a.group, b.group));
  return [...Map.groupBy(ranked, ({ group }) => group)].map(([name, inGroup]) => ({
    metadata: { name: name || undefined },
    versions: inGroup
      .sort(
        (a, b) => b.versionPriority - a.versionPriority || compareVersions(a.discovered.version, b.discovered.version),
      )
      .map(({ discovered }) => discovered),
  }));
}

/** Fills in the aggregated versions' resources. All backends are asked side by side. */
export async function withAggregatedResources(
  documents: DocumentCache,
  call: Call,
  groups: APIGroupDiscovery[],
): Promise<APIGroupDiscovery[]> {
  const backends = backendsIn(call.cluster.configuration);
  if (backends.size === 0 || call.viaExport) return groups;
  const fill = async (group: string, discovered: APIVersionDiscovery): Promise<APIVersionDiscovery> => {
    const backend = backends.get(apiVersionOf(group, discovered.version));
    if (!backend) return discovered;
    const { value: resources, isStale } = await documents.get(call, backend, RESOURCE_LIST);
    return { ...discovered, resources, freshness: isStale ? "Stale" : "Current" };
  };
  return Promise.all(
    groups.map(async ({ metadata, versions = [] }) => ({
      metadata,
      versions: await Promise.all(versions.map((discovered) => fill(metadata.name ?? "", discovered))),
    })),
  );
}
