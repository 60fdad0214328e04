import type { APIResourceDiscovery } from "../../../apis/generated/apidiscovery.v2.ts";
import { builtinType } from "../../../apis/types.ts";
import type { APIResource, APIResourceList } from "../../../machinery/generated/meta.v1.ts";
import { isObject, type Json } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Document } from "./aggregator.ts";

function responseKindOf({ group = "", version = "", kind }: APIResource): APIResourceDiscovery["responseKind"] {
  return { group, version, kind };
}

/** The entries of one resource and its subresources. Some servers list only subresources. */
function describe(resource: string, entries: readonly APIResource[]): APIResourceDiscovery {
  const own = entries.find(({ name }) => name === resource);
  const subresources = entries
    .filter(({ name }) => name !== resource)
    .map((entry) => ({
      subresource: entry.name.slice(resource.length + 1),
      responseKind: responseKindOf(entry),
      verbs: entry.verbs ?? [],
    }));
  return {
    resource,
    responseKind: own ? responseKindOf(own) : { group: "", version: "", kind: "" },
    scope: (own ?? entries[0])?.namespaced ? "Namespaced" : "Cluster",
    singularResource: own?.singularName ?? "",
    verbs: own?.verbs ?? [],
    shortNames: own?.shortNames,
    categories: own?.categories,
    subresources: subresources.length ? subresources : undefined,
  };
}

function extract(json: Json): APIResourceDiscovery[] {
  if (!isObject(json) || json.resources === undefined) throw new Error("it is no APIResourceList");
  // One field of a wrong type would make clients refuse the whole of discovery.
  const { resources } = builtinType<APIResourceList & KubeObject>("v1", "APIResourceList").conform(json);
  const byResource = Map.groupBy(resources ?? [], ({ name }) => name.split("/", 1).join());
  return [...byResource].map(([resource, entries]) => describe(resource, entries));
}

/** The older form of discovery, which every extension server has, read into the aggregated one. */
export const RESOURCE_LIST: Document<APIResourceDiscovery[]> = {
  limits: { timeoutMs: 2000, maxBytes: 1024 * 1024 },
  path: ({ apiVersion }) => `/apis/${apiVersion}`,
  extract,
};
