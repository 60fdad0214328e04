import type * as v1 from "../generated/autoscaling.v1.ts";
import type * as v2 from "../generated/autoscaling.v2.ts";

// Metrics in the flat form that v1's annotations carry, and back.

function flatTarget({ name, target }: v2.ResourceMetricSource): v1.ResourceMetricSource {
  return { name, targetAverageUtilization: target.averageUtilization, targetAverageValue: target.averageValue };
}

function nestedTarget({
  targetAverageUtilization: averageUtilization,
  targetAverageValue: averageValue,
  ...names
}: v1.ResourceMetricSource): v2.ResourceMetricSource {
  return {
    ...names,
    target: { type: averageUtilization == null ? "AverageValue" : "Utilization", averageUtilization, averageValue },
  };
}

function flatCurrent({ name, current }: v2.ResourceMetricStatus): v1.ResourceMetricStatus {
  return {
    name,
    currentAverageUtilization: current.averageUtilization,
    currentAverageValue: current.averageValue ?? "0",
  };
}

function nestedCurrent({
  currentAverageUtilization: averageUtilization,
  currentAverageValue: averageValue = "0",
  ...names
}: v1.ResourceMetricStatus): v2.ResourceMetricStatus {
  // v1 cannot leave the value out, and a utilization above zero shows that its zero stands for none.
  const isKnown = averageValue !== "0" || !averageUtilization;
  return { ...names, current: { averageUtilization, averageValue: isKnown ? averageValue : undefined } };
}

export function flatSpec({ type, object, pods, resource, containerResource, external }: v2.MetricSpec): v1.MetricSpec {
  return {
    type,
    object: object && {
      target: object.describedObject,
      metricName: object.metric.name,
      targetValue: object.target.value ?? "0",
      selector: object.metric.selector,
      averageValue: object.target.averageValue,
    },
    pods: pods && {
      metricName: pods.metric.name,
      targetAverageValue: pods.target.averageValue ?? "0",
      selector: pods.metric.selector,
    },
    resource: resource && flatTarget(resource),
    containerResource: containerResource && {
      ...flatTarget(containerResource),
      container: containerResource.container,
    },
    external: external && {
      metricName: external.metric.name,
      metricSelector: external.metric.selector,
      targetValue: external.target.value,
      targetAverageValue: external.target.averageValue,
    },
  };
}

export function nestedSpec({
  type,
  object,
  pods,
  resource,
  containerResource,
  external,
}: v1.MetricSpec): v2.MetricSpec {
  return {
    type,
    object: object && {
      describedObject: object.target,
      metric: { name: object.metricName, selector: object.selector },
      target: object.averageValue
        ? {
            type: "AverageValue",
            averageValue: object.averageValue,
            value: object.targetValue === "0" ? undefined : object.targetValue,
          }
        : { type: "Value", value: object.targetValue ?? "0" },
    },
    pods: pods && {
      metric: { name: pods.metricName, selector: pods.selector },
      target: { type: "AverageValue", averageValue: pods.targetAverageValue ?? "0" },
    },
    resource: resource && nestedTarget(resource),
    containerResource: containerResource && {
      ...nestedTarget(containerResource),
      container: containerResource.container,
    },
    external: external && {
      metric: { name: external.metricName, selector: external.metricSelector },
      target: {
        type: external.targetValue ? "Value" : "AverageValue",
        value: external.targetValue,
        averageValue: external.targetAverageValue,
      },
    },
  };
}

export function flatStatus({
  type,
  object,
  pods,
  resource,
  containerResource,
  external,
}: v2.MetricStatus): v1.MetricStatus {
  return {
    type,
    object: object && {
      target: object.describedObject,
      metricName: object.metric.name,
      currentValue: object.current.value ?? "0",
      selector: object.metric.selector,
      averageValue: object.current.averageValue,
    },
    pods: pods && {
      metricName: pods.metric.name,
      currentAverageValue: pods.current.averageValue ?? "0",
      selector: pods.metric.selector,
    },
    resource: resource && flatCurrent(resource),
    containerResource: containerResource && {
      ...flatCurrent(containerResource),
      container: containerResource.container,
    },
    external: external && {
      metricName: external.metric.name,
      metricSelector: external.metric.selector,
      currentValue: external.current.value ?? "0",
      currentAverageValue: external.current.averageValue,
    },
  };
}

export function nestedStatus({
  type,
  object,
  pods,
  resource,
  containerResource,
  external,
}: v1.MetricStatus): v2.MetricStatus {
  return {
    type,
    object: object && {
      describedObject: object.target,
      metric: { name: object.metricName, selector: object.selector },
      current: { value: object.currentValue, averageValue: object.averageValue },
    },
    pods: pods && {
      metric: { name: pods.metricName, selector: pods.selector },
      current: { averageValue: pods.currentAverageValue },
    },
    resource: resource && nestedCurrent(resource),
    containerResource: containerResource && {
      ...nestedCurrent(containerResource),
      container: containerResource.container,
    },
    external: external && {
      metric: { name: external.metricName, selector: external.metricSelector },
      current: { value: external.currentValue, averageValue: external.currentAverageValue },
    },
  };
}
