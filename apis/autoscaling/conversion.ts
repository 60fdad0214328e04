import { isObject, type Json, type JsonObject, printJson } from "../../machinery/json.ts";
import type { Conversion } from "../../machinery/resource.ts";
import type * as v1 from "../generated/autoscaling.v1.ts";
import type * as v2 from "../generated/autoscaling.v2.ts";
import { builtinType } from "../types.ts";
import { flatSpec, flatStatus, nestedSpec, nestedStatus } from "./v1-metrics.ts";
import { cpuUtilization, withDefaults } from "./v2.ts";

type V1 = v1.HorizontalPodAutoscaler;
type V2 = v2.HorizontalPodAutoscaler;

/** What v1 has no field for travels in annotations. */
const PREFIX = "autoscaling.alpha.kubernetes.io/";
const CARRIERS = ["metrics", "behavior", "current-metrics", "conditions"].map((name) => PREFIX + name);

export function withoutCarriers<T extends V1 | V2>(autoscaler: T): T {
  const kept = Object.entries(autoscaler.metadata.annotations ?? {}).filter(([key]) => !CARRIERS.includes(key));
  return {
    ...autoscaler,
    metadata: { ...autoscaler.metadata, annotations: kept.length ? Object.fromEntries(kept) : undefined },
  };
}

/** Kubernetes prints the behavior with Go's field names, and with every field. */
function printBehavior({ scaleUp, scaleDown }: v2.HorizontalPodAutoscalerBehavior): Json {
  const print = (rules: v2.HPAScalingRules = {}): Json => ({
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy ?? null,
    Policies:
      rules.policies?.map(({ type, value, periodSeconds }) => ({
        Type: type,
        Value: value,
        PeriodSeconds: periodSeconds,
      })) ?? null,
    Tolerance: null,
  });
  return { ScaleUp: print(scaleUp), ScaleDown: print(scaleDown) };
}

function withLowerInitials(_key: string, value: Json): Json {
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.charAt(0).toLowerCase() + key.slice(1), item]),
  );
}

export function toV1(autoscaler: V2): V1 {
  const { metadata, spec, status } = withoutCarriers(autoscaler);
  const { metrics = [], behavior, ...bounds } = spec;
  const { currentMetrics, conditions, currentReplicas = 0, ...counts } = status;
  const isCpuUtilization = ({ type, resource }: v2.MetricSpec): boolean =>
    type === "Resource" && resource?.name === "cpu" && resource.target.averageUtilization !== undefined;
  const others = metrics.filter((metric) => !isCpuUtilization(metric));
  const carried = [
    others.length ? others.map(flatSpec) : undefined,
    behavior && printBehavior(behavior),
    currentMetrics?.length ? currentMetrics.map(flatStatus) : undefined,
    conditions,
  ].flatMap((value, i) => (value ? [[CARRIERS[i], printJson(value)]] : []));
  const currentCpu = currentMetrics?.findLast(
    ({ resource }) => resource?.name === "cpu" && resource.current.averageUtilization !== undefined,
  );
  return {
    ...autoscaler,
    apiVersion: "autoscaling/v1",
    metadata: carried.length
      ? { ...metadata, annotations: { ...metadata.annotations, ...Object.fromEntries(carried) } }
      : metadata,
    spec: {
      ...bounds,
      targetCPUUtilizationPercentage: metrics.find(isCpuUtilization)?.resource?.target.averageUtilization,
    },
    status: {
      ...counts,
      currentReplicas,
      currentCPUUtilizationPercentage: currentCpu?.resource?.current.averageUtilization,
    },
  };
}

/** The part of a v2 object that an annotation holds. Like Kubernetes, this ignores one that is malformed in any way. */
function unpack({ metadata }: V1, name: string, read: (text: string) => JsonObject): V2 | undefined {
  const text = metadata.annotations?.[PREFIX + name];
  try {
    return text ? builtinType<V2>("autoscaling/v2", "HorizontalPodAutoscaler").conform(read(text)) : undefined;
  } catch {
    return undefined;
  }
}

function listOf<T>(text: string, convert: (item: T) => Json): Json[] {
  return JSON.parse(text).map((item: T) => (isObject(item) ? convert(item) : item));
}

export function toV2(autoscaler: V1): V2 {
  const { targetCPUUtilizationPercentage: wanted, ...bounds } = autoscaler.spec;
  const { currentCPUUtilizationPercentage: averageUtilization, ...counts } = autoscaler.status;
  const others = unpack(autoscaler, "metrics", (text) => ({ spec: { metrics: listOf(text, nestedSpec) } }));
  const scaling = unpack(autoscaler, "behavior", (text) => ({
    spec: { behavior: JSON.parse(text, withLowerInitials) },
  }))?.spec.behavior;
  const current = unpack(autoscaler, "current-metrics", (text) => ({
    status: { currentMetrics: listOf(text, nestedStatus) },
  }));
  const conditions = unpack(autoscaler, "conditions", (text) => ({ status: { conditions: JSON.parse(text) } }))?.status
    .conditions;
  const metrics = [...(others?.spec.metrics ?? []), ...(wanted === undefined ? [] : [cpuUtilization(wanted)])];
  const currentCpu =
    averageUtilization === undefined
      ? null
      : [{ type: "Resource", resource: { name: "cpu", current: { averageUtilization } } }];
  return withDefaults({
    ...withoutCarriers(autoscaler),
    apiVersion: "autoscaling/v2",
    spec: { ...bounds, metrics, behavior: scaling?.scaleUp || scaling?.scaleDown ? scaling : undefined },
    status: { ...counts, currentMetrics: current?.status.currentMetrics ?? currentCpu, conditions },
  });
}

export const conversion: Conversion = {
  home: { group: "autoscaling", plural: "horizontalpodautoscalers" },
  storageApiVersion: "autoscaling/v2",
  convert: (objects, apiVersion) =>
    objects.map((object) => {
      if (object.apiVersion === apiVersion) return object;
      // An apply converts what it has merged, in which required parts may still be missing.
      const whole = builtinType(object.apiVersion ?? "", "HorizontalPodAutoscaler").conform(object);
      return apiVersion === "autoscaling/v1" ? toV1(whole as V2) : toV2(whole as V1);
    }),
};
