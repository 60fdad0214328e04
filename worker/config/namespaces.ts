// What the configuration says of the namespace that an object is in.
import { namespaces } from "../../apis/core/namespaces.ts";
import { resourceQuotas } from "../../apis/core/resource-quotas.ts";
import type { ResourceQuotaSpec } from "../../apis/generated/core.v1.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { byNamespace, type Configuration } from "./configuration.ts";

export const quotasIn = byNamespace<ResourceQuotaSpec>(resourceQuotas);

export function namespaceMetadata(configuration: Configuration, namespace: string): KubeObject["metadata"] | undefined {
  return configuration.get<KubeObject>(namespaces, "", namespace)?.metadata;
}

/** It exists, and is not being deleted. */
export function isOpen(configuration: Configuration, namespace: string): boolean {
  const known = namespaceMetadata(configuration, namespace);
  return known !== undefined && !known.deletionTimestamp;
}
