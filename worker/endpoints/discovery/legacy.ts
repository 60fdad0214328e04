import { ADMISSION_GROUP } from "../../../apis/admissionregistration/matching.ts";
import type {
  APIGroupDiscovery,
  APIResourceDiscovery,
  APIVersionDiscovery,
} from "../../../apis/generated/apidiscovery.v2.ts";
import type { APIGroup, APIResource, APIResourceList } from "../../../machinery/generated/meta.v1.ts";
import { apiVersionOf } from "../../../machinery/object.ts";

export function legacyGroup({ metadata: { name = "" }, versions = [] }: APIGroupDiscovery): APIGroup {
  const listed = versions.map(({ version }) => ({ groupVersion: apiVersionOf(name, version), version }));
  return { name, versions: listed, preferredVersion: listed[0] ?? { groupVersion: "", version: "" } };
}

function legacyResources(discovered: APIResourceDiscovery, group: string, version: string): APIResource[] {
  const {
    resource,
    responseKind,
    scope,
    singularResource,
    verbs,
    shortNames,
    categories,
    subresources = [],
  } = discovered;
  const namespaced = scope === "Namespaced";
  return [
    {
      name: resource,
      singularName: singularResource,
      namespaced,
      kind: responseKind?.kind ?? "",
      verbs,
      shortNames,
      categories,
    },
    ...subresources.map(({ subresource, responseKind: answer, verbs: allowed }) => {
      const isForeign = answer?.version && (answer.group !== group || answer.version !== version);
      const home = isForeign ? { group: answer.group || undefined, version: answer.version } : {};
      return {
        name: `${resource}/${subresource}`,
        singularName: "",
        namespaced,
        ...home,
        kind: answer?.kind ?? "",
        verbs: allowed,
      };
    }),
  ];
}

/**
 * Kubernetes 1.34 has these only in `v1beta1`. This older form of discovery stays as it is there, and the aggregated
 * form, which kubectl, Helm and client-go read, has both versions.
 */
function isAheadOfVersion(group: string, version: string, { resource }: APIResourceDiscovery): boolean {
  return group === ADMISSION_GROUP && version === "v1" && resource.startsWith("mutatingadmissionpolic");
}

export function legacyResourceList(group: string, { version, resources = [] }: APIVersionDiscovery): APIResourceList {
  return {
    kind: "APIResourceList",
    apiVersion: group ? "v1" : undefined,
    groupVersion: apiVersionOf(group, version),
    resources: resources
      .filter((resource) => !isAheadOfVersion(group, version, resource))
      .flatMap((resource) => legacyResources(resource, group, version)),
  };
}
