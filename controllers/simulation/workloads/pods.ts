import { hasEnded, meetsCondition } from "../../../apis/core/pod/conditions.ts";
import { controlledBy, core, type ObjectMeta, StatusError } from "../../../client/index.ts";
import { conditionOf } from "../../../machinery/conditions.ts";
import type { ControllerContext } from "../../context.ts";
import { earliest, recorder, WRITES_PER_RUN } from "../loop.ts";
import { remove, type Workload } from "./ownership.ts";

export type NewPod = { metadata: ObjectMeta; spec: core.PodSpec };

export function isActive(pod: core.Pod): boolean {
  return !pod.metadata.deletionTimestamp && !hasEnded(pod);
}

export function isReady(pod: core.Pod): boolean {
  return isActive(pod) && meetsCondition(pod, "Ready");
}

/** Which pods have been ready for long enough, and when the next one will have been. */
export function availability(
  pods: readonly core.Pod[],
  minReadySeconds: number | undefined,
  now: number,
): { available: Set<core.Pod>; nextAt: number | undefined } {
  const availableAt = ({ status }: core.Pod): number =>
    minReadySeconds
      ? Date.parse(conditionOf(status.conditions, "Ready")?.lastTransitionTime ?? "") + minReadySeconds * 1000
      : now;
  const ready = pods.filter(isReady);
  return {
    available: new Set(ready.filter((pod) => availableAt(pod) <= now)),
    nextAt: earliest(ready.map(availableAt).filter((time) => time > now)),
  };
}

/** A pod after a template, with what sets it apart from its siblings. */
export function podOf(owner: Workload, own: ObjectMeta = {}, template = owner.spec.template): NewPod {
  const { labels, annotations, finalizers } = template.metadata;
  const metadata = {
    generateName: `${owner.metadata.name}-`,
    namespace: owner.metadata.namespace,
    ownerReferences: [controlledBy(owner)],
    finalizers,
    ...own,
    labels: { ...labels, ...own.labels },
    annotations: { ...annotations, ...own.annotations },
  };
  return { metadata, spec: template.spec };
}

/** Returns the pod or the server's refusal. The caller reports its status first, and then throws that so as to try again. */
export async function createPod(
  context: ControllerContext,
  owner: Workload,
  pod: NewPod,
): Promise<core.Pod | StatusError> {
  try {
    return await context.client.resource(core.pods).create(pod);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    await recorder(context).record(owner, "Warning", "FailedCreate", `Error creating: ${error.message}`);
    return error;
  }
}

/** Stops at the first refusal, and returns it. */
export async function createPods(
  context: ControllerContext,
  owner: Workload,
  pods: readonly NewPod[],
): Promise<StatusError | undefined> {
  for (const pod of pods.slice(0, WRITES_PER_RUN)) {
    const created = await createPod(context, owner, pod);
    if (created instanceof StatusError) return created;
  }
  return undefined;
}

export async function deletePods(context: ControllerContext, pods: readonly core.Pod[]): Promise<void> {
  const left = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
  for (const pod of left.slice(0, WRITES_PER_RUN)) await remove(context, core.pods, pod);
}

/** A number of pods, or a percentage of `total`. */
export function shareOf(share: number | string | undefined, total: number, round: (exact: number) => number): number {
  return typeof share === "string" ? round((Number.parseInt(share, 10) * total) / 100) : (share ?? 0);
}
