import type { PodSpec, ResourceRequirements } from "../../generated/core.v1.ts";
import { amountOf, isPodLevel } from "./resource-list.ts";

export function hasPodLevelResources({ resources }: PodSpec): boolean {
  return Object.keys({ ...resources?.requests, ...resources?.limits }).some(isPodLevel);
}

export function qosClassOf(spec: PodSpec): "BestEffort" | "Burstable" | "Guaranteed" {
  const demands: ResourceRequirements[] = spec.resources
    ? [spec.resources]
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  const amounts = demands.flatMap(({ requests, limits }) =>
    ["cpu", "memory"].map((name) => ({
      request: amountOf(requests?.[name] ?? "0"),
      limit: amountOf(limits?.[name] ?? "0"),
    })),
  );
  if (amounts.every(({ request, limit }) => request <= 0n && limit <= 0n)) return "BestEffort";
  return amounts.every(({ request, limit }) => limit > 0n && request === limit) ? "Guaranteed" : "Burstable";
}
