import type { FieldErrors } from "../../../machinery/field-errors.ts";
import { assertValid } from "../../../machinery/status.ts";
import type { Service, ServiceSpec } from "../../generated/core.v1.ts";

export const HEADLESS = "None";

export function isHeadless({ clusterIPs }: ServiceSpec): boolean {
  return clusterIPs?.length === 1 && clusterIPs[0] === HEADLESS;
}

export function isBalanced({ type }: ServiceSpec): boolean {
  return type === "LoadBalancer";
}

export function hasClusterIp({ type }: ServiceSpec): boolean {
  return type !== "ExternalName";
}

export function takesNodePorts(spec: ServiceSpec): boolean {
  return spec.type === "NodePort" || isBalanced(spec);
}

/** Whether a port that names no node port is given one. */
export function allocatesNodePorts(spec: ServiceSpec): boolean {
  return spec.type === "NodePort" || (isBalanced(spec) && spec.allocateLoadBalancerNodePorts !== false);
}

export function hasHealthCheck(spec: ServiceSpec): boolean {
  return isBalanced(spec) && spec.externalTrafficPolicy === "Local";
}

export function isExposed(spec: ServiceSpec): boolean {
  return takesNodePorts(spec) || (spec.type === "ClusterIP" && Boolean(spec.externalIPs?.length));
}

export function nodePortsOf({ ports = [] }: ServiceSpec): number[] {
  return ports.flatMap(({ nodePort }) => nodePort || []);
}

/** Allocation comes before validation, and its faults are reported alone. */
export function refuse({ metadata }: Service, errors: FieldErrors): void {
  assertValid({ group: "", kind: "Service" }, metadata.name ?? "", errors);
}
