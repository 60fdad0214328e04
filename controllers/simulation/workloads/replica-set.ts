import { apps, core } from "../../../client/index.ts";
import { withCondition } from "../../../machinery/conditions.ts";
import { matchesLabelSelector } from "../../../machinery/selectors/selector.ts";
import type { ControllerContext } from "../../context.ts";
import { WRITES_PER_RUN } from "../loop.ts";
import { nonZero, reportStatus } from "../status.ts";
import { byAge, claim } from "./ownership.ts";
import { availability, createPods, deletePods, isActive, isReady, podOf } from "./pods.ts";

function leastMissedFirst(a: core.Pod, b: core.Pod): number {
  const progress = (pod: core.Pod): number => Number(pod.spec.nodeName !== undefined) + Number(isReady(pod));
  const cost = ({ metadata }: core.Pod): number =>
    Number(metadata.annotations?.["controller.kubernetes.io/pod-deletion-cost"] ?? 0);
  return progress(a) - progress(b) || cost(a) - cost(b) || byAge(b, a);
}

export async function keepReplicaSet(context: ControllerContext, set: apps.ReplicaSet): Promise<number | undefined> {
  const { replicas = 0, minReadySeconds, template } = set.spec;
  const pods = await claim(context, set, core.pods, isActive);
  const lacking = Array.from({ length: Math.min(replicas - pods.length, WRITES_PER_RUN) }, () => podOf(set));
  const refusal = await createPods(context, set, lacking);
  await deletePods(context, pods.toSorted(leastMissedFirst).slice(0, Math.max(0, pods.length - replicas)));

  const { available, nextAt } = availability(pods, minReadySeconds, context.now());
  const failure = { type: "ReplicaFailure", status: "True", reason: "FailedCreate", message: refusal?.message };
  const matchLabels = template.metadata.labels;
  const labelled = pods.filter(({ metadata }) => matchesLabelSelector({ matchLabels }, metadata.labels));
  // A refusal names a new pod each time, and writing that would queue this job again with no backoff.
  const failures = set.status.conditions ?? withCondition([], failure, context.now());
  await reportStatus(context, apps.replicaSets, set, {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    fullyLabeledReplicas: nonZero(labelled.length),
    readyReplicas: nonZero(pods.filter(isReady).length),
    availableReplicas: nonZero(available.size),
    conditions: refusal && failures,
  });
  if (refusal) throw refusal;
  return nextAt;
}
