import type { LabelSelector, LabelSelectorRequirement } from "../../../machinery/generated/meta.v1.ts";
import { deepEqual, own } from "../../../machinery/json.ts";
import { timestamp } from "../../../machinery/object.ts";
import type { WriteContext } from "../../../machinery/resource.ts";
import type {
  Container,
  Pod,
  PodAffinity,
  PodAffinityTerm,
  PodSpec,
  PodStatus,
  ResourceRequirements,
} from "../../generated/core.v1.ts";
import { CONTAINER_APPARMOR, profileOf, withoutRetiredAnnotations } from "./annotations.ts";
import { mapContainers } from "./containers.ts";
import { withPodSpecDefaults } from "./defaults.ts";
import { withoutGatedFields } from "./gated-fields.ts";
import { qosClassOf } from "./qos.ts";
import { containerTotals, isHugePages, isPodLevel, type ResourceList } from "./resource-list.ts";
import { validateAppArmor } from "./security.ts";

type Labels = Readonly<Record<string, string>> | undefined;

function withRunDefaults(container: Container, isOnHostNetwork: boolean | undefined): Container {
  const { resources, ports } = container;
  return {
    ...container,
    resources: resources.limits
      ? { ...resources, requests: { ...resources.limits, ...resources.requests } }
      : resources,
    ports: isOnHostNetwork ? ports?.map((port) => ({ hostPort: port.containerPort || undefined, ...port })) : ports,
  };
}

function only(list: ResourceList, isWanted: (name: string) => boolean): ResourceList {
  return Object.fromEntries(Object.entries(list).filter(([name]) => isWanted(name)));
}

/** A pod with limits of its own requests what its containers do, or else its limits. */
function podLevelResources(spec: PodSpec): ResourceRequirements | undefined {
  const { resources } = spec;
  if (!resources?.limits && !resources?.requests) return resources;
  const pages = only(containerTotals(spec, "limits"), (name) => isHugePages(name) && !own(resources.requests, name));
  const limits = { ...pages, ...resources.limits };
  if (!Object.keys(limits).length) return resources;
  const ofContainers = only(containerTotals(spec, "requests"), (name) => name === "cpu" || name === "memory");
  return { ...resources, limits, requests: { ...only(limits, isPodLevel), ...ofContainers, ...resources.requests } };
}

/** `podIP` is the older field, and wins where the two disagree. */
function withAlignedAddresses(status: PodStatus): PodStatus {
  const { podIP, podIPs } = status;
  return podIP && podIP !== podIPs?.[0]?.ip
    ? { ...status, podIPs: [{ ip: podIP }] }
    : { ...status, podIP: podIPs?.[0]?.ip };
}

/** A pod has the defaults of a template, and some that a template leaves open. */
export function withPodDefaults(pod: Pod): Pod {
  const base = withPodSpecDefaults(pod.spec);
  const complete = (container: Container): Container => withRunDefaults(container, base.hostNetwork);
  const grace = base.terminationGracePeriodSeconds ?? 0;
  const spec = {
    enableServiceLinks: true,
    ...base,
    terminationGracePeriodSeconds: grace < 0 ? 1 : grace,
    containers: base.containers?.map(complete) ?? null,
    initContainers: base.initContainers?.map(complete),
  };
  return {
    ...pod,
    metadata: withoutRetiredAnnotations(pod.metadata),
    spec: { ...spec, resources: podLevelResources(spec) },
    status: withAlignedAddresses(pod.status),
  };
}

type Keyed = { labelSelector?: LabelSelector; matchLabelKeys?: string[]; mismatchLabelKeys?: string[] };

function withOwnLabelValues<T extends Keyed>(term: T, labels: Labels): T {
  const requirements = (keys: string[] | undefined, operator: string): LabelSelectorRequirement[] =>
    (keys ?? []).flatMap((key) => {
      const value = own(labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const { labelSelector } = term;
  const added = [...requirements(term.matchLabelKeys, "In"), ...requirements(term.mismatchLabelKeys, "NotIn")];
  if (!labelSelector || !added.length) return term;
  return {
    ...term,
    labelSelector: { ...labelSelector, matchExpressions: [...(labelSelector.matchExpressions ?? []), ...added] },
  };
}

function withResolvedLabelKeys(spec: PodSpec, labels: Labels): PodSpec {
  const resolve = (term: PodAffinityTerm): PodAffinityTerm => withOwnLabelValues(term, labels);
  const resolveAll = (terms: PodAffinity | undefined): PodAffinity | undefined =>
    terms && {
      requiredDuringSchedulingIgnoredDuringExecution:
        terms.requiredDuringSchedulingIgnoredDuringExecution?.map(resolve),
      preferredDuringSchedulingIgnoredDuringExecution: terms.preferredDuringSchedulingIgnoredDuringExecution?.map(
        ({ weight, podAffinityTerm }) => ({ weight, podAffinityTerm: resolve(podAffinityTerm) }),
      ),
    };
  const { affinity } = spec;
  return {
    ...spec,
    affinity: affinity && {
      ...affinity,
      podAffinity: resolveAll(affinity.podAffinity),
      podAntiAffinity: resolveAll(affinity.podAntiAffinity),
    },
    topologySpreadConstraints: spec.topologySpreadConstraints?.map((term) => withOwnLabelValues(term, labels)),
  };
}

function withAnnotatedAppArmor(spec: PodSpec, annotations: Labels): PodSpec {
  if (!annotations || spec.os?.name === "windows") return spec;
  return mapContainers(spec, (container) => {
    const profile = profileOf(own(annotations, CONTAINER_APPARMOR + container.name));
    if (!profile || container.securityContext?.appArmorProfile || [...validateAppArmor(profile, "")].length)
      return container;
    if (deepEqual(profile, spec.securityContext?.appArmorProfile)) return container;
    return { ...container, securityContext: { ...container.securityContext, appArmorProfile: profile } };
  });
}

export function prepareNewPod({ metadata, spec, ...pod }: Pod, { now }: WriteContext): Pod {
  const gated = {
    type: "PodScheduled",
    status: "False",
    reason: "SchedulingGated",
    message: "Scheduling is blocked due to non-empty scheduling gates",
    lastTransitionTime: timestamp(now),
  };
  return {
    ...pod,
    metadata,
    spec: withAnnotatedAppArmor(withResolvedLabelKeys(withoutGatedFields(spec), metadata.labels), metadata.annotations),
    status: { phase: "Pending", qosClass: qosClassOf(spec), conditions: spec.schedulingGates && [gated] },
  };
}
