// The types of what an admission expression can read.
import { BOOL, DYN, INT, listOf, mapOf, objectType, STRING, type Type } from "../../machinery/cel/index.ts";

function texts(...names: string[]): Record<string, Type> {
  return Object.fromEntries(names.map((name) => [name, STRING]));
}

export function requestType(): Type {
  const kind = objectType("kubernetes.GroupVersionKind", texts("group", "version", "kind"));
  const resource = objectType("kubernetes.GroupVersionResource", texts("group", "version", "resource"));
  return objectType("kubernetes.AdmissionRequest", {
    ...texts("subResource", "requestSubResource", "name", "namespace", "operation"),
    kind,
    resource,
    requestKind: kind,
    requestResource: resource,
    userInfo: objectType("kubernetes.UserInfo", {
      ...texts("username", "uid"),
      groups: listOf(STRING),
      extra: mapOf(STRING, listOf(STRING)),
    }),
    dryRun: BOOL,
    options: DYN,
  });
}

export function namespaceType(): Type {
  const condition = objectType("kubernetes.NamespaceCondition", {
    ...texts("status", "type", "message", "reason"),
    lastTransitionTime: DYN,
  });
  return objectType("kubernetes.Namespace", {
    metadata: objectType("kubernetes.NamespaceMetadata", {
      // Kubernetes declares `UID`, which no namespace has, and not `uid`.
      ...texts("name", "generateName", "namespace", "UID", "resourceVersion"),
      labels: mapOf(STRING, STRING),
      annotations: mapOf(STRING, STRING),
      creationTimestamp: DYN,
      deletionTimestamp: DYN,
      deletionGracePeriodSeconds: INT,
      generation: INT,
      finalizers: listOf(STRING),
    }),
    spec: objectType("kubernetes.NamespaceSpec", { finalizers: listOf(STRING) }),
    status: objectType("kubernetes.NamespaceStatus", { phase: STRING, conditions: listOf(condition) }),
  });
}
