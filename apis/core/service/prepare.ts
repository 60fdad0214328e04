import { deepEqual } from "../../../machinery/json.ts";
import type { Service, ServiceSpec } from "../../generated/core.v1.ts";
import {
  allocatesNodePorts,
  hasClusterIp,
  hasHealthCheck,
  isBalanced,
  isExposed,
  nodePortsOf,
  takesNodePorts,
} from "./traits.ts";

const AFFINITY_SECONDS = 3 * 60 * 60;

function withAffinity(spec: ServiceSpec): ServiceSpec {
  const { sessionAffinity = "None", sessionAffinityConfig } = spec;
  const timeoutSeconds = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS;
  return {
    ...spec,
    sessionAffinity,
    sessionAffinityConfig: sessionAffinity === "ClientIP" ? { clientIP: { timeoutSeconds } } : undefined,
  };
}

export function withDefaults(service: Service): Service {
  const spec = withAffinity({ ...service.spec, type: service.spec.type || "ClusterIP" });
  spec.ports &&= spec.ports.map((port) => ({
    ...port,
    protocol: port.protocol || "TCP",
    targetPort: port.targetPort || port.port,
  }));
  spec.internalTrafficPolicy = hasClusterIp(spec) ? (spec.internalTrafficPolicy ?? "Cluster") : undefined;
  if (isExposed(spec)) spec.externalTrafficPolicy ||= "Cluster";
  if (!isBalanced(spec)) return { ...service, spec };

  spec.allocateLoadBalancerNodePorts ??= true;
  const ingress = service.status.loadBalancer.ingress?.map((point) =>
    point.ip ? { ...point, ipMode: point.ipMode ?? "VIP" } : point,
  );
  return { ...service, spec, status: { ...service.status, loadBalancer: { ingress } } };
}

export function prepareCreate(service: Service): Service {
  const { clusterIP, clusterIPs } = service.spec;
  return clusterIP && !clusterIPs ? { ...service, spec: { ...service.spec, clusterIPs: [clusterIP] } } : service;
}

/** A manifest that is applied again does not name what was allocated for it. */
function keepAllocated(next: ServiceSpec, previous: ServiceSpec): ServiceSpec {
  const spec = { ...next };
  if (hasClusterIp(previous) && hasClusterIp(next)) {
    spec.clusterIP ||= previous.clusterIP;
    spec.clusterIPs ??= previous.clusterIPs;
  }
  if (allocatesNodePorts(previous) && allocatesNodePorts(next)) {
    const named = new Set(nodePortsOf(next));
    const spare = new Map(
      previous.ports?.filter(({ nodePort = 0 }) => !named.has(nodePort)).map(({ name, nodePort }) => [name, nodePort]),
    );
    spec.ports = next.ports?.map((port) => ({ ...port, nodePort: port.nodePort || spare.get(port.name) }));
  }
  if (hasHealthCheck(previous) && hasHealthCheck(next)) spec.healthCheckNodePort ||= previous.healthCheckNodePort;
  return spec;
}

/** Older clients know only `clusterIP`, so `clusterIPs` follows it unless it changed too. */
function followClusterIp(next: ServiceSpec, previous: ServiceSpec): ServiceSpec {
  if (next.clusterIP === previous.clusterIP) return { ...next, clusterIPs: next.clusterIPs ?? previous.clusterIPs };
  if (!deepEqual(next.clusterIPs, previous.clusterIPs)) return next;
  return { ...next, clusterIPs: next.clusterIP ? [next.clusterIP] : undefined };
}

/** Fields that go together when a Service loses the trait that they belong to, unless the same write changes them. */
const DEPENDENT_FIELDS: readonly (readonly [(spec: ServiceSpec) => boolean, ...(keyof ServiceSpec)[]])[] = [
  [hasClusterIp, "clusterIP", "clusterIPs"],
  [hasClusterIp, "ipFamilies"],
  [hasClusterIp, "ipFamilyPolicy"],
  [hasHealthCheck, "healthCheckNodePort"],
  [isBalanced, "allocateLoadBalancerNodePorts"],
  [isBalanced, "loadBalancerClass"],
  [isExposed, "externalTrafficPolicy"],
];

function dropOutgrown(next: ServiceSpec, previous: ServiceSpec): ServiceSpec {
  const spec = { ...next };
  for (const [trait, ...fields] of DEPENDENT_FIELDS) {
    if (trait(previous) && !trait(next) && fields.every((field) => deepEqual(next[field], previous[field])))
      for (const field of fields) spec[field] = undefined;
  }
  if (
    takesNodePorts(previous) &&
    !takesNodePorts(next) &&
    new Set(nodePortsOf(next)).isSubsetOf(new Set(nodePortsOf(previous)))
  )
    spec.ports = next.ports?.map((port) => ({ ...port, nodePort: undefined }));
  return spec;
}

export function prepareUpdate(next: Service, { spec: old, status }: Service): Service {
  const spec = dropOutgrown(followClusterIp(keepAllocated(next.spec, old), old), old);
  return { ...next, spec, status: isBalanced(spec) ? status : { ...status, loadBalancer: {} } };
}
