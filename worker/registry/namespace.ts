// What the configuration says of the namespace that an object is in.
import { namespaces } from "../../apis/core/namespaces.ts";
import { resourceQuotas } from "../../apis/core/resource-quotas.ts";
import type { ResourceQuotaSpec } from "../../apis/generated/core.v1.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { byNamespace, type Configuration } from "../stores/configuration.ts";

export const quotasIn = byNamespace<ResourceQuotaSpec>(resourceQuotas);

/** It exists, and is not being deleted. */
export function isOpen(configuration: Configuration, namespace: string): boolean {
  const known = configuration.get<KubeObject>(namespaces, "", namespace);
  return known !== undefined && !known.metadata.deletionTimestamp;
}
