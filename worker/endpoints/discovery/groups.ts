import type { APIGroupDiscovery, APIResourceDiscovery } from "../../../apis/generated/apidiscovery.v2.ts";
import { splitApiVersion } from "../../../machinery/object.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { subresourcesOf } from "../../../machinery/resource-summary.ts";
import { compareTexts } from "../../../machinery/text.ts";
import type { Call } from "../../contracts/call.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { withAggregatedVersions } from "../aggregation/discovery.ts";

function describe(resource: ResourceSummary): APIResourceDiscovery {
  const { apiVersion, kind, plural, singular, shortNames, categories, isNamespaced, verbs } = resource;
  // A built-in kind leaves out the group and version that its path gives already.
  const kindIn = (home: string, name: string): APIResourceDiscovery["responseKind"] => ({
    ...(home === apiVersion && !resource.definedBy ? { group: "", version: "" } : splitApiVersion(home)),
    kind: name,
  });
  const subresources = subresourcesOf(resource).map((sub) => ({
    subresource: sub.name,
    responseKind: kindIn(sub.apiVersion, sub.kind),
    verbs: [...sub.verbs],
  }));
  return {
    resource: plural,
    responseKind: kindIn(apiVersion, kind),
    scope: isNamespaced ? "Namespaced" : "Cluster",
    singularResource: singular,
    verbs: [...verbs],
    shortNames: shortNames?.length ? [...shortNames] : undefined,
    categories: categories?.length ? [...categories] : undefined,
    subresources: subresources.length ? subresources : undefined,
  };
}

/** All that the tenant serves, in the aggregated form. The older documents are cut from it. */
export function discoverGroups(catalog: Catalog, call: Call): APIGroupDiscovery[] {
  const local = [...Map.groupBy(catalog.summarize(call), ({ group }) => group)].map(([name, inGroup]) => ({
    metadata: { name: name || undefined },
    versions: [...Map.groupBy(inGroup, ({ version }) => version)].map(([version, resources]) => ({
      version,
      resources: resources.map(describe).sort((a, b) => compareTexts(a.resource, b.resource)),
      freshness: "Current",
    })),
  }));
  return withAggregatedVersions(call, local);
}
