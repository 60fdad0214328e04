import { hasEnded, meetsCondition } from "../../../../apis/core/pod/conditions.ts";
import type { Pod } from "../../../../apis/generated/core.v1.ts";
import type { PodDisruptionBudget } from "../../../../apis/generated/policy.v1.ts";
import { podDisruptionBudgets } from "../../../../apis/policy/index.ts";
import { timestamp } from "../../../../machinery/object.ts";
import { matchesLabelSelector } from "../../../../machinery/selectors/selector.ts";
import { forbidden, StatusError, unclassified } from "../../../../machinery/status.ts";
import type { Staged } from "../../../contracts/admission.ts";
import type { Call } from "../../../contracts/call.ts";
import { listObjects } from "../../../storage/objects.ts";
import { Storage } from "../../../storage/storage.ts";

/** Evictions that the disruption controller has yet to see. They are listed in the budget's status. */
const MAX_UNCONFIRMED = 2000;

function refusal(why: string, retryAfterSeconds?: number): StatusError {
  const message = "Cannot evict pod as it would violate the pod's disruption budget.";
  return new StatusError(429, "TooManyRequests", message, {
    causes: [{ reason: "DisruptionBudget", message: why }],
    retryAfterSeconds,
  });
}

/** A pod that is not ready costs nothing, as long as the application is well or the budget does not care. */
function isFree(pod: Pod, { spec, status }: PodDisruptionBudget): boolean {
  const isWell = status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy;
  return !meetsCondition(pod, "Ready") && (isWell || spec.unhealthyPodEvictionPolicy === "AlwaysAllow");
}

function spent(budget: PodDisruptionBudget, podName: string, now: string): PodDisruptionBudget {
  const { name = "", generation = 0 } = budget.metadata;
  const {
    observedGeneration = 0,
    disruptionsAllowed,
    disruptedPods = {},
    desiredHealthy,
    currentHealthy,
    conditions = [],
  } = budget.status;
  if (observedGeneration < generation)
    throw refusal(`The disruption budget ${name} is still being processed by the server.`, 10);
  if (Object.keys(disruptedPods).length > MAX_UNCONFIRMED) {
    throw forbidden(
      podDisruptionBudgets,
      name,
      "DisruptedPods map too big - too many evictions not confirmed by PDB controller",
    );
  }
  if (disruptionsAllowed <= 0)
    throw refusal(
      `The disruption budget ${name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`,
    );

  const type = "DisruptionAllowed";
  const exhausted = {
    type,
    status: "False",
    reason: "InsufficientPods",
    message: "",
    observedGeneration,
    lastTransitionTime: now,
  };
  return podDisruptionBudgets.type.conform({
    ...budget,
    status: {
      ...budget.status,
      disruptionsAllowed: disruptionsAllowed - 1,
      disruptedPods: { ...disruptedPods, [podName]: now },
      conditions:
        disruptionsAllowed > 1 ? conditions : [...conditions.filter((other) => other.type !== type), exhausted],
    },
  });
}

/** The write that pays for evicting a pod, if that costs anything. Throws if its budget cannot pay. */
export async function chargeBudget(call: Call, pod: Pod, now: number): Promise<Staged[]> {
  const { namespace = "", name = "", labels, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp || hasEnded(pod) || pod.status.phase === "Pending") return [];
  const budgets = await listObjects(call, podDisruptionBudgets, namespace);
  const [budget, another] = budgets.filter(({ spec }) => matchesLabelSelector(spec.selector, labels));
  if (another) {
    throw unclassified(
      "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
    );
  }
  const storage = await Storage.open(call, podDisruptionBudgets);
  const current = budget && (await storage.read(namespace, budget.metadata.name ?? ""));
  if (!current || isFree(pod, current.object)) return [];
  return [await storage.stage(current, spent(current.object, name, timestamp(now)))];
}
