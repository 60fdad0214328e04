import { pods } from "../../../apis/core/pods.ts";
import type { Pod } from "../../../apis/generated/core.v1.ts";
import type { PriorityClass } from "../../../apis/generated/scheduling.v1.ts";
import { priorityClasses } from "../../../apis/scheduling/index.ts";
import { forbidden } from "../../../machinery/status.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import type { Call } from "../../contracts/call.ts";
import { newPod, shownName } from "./new-pod.ts";

type Known = Pick<PriorityClass, "value" | "preemptionPolicy" | "globalDefault"> & { name?: string };

const NO_CLASS: Known = { value: 0, preemptionPolicy: "PreemptLowerPriority" };

/** Two writers at once can leave two defaults; the lower counts. */
function defaultClass({ cluster }: Call): Known | undefined {
  const defaults = [...cluster.configuration.table<Known>(priorityClasses).values()].filter(
    ({ globalDefault }) => globalDefault,
  );
  return defaults.sort((a, b) => a.value - b.value)[0];
}

function withPriority(request: AdmissionRequest, pod: Pod): Pod {
  const { priorityClassName, priority, preemptionPolicy } = pod.spec;
  const refuse = (why: string): Error => forbidden(pods, shownName(request), why);
  const known = priorityClassName
    ? request.call.cluster.configuration.get<Known>(priorityClasses, "", priorityClassName)
    : (defaultClass(request.call) ?? NO_CLASS);
  if (!known) throw refuse(`no PriorityClass with name ${priorityClassName} was found`);
  if (priority !== undefined && priority !== known.value) {
    throw refuse(
      `the integer value of priority (${priority}) must not be provided in pod spec; priority admission controller computed ${known.value} from the given PriorityClass name`,
    );
  }
  if (preemptionPolicy !== undefined && preemptionPolicy !== known.preemptionPolicy) {
    throw refuse(
      `the string value of PreemptionPolicy (${preemptionPolicy}) must not be provided in pod spec; priority admission controller computed ${known.preemptionPolicy} from the given PriorityClass name`,
    );
  }
  return {
    ...pod,
    spec: {
      ...pod.spec,
      priorityClassName: known.name,
      priority: known.value,
      preemptionPolicy: known.preemptionPolicy,
    },
  };
}

/** A manifest that is sent again does not have what this plugin filled in. */
function withEarlierPriority(pod: Pod, { spec: { priority, preemptionPolicy } }: Pod): Pod {
  return {
    ...pod,
    spec: {
      ...pod.spec,
      priority: pod.spec.priority ?? priority,
      preemptionPolicy: pod.spec.preemptionPolicy ?? preemptionPolicy,
    },
  };
}

export const priority: AdmissionPlugin = {
  name: "Priority",
  mutate(request) {
    const { resource, subresource, object, previous } = request;
    const pod = newPod(request);
    if (pod) return withPriority(request, pod);
    return resource === pods && !subresource && object && previous
      ? withEarlierPriority(object as Pod, previous as Pod)
      : undefined;
  },
  validate({ call, resource, name, object }) {
    const existing = resource === priorityClasses && object?.globalDefault ? defaultClass(call) : undefined;
    if (existing && existing.name !== name) {
      throw forbidden(
        resource,
        name,
        `PriorityClass ${existing.name} is already marked as default. Only one default can exist`,
      );
    }
  },
};
