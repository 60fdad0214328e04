import { disallowed, type FieldErrors, invalid, matches, oneOf, required } from "../../../machinery/field-errors.ts";
import { validateLabels } from "../../../machinery/metadata.ts";
import { dnsSubdomain, qualifiedName } from "../../../machinery/names.ts";
import type { Service, ServiceSpec } from "../../generated/core.v1.ts";
import { cidrWarnings, hostName, ipWarnings, legacyCidr, legacyIp, routableIp } from "../../shared/addresses.ts";
import { checkEach, eachMatches, requiredText, uniqueness } from "../../shared/checks.ts";
import { portNumberOrName, validatePort } from "../../shared/ports.ts";
import { HEADLESS, hasClusterIp, hasHealthCheck, isBalanced, isExposed, isHeadless, takesNodePorts } from "./traits.ts";

const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS = "service.kubernetes.io/topology-aware-hints";
const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const BALANCED_ONLY = "may only be used when `type` is 'LoadBalancer'";
const MAX_AFFINITY_SECONDS = 86400;
const TRAFFIC_POLICIES = ["Cluster", "Local"];

function* validateType(spec: ServiceSpec): FieldErrors {
  yield* oneOf(spec.type, ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"], "spec.type");
  if (takesNodePorts(spec) && isHeadless(spec))
    yield invalid("spec.clusterIPs[0]", HEADLESS, `may not be set to 'None' for ${spec.type} services`);
  if (hasClusterIp(spec)) return;
  for (const field of ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] as const)
    if (spec[field] !== undefined) yield disallowed(`spec.${field}`, "may not be set for ExternalName services");
  yield* requiredText(spec.externalName?.replace(/\.$/, ""), dnsSubdomain, "spec.externalName");
}

function* validatePorts(spec: ServiceSpec): FieldErrors {
  const { ports = [] } = spec;
  if (!ports.length && hasClusterIp(spec) && !isHeadless(spec)) yield required("spec.ports");
  const [nameOnce, portOnce, nodePortOnce] = [uniqueness(), uniqueness(), uniqueness()];
  yield* checkEach(ports, "spec.ports", function* (entry, at): FieldErrors {
    const { name, protocol, port, targetPort = 0, nodePort } = entry;
    yield* validatePort(entry, ports.length, at);
    yield* portNumberOrName(targetPort, `${at}.targetPort`);
    if (name) yield* nameOnce(name, `${at}.name`);
    yield* portOnce({ protocol, port }, at);
    if (!nodePort) return;
    if (spec.type === "ClusterIP") yield disallowed(`${at}.nodePort`, "may not be used when `type` is 'ClusterIP'");
    yield* nodePortOnce({ protocol, nodePort }, `${at}.nodePort`);
  });
}

function* validateBalancer({ metadata, spec }: Service): FieldErrors {
  const annotated = metadata.annotations?.[SOURCE_RANGES]?.trim();
  if (spec.loadBalancerSourceRanges) {
    const field = "spec.LoadBalancerSourceRanges";
    if (!isBalanced(spec)) yield disallowed(field, BALANCED_ONLY);
    yield* eachMatches(
      spec.loadBalancerSourceRanges.map((range) => range.trim()),
      legacyCidr,
      field,
    );
  } else if (annotated !== undefined) {
    const field = `metadata.annotations[${SOURCE_RANGES}]`;
    if (!isBalanced(spec)) yield disallowed(field, BALANCED_ONLY);
    for (const range of annotated ? annotated.split(",") : []) yield* matches(range.trim(), legacyCidr, field);
  }
  if (isBalanced(spec)) return yield* matches(spec.loadBalancerClass, qualifiedName, "spec.loadBalancerClass");
  for (const field of ["allocateLoadBalancerNodePorts", "loadBalancerClass"] as const)
    if (spec[field] !== undefined) yield disallowed(`spec.${field}`, BALANCED_ONLY);
}

