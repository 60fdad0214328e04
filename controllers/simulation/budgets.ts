import { meetsCondition } from "../../apis/core/pod/conditions.ts";
import type { Scale } from "../../apis/generated/autoscaling.v1.ts";
import { apps, core, ignoreNotFound, policy } from "../../client/index.ts";
import { controllerOf } from "../../client/runtime/reconciliation.ts";
import { truth, withCondition } from "../../machinery/conditions.ts";
import type { Change } from "../../machinery/controller.ts";
import type { OwnerReference } from "../../machinery/generated/meta.v1.ts";
import { valueAt } from "../../machinery/json.ts";
import { matchesLabelSelector } from "../../machinery/selectors/selector.ts";
import type { ControllerContext } from "../context.ts";
import { isOf } from "../predicates.ts";
import { jobKey, type Loop, takeSteps } from "./loop.ts";
import { mattersToSelectors } from "./pod-changes.ts";
import { reportStatus } from "./status.ts";
import { isReady, shareOf } from "./workloads/pods.ts";
import { sum } from "./workloads/rollout.ts";

type Budget = policy.PodDisruptionBudget;
/** How many pods there should be and how many of them must be healthy, or why that cannot be told. */
type Need = { expectedPods: number; desiredHealthy: number; fault?: string };

function isRescaled({ resource, previous, next }: Change): boolean {
  const [before, after] = [previous, next].map((object) => valueAt(object, ["spec", "replicas"]));
  return resource.group === "apps" && before !== after;
}

export function budgetTriggers(change: Change): string[] {
  const matters = isOf(change, policy.podDisruptionBudgets) || mattersToSelectors(change) || isRescaled(change);
  return matters ? [jobKey("budgets", (change.next ?? change.previous)?.metadata.namespace)] : [];
}

/** The scale of a pod's controller. A Deployment answers for its ReplicaSets, of which a rollout has several. */
async function scaleOf(
  context: ControllerContext,
  namespace: string,
  { apiVersion, kind, name, uid }: OwnerReference,
): Promise<Scale | undefined> {
  const ref = context.inventory.resourceOfKind(apiVersion, kind);
  if (!ref) return undefined;
  const owners = context.client.resource(ref, namespace);
  const set = kind === apps.replicaSets.kind && (await owners.getMetadata(name).catch(ignoreNotFound));
  const parent = set ? controllerOf(set) : undefined;
  if (parent?.kind === apps.deployments.kind) return scaleOf(context, namespace, parent);
  const scale = await owners.subresource<Scale>(name, "scale").catch(ignoreNotFound);
  return scale?.metadata.uid === uid ? scale : undefined;
}

async function needOf(context: ControllerContext, { metadata, spec }: Budget, pods: core.Pod[]): Promise<Need> {
  const { minAvailable, maxUnavailable } = spec;
  if (typeof minAvailable === "number") return { expectedPods: pods.length, desiredHealthy: minAvailable };
  if ((minAvailable ?? maxUnavailable) === undefined) return { expectedPods: 0, desiredHealthy: 0 };

  const owners = new Map(pods.flatMap((pod) => controllerOf(pod) ?? []).map((owner) => [owner.uid, owner]));
  const replicas = new Map<string | undefined, number | undefined>();
  for (const owner of owners.values()) {
    const scale = await scaleOf(context, metadata.namespace ?? "", owner);
    const fault = `${owner.kind} "${owner.name}" controls a selected pod, and is gone or has no scale`;
    if (!scale) return { expectedPods: 0, desiredHealthy: 0, fault };
    replicas.set(scale.metadata.uid, scale.spec.replicas);
  }
  const expectedPods = sum([...replicas.values()]);
  const share = shareOf(minAvailable ?? maxUnavailable, expectedPods, Math.ceil);
  return { expectedPods, desiredHealthy: minAvailable === undefined ? Math.max(0, expectedPods - share) : share };
}

async function assess(context: ControllerContext, budget: Budget, all: readonly core.Pod[]): Promise<boolean> {
  const pods = all.filter(({ metadata }) => matchesLabelSelector(budget.spec.selector, metadata.labels));
  const { fault, ...need } = await needOf(context, budget, pods);
  const currentHealthy = pods.filter((pod) => isReady(pod) && !meetsCondition(pod, "DisruptionTarget")).length;
  const disruptionsAllowed = need.expectedPods ? Math.max(0, currentHealthy - need.desiredHealthy) : 0;
  const observedGeneration = budget.metadata.generation;
  const condition = {
    type: "DisruptionAllowed",
    status: truth(disruptionsAllowed > 0),
    reason: fault ? "SyncFailed" : disruptionsAllowed ? "SufficientPods" : "InsufficientPods",
    message: fault ?? "",
    observedGeneration,
    lastTransitionTime: null,
  };
  const conditions = withCondition(budget.status.conditions, condition, context.now());
  const status = { ...need, observedGeneration, currentHealthy, disruptionsAllowed, conditions };
  return reportStatus(context, policy.podDisruptionBudgets, budget, status);
}

/**
 * Tells a namespace's PodDisruptionBudgets how many evictions they allow. An eviction marks its pod in the commit that
 * charges the budget, and budgets are read before pods: so either the mark is seen, or the write is a conflict.
 */
export const budgets: Loop = async (context, namespace) => {
  const { items } = await context.client.resource(policy.podDisruptionBudgets, namespace).list();
  if (items.length === 0) return undefined;
  const { items: pods } = await context.client.resource(core.pods, namespace).list();
  await takeSteps(items.map((budget) => () => assess(context, budget, pods)));
  return undefined;
};
