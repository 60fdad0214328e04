import { deepEqual } from "../../../machinery/json.ts";
import { labelValue } from "../../../machinery/names.ts";
import type { Container, ContainerPort, NodeSelectorTerm, PodSpec, PodTemplateSpec } from "../../generated/core.v1.ts";
import { ipWarnings } from "../../shared/addresses.ts";
import { adviceOnLabel } from "../node-labels.ts";
import { CONTAINER_APPARMOR, CONTAINER_SECCOMP, POD_SECCOMP, profileOf } from "./annotations.ts";
import { containersOf } from "./containers.ts";
import { fractionalByteWarnings } from "./resource-list.ts";
import { volumeWarnings } from "./volume-warnings.ts";

type Warnings = Iterable<string>;

const RETIRED_ANNOTATIONS: Readonly<Record<string, string>> = {
  "scheduler.alpha.kubernetes.io/critical-pod": 'non-functional in v1.16+; use the "priorityClassName" field instead',
  "security.alpha.kubernetes.io/sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
  "security.alpha.kubernetes.io/unsafe-sysctls": 'non-functional in v1.11+; use the "sysctls" field instead',
};
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
/** Each port is compared with this many earlier uses of its number, which keeps the work linear. */
const PORTS_COMPARED = 16;
const NO_SELECTOR = "a null labelSelector results in matching no pod";

function* nodeLabelWarnings(key: string, field: string): Warnings {
  const advice = adviceOnLabel(key);
  if (advice) yield `${field}: ${key} is ${advice}`;
}

export function* nodeTermWarnings(
  { matchExpressions = [] }: NodeSelectorTerm,
  isPreference: boolean,
  field: string,
): Warnings {
  for (const [i, { key, values = [] }] of matchExpressions.entries()) {
    const at = `${field}.matchExpressions[${i}]`;
    yield* nodeLabelWarnings(key, `${at}.key`);
    for (const [j, value] of isPreference ? values.entries() : []) {
      for (const fault of labelValue(value)) yield `${at}.values[${j}]: ${value} is invalid, ${fault}`;
    }
  }
}

function* placementWarnings(
  { nodeSelector = {}, affinity = {}, topologySpreadConstraints = [] }: PodSpec,
  field: string,
): Warnings {
  for (const key of Object.keys(nodeSelector)) {
    const advice = adviceOnLabel(key);
    if (advice) yield `${field}.nodeSelector[${key}]: ${advice}`;
  }
  for (const [i, term] of (affinity.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? []).entries()) {
    yield* nodeTermWarnings(term, false, `${field}.affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms[${i}]`);
  }
  for (const [i, { preference }] of (affinity.nodeAffinity?.[PREFERRED] ?? []).entries()) {
    yield* nodeTermWarnings(preference, true, `${field}.affinity.nodeAffinity.${PREFERRED}[${i}].preference`);
  }
  for (const side of ["podAffinity", "podAntiAffinity"] as const) {
    for (const [i, { labelSelector }] of (affinity[side]?.[REQUIRED] ?? []).entries()) {
      if (!labelSelector) yield `${field}.affinity.${side}.${REQUIRED}[${i}].labelSelector: ${NO_SELECTOR}`;
    }
    for (const [i, { podAffinityTerm }] of (affinity[side]?.[PREFERRED] ?? []).entries()) {
      if (!podAffinityTerm.labelSelector)
        yield `${field}.affinity.${side}.${PREFERRED}[${i}].podAffinityTerm.labelSelector: ${NO_SELECTOR}`;
    }
  }
  for (const [i, { topologyKey, labelSelector }] of topologySpreadConstraints.entries()) {
    yield* nodeLabelWarnings(topologyKey, `${field}.topologySpreadConstraints[${i}].topologyKey`);
    if (!labelSelector) yield `${field}.topologySpreadConstraints[${i}].labelSelector: ${NO_SELECTOR}`;
  }
}

function* annotationWarnings({ metadata: { annotations }, spec }: PodTemplateSpec, prefix: string): Warnings {
  if (!annotations) return;
  const warning = (key: string, advice: string): string => `${prefix}metadata.annotations[${key}]: ${advice}`;
  const useSeccompField = 'non-functional in v1.27+; use the "seccompProfile" field instead';
  for (const [key, advice] of Object.entries(RETIRED_ANNOTATIONS)) if (key in annotations) yield warning(key, advice);
  if (POD_SECCOMP in annotations && !spec.securityContext?.seccompProfile) yield warning(POD_SECCOMP, useSeccompField);
  for (const [{ name, securityContext }] of containersOf(spec)) {
    if (CONTAINER_SECCOMP + name in annotations && !securityContext?.seccompProfile)
      yield warning(CONTAINER_SECCOMP + name, useSeccompField);
    const appArmor = annotations[CONTAINER_APPARMOR + name];
    const ofPod = spec.securityContext?.appArmorProfile;
    // In a pod, the container's field may be only a copy of the annotation.
    const hasField = prefix !== "" && securityContext?.appArmorProfile;
    if (appArmor !== undefined && !hasField && !(ofPod && deepEqual(ofPod, profileOf(appArmor)))) {
      yield warning(CONTAINER_APPARMOR + name, 'deprecated since v1.30; use the "appArmorProfile" field instead');
    }
  }
}

