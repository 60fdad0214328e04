import { age, type Column, column } from "../../machinery/columns.ts";
import type {
  HorizontalPodAutoscaler,
  MetricSpec,
  MetricStatus,
  MetricTarget,
  MetricValueStatus,
} from "../generated/autoscaling.v2.ts";
import { NONE, UNKNOWN } from "../shared/columns.ts";

const SHOWN_METRICS = 2;

function describeValue(target: MetricTarget, current: MetricValueStatus | undefined, average = ""): string {
  if (target.averageValue) return `${current?.averageValue ?? UNKNOWN}/${target.averageValue}${average}`;
  if (target.averageUtilization === undefined) return `${current?.value ?? UNKNOWN}/${target.value ?? "<auto>"}`;
  return `${current?.averageUtilization === undefined ? UNKNOWN : `${current.averageUtilization}%`}/${target.averageUtilization}%`;
}

function describeMetric(
  { object, pods, resource, containerResource, external }: MetricSpec,
  status: MetricStatus | undefined,
): string {
  if (external) return describeValue(external.target, status?.external?.current, " (avg)");
  if (object) return describeValue(object.target, status?.object?.current, " (avg)");
  if (pods) return describeValue(pods.target, status?.pods?.current);
  if (resource) return `${resource.name}: ${describeValue(resource.target, status?.resource?.current)}`;
  if (!containerResource) return "<unknown type>";
  return `${containerResource.name}: ${describeValue(containerResource.target, status?.containerResource?.current)}`;
}

function describeTargets({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics.slice(0, SHOWN_METRICS).map((metric, i) => describeMetric(metric, status.currentMetrics?.[i]));
  return (
    (shown.join(", ") || NONE) + (metrics.length > SHOWN_METRICS ? ` + ${metrics.length - SHOWN_METRICS} more...` : "")
  );
}

export const columns: readonly Column<HorizontalPodAutoscaler>[] = [
  column("Reference", ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}`),
  column("Targets", describeTargets),
  column("MinPods", ({ spec }) => String(spec.minReplicas)),
  column("MaxPods", ({ spec }) => spec.maxReplicas),
  column("Replicas", ({ status }) => status.currentReplicas ?? 0),
  age,
];
