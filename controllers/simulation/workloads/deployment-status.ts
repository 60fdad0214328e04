import type { apps } from "../../../client/index.ts";
import { conditionOf, truth, withCondition } from "../../../machinery/conditions.ts";
import { timestamp } from "../../../machinery/object.ts";
import { nonZero } from "../status.ts";
import { leewayOf, sum } from "./rollout.ts";

type Condition = apps.DeploymentCondition;
type Verdict = Pick<Condition, "status" | "reason" | "message">;

const COMPLETE = "NewReplicaSetAvailable";
const PAUSED = "DeploymentPaused";
const TIMED_OUT = "ProgressDeadlineExceeded";

export function isComplete({ replicas = 0 }: apps.DeploymentSpec, status: apps.DeploymentStatus): boolean {
  return [status.replicas, status.updatedReplicas, status.availableReplicas].every((count = 0) => count === replicas);
}

function hasAdvanced(before: apps.DeploymentStatus, after: apps.DeploymentStatus): boolean {
  const marks = ({ replicas = 0, updatedReplicas = 0, ...status }: apps.DeploymentStatus): number[] => [
    updatedReplicas,
    updatedReplicas - replicas,
    status.readyReplicas ?? 0,
    status.availableReplicas ?? 0,
  ];
  const earlier = marks(before);
  return marks(after).some((mark, index) => mark > (earlier[index] ?? 0));
}

/** When a rollout that gets no further has failed. */
export function deadlineOf(spec: apps.DeploymentSpec, { conditions }: apps.DeploymentStatus): number | undefined {
  const { reason, lastUpdateTime } = conditionOf(conditions, "Progressing") ?? {};
  if (!lastUpdateTime || reason === COMPLETE || reason === PAUSED || reason === TIMED_OUT) return undefined;
  return Date.parse(lastUpdateTime) + ((spec.progressDeadlineSeconds ?? 0) + 1) * 1000;
}

/** Nothing if the condition stands as it is. */
function progressOf(
  { metadata, spec, status: before }: apps.Deployment,
  after: apps.DeploymentStatus,
  current: apps.ReplicaSet | undefined,
  isNewRevision: boolean,
  now: number,
): Verdict | undefined {
  const { reason } = conditionOf(before.conditions, "Progressing") ?? {};
  const subject = current ? `ReplicaSet "${current.metadata.name}"` : `Deployment "${metadata.name}"`;
  if (spec.paused) {
    const paused = { status: "Unknown", reason: PAUSED, message: "Deployment is paused" };
    return reason === PAUSED || reason === TIMED_OUT ? undefined : paused;
  }
  // Scaling, or losing a pod, after a rollout is not another rollout.
  if (reason === COMPLETE && current && !isNewRevision && after.replicas === after.updatedReplicas) return undefined;
  if (current && isComplete(spec, after))
    return { status: "True", reason: COMPLETE, message: `${subject} has successfully progressed.` };
  if (reason === PAUSED) return { status: "Unknown", reason: "DeploymentResumed", message: "Deployment is resumed" };
  if (!reason || reason === COMPLETE || isNewRevision || hasAdvanced(before, after))
    return { status: "True", reason: "ReplicaSetUpdated", message: `${subject} is progressing.` };
  const isLate = (deadlineOf(spec, before) ?? Number.POSITIVE_INFINITY) <= now;
  return isLate ? { status: "False", reason: TIMED_OUT, message: `${subject} has timed out progressing.` } : undefined;
}

export function deploymentStatus(
  deployment: apps.Deployment,
  sets: readonly apps.ReplicaSet[],
  current: apps.ReplicaSet | undefined,
  isNewRevision: boolean,
  now: number,
): apps.DeploymentStatus {
  const available = sum(sets.map(({ status }) => status.availableReplicas));
  const counts = {
    observedGeneration: deployment.metadata.generation,
    replicas: nonZero(sum(sets.map(({ status }) => status.replicas))),
    updatedReplicas: nonZero(current?.status.replicas ?? 0),
    readyReplicas: nonZero(sum(sets.map(({ status }) => status.readyReplicas))),
    availableReplicas: nonZero(available),
    unavailableReplicas: nonZero(Math.max(0, sum(sets.map(({ spec }) => spec.replicas)) - available)),
  };

  let conditions = deployment.status.conditions?.filter(({ type }) => type !== "ReplicaFailure") ?? [];
  const update = (type: string, verdict: Verdict): void => {
    conditions = withCondition(conditions, { type, ...verdict, lastUpdateTime: timestamp(now) }, now);
  };
  const { replicas, unavailable } = leewayOf(deployment.spec);
  const isAvailable = available >= replicas - unavailable;
  if (conditionOf(conditions, "Available")?.status !== truth(isAvailable)) {
    update("Available", {
      status: truth(isAvailable),
      reason: isAvailable ? "MinimumReplicasAvailable" : "MinimumReplicasUnavailable",
      message: `Deployment ${isAvailable ? "has" : "does not have"} minimum availability.`,
    });
  }
  const progress = progressOf(deployment, counts, current, isNewRevision, now);
  if (progress) update("Progressing", progress);
  const failure = conditionOf(
    sets.flatMap(({ status }) => status.conditions ?? []),
    "ReplicaFailure",
  );
  if (failure) conditions.push({ ...failure, lastUpdateTime: failure.lastTransitionTime });
  return { ...counts, conditions };
}
