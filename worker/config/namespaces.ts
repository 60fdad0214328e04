// What the configuration says of the namespace that an object is in.
import { namespaces } from "../../apis/core/namespaces.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { KubeObject } from "../../machinery/object.ts";

export function namespaceMetadata(configuration: Configuration, namespace: string): KubeObject["metadata"] | undefined {
  return configuration.get<KubeObject>(namespaces, "", namespace)?.metadata;
}

/** It exists, and is not being deleted. */
export function isOpen(configuration: Configuration, namespace: string): boolean {
  const known = namespaceMetadata(configuration, namespace);
  return known !== undefined && !known.deletionTimestamp;
}