/** The positions of the values that occurred before. */
function repeats(values: readonly (string | undefined)[]): number[] {
  const seen = new Set<string | undefined>();
  return values.flatMap((value, i) => (seen.size === seen.add(value).size ? [i] : []));
}

function* containerWarnings({ resources, env = [] }: Container, field: string): Warnings {
  for (const side of ["limits", "requests"] as const) {
    for (const name of ["memory", "ephemeral-storage"])
      yield* fractionalByteWarnings(resources[side], name, `${field}.resources.${side}`);
  }
  for (const i of repeats(env.map(({ name }) => name))) {
    const { name, value } = env[i] ?? { name: "" };
    const extendsPrevious = value?.includes(`$(${name})`) && value !== `$(${name})`;
    if (!extendsPrevious)
      yield `${field}.env[${i}]: hides previous definition of "${name}", which may be dropped when using apply`;
  }
}

function* portWarnings(spec: PodSpec, field: string): Warnings {
  const byNumber = new Map<string, { port: ContainerPort; at: string }[]>();
  const byName = new Map<string, string>();
  for (const [{ ports = [] }, container] of containersOf(spec, field)) {
    for (const [i, port] of ports.entries()) {
      const at = `${container}.ports[${i}]`;
      if (port.hostIP && !port.hostPort) yield `${at}: hostIP set without hostPort: ${JSON.stringify(port)}`;
      const key = `${port.containerPort}/${port.protocol}`;
      const earlier = byNumber.get(key) ?? [];
      for (const other of earlier) {
        if (other.port.hostIP === port.hostIP && other.port.hostPort === port.hostPort)
          yield `${at}: duplicate port definition with ${other.at}`;
        else if (!other.port.hostPort !== !port.hostPort) yield `${at}: overlapping port definition with ${other.at}`;
        else if (other.port.hostPort === port.hostPort && !other.port.hostIP !== !port.hostIP)
          yield `${at}: dangerously ambiguous port definition with ${other.at}`;
      }
      if (earlier.length < PORTS_COMPARED) byNumber.set(key, [...earlier, { port, at }]);
      const namesake = port.name && byName.get(port.name);
      if (namesake)
        yield `${at}: duplicate port name "${port.name}" with ${namesake}, services and probes that select ports by name will use ${namesake}`;
      else if (port.name) byName.set(port.name, at);
    }
  }
}

/** What is allowed in a pod or template but probably not meant. `prefix` is the path to it, with its final dot. */
export function* podWarnings(pod: PodTemplateSpec, prefix: string): Warnings {
  const { spec } = pod;
  const { hostAliases = [], imagePullSecrets = [] } = spec;
  const field = `${prefix}spec`;
  yield* placementWarnings(spec, field);
  yield* annotationWarnings(pod, prefix);
  for (const [i, volume] of (spec.volumes ?? []).entries()) yield* volumeWarnings(volume, `${field}.volumes[${i}]`);
  for (const i of repeats(hostAliases.map(({ ip }) => ip)))
    yield `${field}.hostAliases[${i}].ip: duplicate ip "${hostAliases[i]?.ip}"`;
  const secrets = imagePullSecrets.map(({ name = "" }) => name);
  for (const i of repeats(secrets)) yield `${field}.imagePullSecrets[${i}].name: duplicate name "${secrets[i]}"`;
  for (const [i, name] of secrets.entries())
    if (!name) yield `${field}.imagePullSecrets[${i}].name: invalid empty name ""`;
  for (const [container, at] of containersOf(spec, field)) yield* containerWarnings(container, at);
  yield* portWarnings(spec, field);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0)
    yield `${field}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`;
  for (const [i, server] of (spec.dnsConfig?.nameservers ?? []).entries())
    yield* ipWarnings(server, `${field}.dnsConfig.nameservers[${i}]`);
  for (const [i, { ip }] of hostAliases.entries()) yield* ipWarnings(ip, `${field}.hostAliases[${i}].ip`);
}
