import { amountOf, type ResourceList, roundedToMilli } from "../../../apis/core/pod/resource-list.ts";
import { mergeTolerations } from "../../../apis/core/pod/tolerations.ts";
import type { Pod } from "../../../apis/generated/core.v1.ts";
import { type RuntimeClassView, runtimeClasses } from "../../../apis/node/index.ts";
import { own } from "../../../machinery/json.ts";
import { forbidden, type StatusError } from "../../../machinery/status.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../contracts/admission.ts";
import { newPod, shownName } from "./new-pod.ts";

const WRONG_OVERHEAD = "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";

function refusal(request: AdmissionRequest, why: string): StatusError {
  return forbidden(request.resource, shownName(request), why);
}

function classOf(request: AdmissionRequest, { spec: { runtimeClassName: name } }: Pod): RuntimeClassView {
  const known =
    name === undefined ? {} : request.call.cluster.configuration.get<RuntimeClassView>(runtimeClasses, "", name);
  if (!known) throw refusal(request, `pod rejected: RuntimeClass "${name}" not found`);
  return known;
}

function sameAmounts(a: ResourceList = {}, b: ResourceList = {}): boolean {
  return Object.keys({ ...a, ...b }).every((name) => {
    const [these, those] = [own(a, name), own(b, name)];
    return these && those && amountOf(these) === amountOf(those);
  });
}

function withClass(request: AdmissionRequest, pod: Pod): Pod {
  const { overhead, scheduling } = classOf(request, pod);
  const fixed = roundedToMilli(overhead?.podFixed);
  if (overhead && pod.spec.overhead && !sameAmounts(pod.spec.overhead, fixed)) throw refusal(request, WRONG_OVERHEAD);
  const spec = { ...pod.spec, overhead: pod.spec.overhead ?? fixed };
  if (!scheduling) return { ...pod, spec };
  for (const [key, value] of Object.entries(scheduling.nodeSelector ?? {})) {
    const asked = own(spec.nodeSelector, key) ?? value;
    if (asked !== value)
      throw refusal(
        request,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${asked}`,
      );
  }
  const nodeSelector = { ...scheduling.nodeSelector, ...spec.nodeSelector };
  const tolerations = mergeTolerations([...(spec.tolerations ?? []), ...(scheduling.tolerations ?? [])]);
  return { ...pod, spec: { ...spec, nodeSelector, tolerations } };
}

/** A new pod takes the overhead and placement of its RuntimeClass, and may claim no other overhead. */
export const runtimeClass: AdmissionPlugin = {
  name: "RuntimeClass",
  mutate(request) {
    const pod = newPod(request);
    return pod?.spec.runtimeClassName === undefined ? undefined : withClass(request, pod);
  },
  validate(request) {
    const pod = newPod(request);
    if (!pod) return;
    const { overhead } = classOf(request, pod);
    if (sameAmounts(pod.spec.overhead, roundedToMilli(overhead?.podFixed))) return;
    throw refusal(
      request,
      overhead ? WRONG_OVERHEAD : "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead",
    );
  },
};
