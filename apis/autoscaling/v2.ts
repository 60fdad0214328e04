import { disallowed, type FieldErrors, invalid, nonNegative, oneOf, required } from "../../machinery/field-errors.ts";
import { dnsLabel, pathSegment } from "../../machinery/names.ts";
import { splitApiVersion } from "../../machinery/object.ts";
import { compareQuantities } from "../../machinery/quantity.ts";
import { containerResourceName } from "../core/pod/resources.ts";
import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerSpec,
  HPAScalingRules,
  MetricIdentifier,
  MetricSpec,
  MetricTarget,
} from "../generated/autoscaling.v2.ts";
import { positive } from "../shared/checks.ts";
import { all, among, between, each, filled, holds, needs, type Rule, shape, text } from "../shared/combinators.ts";

const SOURCES = {
  Object: "object",
  Pods: "pods",
  Resource: "resource",
  ContainerResource: "containerResource",
  External: "external",
} as const;

export function cpuUtilization(averageUtilization: number): MetricSpec {
  return { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } };
}

/** `tolerance` is switched off in 1.34, so it is dropped. */
function withRuleDefaults(rules: HPAScalingRules = {}, fallback: HPAScalingRules): HPAScalingRules {
  return {
    stabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? fallback.stabilizationWindowSeconds,
    selectPolicy: rules.selectPolicy ?? "Max",
    policies: rules.policies ?? fallback.policies,
  };
}

export function withDefaults(autoscaler: HorizontalPodAutoscaler): HorizontalPodAutoscaler {
  const { minReplicas = 1, metrics, behavior } = autoscaler.spec;
  const everything = { type: "Percent", value: 100, periodSeconds: 15 };
  const spec = {
    ...autoscaler.spec,
    minReplicas,
    metrics: metrics?.length ? metrics : [cpuUtilization(80)],
    behavior: behavior && {
      scaleUp: withRuleDefaults(behavior.scaleUp, {
        stabilizationWindowSeconds: 0,
        policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, everything],
      }),
      scaleDown: withRuleDefaults(behavior.scaleDown, { policies: [everything] }),
    },
  };
  return { ...autoscaler, spec };
}

const segment = filled(text(pathSegment));
const reference: Rule<CrossVersionObjectReference> = shape({
  kind: segment,
  name: segment,
  apiVersion: holds((apiVersion) => apiVersion.split("/").length <= 2, "must be a version, or a group and a version"),
});

function namesGroup({ apiVersion = "", kind }: CrossVersionObjectReference, field: string): FieldErrors {
  if (splitApiVersion(apiVersion).group || kind === "ReplicationController") return [];
  return [invalid(`${field}.apiVersion`, apiVersion, "apiVersion must specify API group")];
}

const metric: Rule<MetricIdentifier> = shape({ name: segment });
const amount = holds<string>((quantity) => compareQuantities(quantity, "0") > 0, "must be positive");
const TARGET_TYPES = ["Utilization", "Value", "AverageValue"];

const anyTarget: Rule<MetricTarget> = shape({
  type: all(
    filled(),
    holds((type) => TARGET_TYPES.includes(type), "must be either Utilization, Value, or AverageValue"),
  ),
  value: amount,
  averageValue: amount,
  averageUtilization: positive,
});

/** A target that states one of two amounts. `onBoth` names the one to blame if it states both. */
function target(
  first: keyof MetricTarget,
  second: keyof MetricTarget,
  onBoth?: keyof MetricTarget,
): Rule<MetricTarget> {
  return all(anyTarget, (stated, field) => {
    const count = [first, second].filter((key) => stated[key] !== undefined).length;
    if (!count) return [required(`${field}.${first}`, `must set ${[...new Set([first, second])].join(" or ")}`)];
    return count === 2 && onBoth ? [disallowed(`${field}.${onBoth}`, `may not set both ${first} and ${second}`)] : [];
  });
}

const resourceTarget = target("averageUtilization", "averageValue", "averageValue");

const sources: Rule<MetricSpec> = shape({
  object: shape({ describedObject: reference, metric, target: target("averageValue", "value") }),
  external: shape({ metric, target: target("averageValue", "value", "value") }),
  pods: shape({ metric, target: target("averageValue", "averageValue") }),
  resource: shape({ name: filled(), target: resourceTarget }),
  containerResource: shape({
    name: filled(containerResourceName),
    container: filled(text(dnsLabel)),
    target: resourceTarget,
  }),
});

function* metricSpec(spec: MetricSpec, field: string): FieldErrors {
  if (!spec.type) yield required(`${field}.type`, "must specify a metric source type");
  yield* oneOf(spec.type, Object.keys(SOURCES).sort(), `${field}.type`);
  const present = (["object", "external", "pods", "resource", "containerResource"] as const).filter((key) => spec[key]);
  const [first] = present;
  if (first) yield* sources({ type: spec.type, [first]: spec[first] }, field);
  const expected = Object.entries(SOURCES).find(([type]) => type === spec.type)?.[1];
  if (expected && !spec[expected])
    yield required(`${field}.${expected}`, "must populate information for the given metric source");
  for (const key of present.length > 1 ? present : [])
    if (key !== expected) yield disallowed(`${field}.${key}`, "must populate the given metric source only");
}

const scalingRules: Rule<HPAScalingRules> = shape(
  {
    stabilizationWindowSeconds: between(0, 3600),
    selectPolicy: among("Disabled", "Max", "Min"),
    policies: each(shape({ type: among("Percent", "Pods"), value: positive, periodSeconds: between(1, 1800) })),
  },
  needs("policies"),
);

const spec: Rule<HorizontalPodAutoscalerSpec> = shape(
  {
    scaleTargetRef: all(reference, namesGroup),
    minReplicas: positive,
    maxReplicas: positive,
    metrics: each(metricSpec),
    behavior: shape({ scaleUp: scalingRules, scaleDown: scalingRules }),
  },
  function* ({ minReplicas = 1, maxReplicas, metrics = [] }, field): FieldErrors {
    if (maxReplicas < minReplicas)
      yield invalid(`${field}.maxReplicas`, maxReplicas, "must be greater than or equal to `minReplicas`");
    if (minReplicas === 0 && !metrics.some(({ type }) => type === "Object" || type === "External"))
      yield disallowed(
        `${field}.metrics`,
        "must specify at least one Object or External metric to support scaling to zero replicas",
      );
  },
);

export function validate(autoscaler: HorizontalPodAutoscaler): FieldErrors {
  return spec(autoscaler.spec, "spec");
}

export function validateStatus({ status }: HorizontalPodAutoscaler): FieldErrors {
  return [
    ...nonNegative(status.currentReplicas, "status.currentReplicas"),
    ...nonNegative(status.desiredReplicas, "status.desiredReplicas"),
  ];
}