function* validateRouting(spec: ServiceSpec): FieldErrors {
  const { externalTrafficPolicy, healthCheckNodePort } = spec;
  if (isExposed(spec)) yield* oneOf(externalTrafficPolicy, TRAFFIC_POLICIES, "spec.externalTrafficPolicy");
  else if (externalTrafficPolicy)
    yield invalid(
      "spec.externalTrafficPolicy",
      externalTrafficPolicy,
      "may only be set for externally-accessible services",
    );
  if (healthCheckNodePort && !hasHealthCheck(spec))
    yield invalid(
      "spec.healthCheckNodePort",
      healthCheckNodePort,
      "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
    );
  yield* oneOf(spec.internalTrafficPolicy, TRAFFIC_POLICIES, "spec.internalTrafficPolicy");
  yield* oneOf(
    spec.trafficDistribution,
    ["PreferClose", "PreferSameZone", "PreferSameNode"],
    "spec.trafficDistribution",
  );

  yield* oneOf(spec.sessionAffinity, ["ClientIP", "None"], "spec.sessionAffinity");
  const seconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 1;
  if (seconds <= 0 || seconds > MAX_AFFINITY_SECONDS)
    yield invalid(
      "spec.sessionAffinityConfig.clientIP.timeoutSeconds",
      seconds,
      `must be greater than 0 and less than ${MAX_AFFINITY_SECONDS}`,
    );
}

export function* validate(service: Service): FieldErrors {
  const { metadata, spec } = service;
  const { [TOPOLOGY_MODE]: mode, [TOPOLOGY_HINTS]: hints } = metadata.annotations ?? {};
  if (mode !== undefined && hints !== undefined && mode !== hints)
    yield invalid(
      `metadata.annotations[${TOPOLOGY_MODE}]`,
      mode,
      `must match annotations[${TOPOLOGY_HINTS}] when both are specified`,
    );
  yield* validateType(spec);
  yield* validatePorts(spec);
  yield* validateLabels(spec.selector, "spec.selector");
  yield* eachMatches(spec.externalIPs, routableIp, "spec.externalIPs");
  yield* validateBalancer(service);
  yield* validateRouting(spec);
}

export function* validateUpdate({ spec }: Service, { spec: old }: Service): FieldErrors {
  const setOnce = "may not change once set";
  if (hasClusterIp(spec) && hasClusterIp(old) && spec.clusterIPs?.[0] !== old.clusterIPs?.[0])
    yield invalid("spec.clusterIPs[0]", spec.clusterIPs, setOnce);
  if (isBalanced(spec) && isBalanced(old) && spec.loadBalancerClass !== old.loadBalancerClass)
    yield invalid("spec.loadBalancerClass", spec.loadBalancerClass, setOnce);
  if (hasHealthCheck(spec) && hasHealthCheck(old) && spec.healthCheckNodePort !== old.healthCheckNodePort)
    yield disallowed("spec.healthCheckNodePort", "field is immutable");
}

export function validateStatus({ spec, status }: Service): FieldErrors {
  const { ingress } = status.loadBalancer;
  const field = "status.loadBalancer.ingress";
  if (ingress && !isBalanced(spec)) return [disallowed(field, "may only be used when `spec.type` is 'LoadBalancer'")];
  return checkEach(ingress, field, function* ({ ip, ipMode, hostname }, at): FieldErrors {
    yield* matches(ip, legacyIp, `${at}.ip`);
    if (ip) yield* oneOf(ipMode, ["Proxy", "VIP"], `${at}.ipMode`);
    else if (ipMode !== undefined) yield disallowed(`${at}.ipMode`, "may not be specified when `ip` is not set");
    yield* matches(hostname, hostName, `${at}.hostname`);
  });
}

export function* warnings({ metadata, spec }: Service): Iterable<string> {
  if (metadata.annotations?.[TOPOLOGY_HINTS] !== undefined)
    yield `annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`;
  if (isHeadless(spec)) {
    if (spec.loadBalancerIP) yield "spec.loadBalancerIP is ignored for headless services";
    if (spec.externalIPs) yield "spec.externalIPs is ignored for headless services";
    if (spec.sessionAffinity !== "None") yield "spec.SessionAffinity is ignored for headless services";
  } else yield* checkEach(spec.clusterIPs, "spec.clusterIPs", ipWarnings);
  yield* checkEach(spec.externalIPs, "spec.externalIPs", ipWarnings);
  if (spec.loadBalancerIP) yield* ipWarnings(spec.loadBalancerIP, "spec.loadBalancerIP");
  yield* checkEach(spec.loadBalancerSourceRanges, "spec.loadBalancerSourceRanges", cidrWarnings);
  if (!hasClusterIp(spec) && spec.externalIPs) yield 'spec.externalIPs is ignored when spec.type is "ExternalName"';
  if (hasClusterIp(spec) && spec.externalName)
    yield 'spec.externalName is ignored when spec.type is not "ExternalName"';
}
