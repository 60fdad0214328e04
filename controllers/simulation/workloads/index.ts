import { type ApiObject, apps, batch, core, type ResourceRef } from "../../../client/index.ts";
import { controllerOf } from "../../../client/runtime/reconciliation.ts";
import type { Change } from "../../../machinery/controller.ts";
import { deepEqual } from "../../../machinery/json.ts";
import { matchesLabelSelector } from "../../../machinery/selectors/selector.ts";
import type { ControllerContext } from "../../context.ts";
import { disown } from "../../garbage/dependents.ts";
import { isOf } from "../../predicates.ts";
import { jobKey, type Loop } from "../loop.ts";
import { keepDaemonSet } from "./daemon-set.ts";
import { keepDeployment } from "./deployment.ts";
import { keepJob } from "./job.ts";
import type { Workload } from "./ownership.ts";
import { keepReplicaSet } from "./replica-set.ts";
import { keepStatefulSet } from "./stateful-set.ts";

/** A kind of workload, the kind that it controls, and its loop. */
interface Keeper {
  readonly ref: ResourceRef<Workload>;
  readonly dependent: ResourceRef<ApiObject>;
  keep(context: ControllerContext, workload: Workload): Promise<number | undefined>;
}

const KEEPERS: readonly Keeper[] = [
  { ref: apps.deployments, dependent: apps.replicaSets, keep: keepDeployment },
  { ref: apps.replicaSets, dependent: core.pods, keep: keepReplicaSet },
  { ref: apps.statefulSets, dependent: core.pods, keep: keepStatefulSet },
  { ref: apps.daemonSets, dependent: core.pods, keep: keepDaemonSet },
  { ref: batch.jobs, dependent: core.pods, keep: keepJob },
];

function keeperOf(kind: string): Keeper | undefined {
  return KEEPERS.find(({ ref }) => ref.kind === kind);
}

function asDependent({ ref: { apiVersion, kind } }: Keeper, { previous, next }: Change): string[] {
  const { namespace, labels } = (next ?? previous)?.metadata ?? {};
  const [before, after] = [previous, next].map((object) => object && controllerOf(object));
  const isRelabelled = !deepEqual(previous?.metadata.labels, labels);
  const keys = [before, after].flatMap((owner) => {
    if (owner?.kind !== kind || owner.apiVersion !== apiVersion) return [];
    const loops = previous && isRelabelled ? ["workload", "release"] : ["workload"];
    return loops.map((loop) => jobKey(loop, kind, namespace, owner.name));
  });
  const isNewOrphan = next && !after && labels && (before || isRelabelled);
  return isNewOrphan ? [...keys, jobKey("sweep", kind, namespace)] : keys;
}

export function workloadTriggers(change: Change): string[] {
  if (isOf(change, core.nodes)) return [jobKey("sweep", apps.daemonSets.kind)];
  const { namespace, name } = change.next?.metadata ?? {};
  return KEEPERS.flatMap((keeper) => {
    if (isOf(change, keeper.ref)) return name ? [jobKey("workload", keeper.ref.kind, namespace, name)] : [];
    return isOf(change, keeper.dependent) ? asDependent(keeper, change) : [];
  });
}

export function sweepsOfAll(): string[] {
  return KEEPERS.map(({ ref }) => jobKey("sweep", ref.kind));
}

/** A loop over one workload, for as long as it is there and not being deleted. */
function onWorkload(act: (context: ControllerContext, keeper: Keeper, object: Workload) => ReturnType<Loop>): Loop {
  return async (context, kind, namespace, name) => {
    const keeper = keeperOf(kind);
    const object = keeper && name && (await context.client.resource(keeper.ref, namespace).getOrUndefined(name));
    return keeper && object && !object.metadata.deletionTimestamp ? act(context, keeper, object) : undefined;
  };
}

export const workload = onWorkload((context, keeper, object) => keeper.keep(context, object));

/** Lets go of dependents that were labelled out of the workload's selector. */
export const release = onWorkload(async (context, keeper, { metadata: { uid = "" }, spec }) => {
  for await (const dependent of context.inventory.dependentsOf(uid)) {
    const isControlled = dependent.ref.kind === keeper.dependent.kind && controllerOf(dependent)?.uid === uid;
    if (isControlled && !matchesLabelSelector(spec.selector, dependent.metadata.labels))
      await disown(context, dependent, uid);
  }
  return undefined;
});

/** Queues the job of every workload of a kind, in one namespace or in all. */
export const sweep: Loop = async ({ client, queue }, kind, namespace) => {
  const keeper = keeperOf(kind);
  const { items = [] } = keeper ? await client.resource(keeper.ref, namespace).listMetadata() : {};
  await queue(items.map(({ metadata }) => jobKey("workload", kind, metadata.namespace, metadata.name)));
  return undefined;
};
