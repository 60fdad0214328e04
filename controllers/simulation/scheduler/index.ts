import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { core, hasReason, ignoreNotFound, StatusError } from "../../../client/index.ts";
import { conditionOf, withCondition } from "../../../machinery/conditions.ts";
import type { Change } from "../../../machinery/controller.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { type Loop, recorder, WRITES_PER_RUN } from "../loop.ts";
import { isWanted, simulatedNodes } from "../nodes/node.ts";
import { reportStatus } from "../status.ts";
import { Floor } from "./floor.ts";

const UNENDED = "status.phase!=Succeeded,status.phase!=Failed";
/** The labels and nodes of pods decide where others may go, and a pod that ends makes room. */
function mayMatter(previous: core.Pod | undefined, next: core.Pod | undefined): boolean {
  if (!previous?.spec.nodeName || !next) return true;
  return hasEnded(next) !== hasEnded(previous) || !deepEqual(previous.metadata.labels, next.metadata.labels);
}

export function schedulerTriggers(change: Change): string[] {
  const [previous, next] = [change.previous, change.next] as (core.Pod | undefined)[];
  return isOf(change, core.nodes) || (isOf(change, core.pods) && mayMatter(previous, next)) ? ["scheduler"] : [];
}

async function survey(context: ControllerContext): Promise<Floor> {
  const { client } = context;
  const nodes = (await simulatedNodes(context)).filter(({ metadata }) => isWanted(context, metadata.name));
  const { items: namespaces } = await client.resource(core.namespaces).listMetadata();
  const floor = new Floor(nodes, new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels])));
  for await (const pod of client.resource(core.pods).all({ fieldSelector: `spec.nodeName!=,${UNENDED}` }))
    floor.place(pod, pod.spec.nodeName);
  return floor;
}

/** Returns whether it wrote anything. */
async function schedule(context: ControllerContext, floor: Floor, pod: core.Pod): Promise<boolean> {
  const { name, uid, generation: observedGeneration } = pod.metadata;
  const choice = floor.choose(pod);
  if ("nodeName" in choice) {
    const target = { kind: "Node", name: choice.nodeName };
    const body = { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target };
    await context.client.resource(core.pods).subresource(pod, "binding", { method: "POST", body });
    floor.place(pod, choice.nodeName);
    return true;
  }
  const { message } = choice;
  if (conditionOf(pod.status.conditions, "PodScheduled")?.message === message) return false;
  const condition = { type: "PodScheduled", status: "False", reason: "Unschedulable", message, observedGeneration };
  const conditions = withCondition(pod.status.conditions, condition, context.now());
  await reportStatus(context, core.pods, pod, { ...pod.status, conditions });
  await recorder(context).record(pod, "Warning", "FailedScheduling", message);
  return true;
}

/** Binds waiting pods to simulated nodes. It is one job, so no two pods are given the same room. */
export const scheduler: Loop = async (context) => {
  const fieldSelector = `spec.nodeName=,spec.schedulerName=default-scheduler,${UNENDED}`;
  const waiting = (await context.client.resource(core.pods).list({ fieldSelector })).items
    .filter(({ metadata, spec }) => !metadata.deletionTimestamp && !spec.schedulingGates)
    .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0));
  if (waiting.length === 0) return undefined;
  const floor = await survey(context);
  let writes = 0;
  // A pod that admission will not have bound must not hold up the others.
  let refusal: StatusError | undefined;
  for (const pod of waiting) {
    try {
      if (await schedule(context, floor, pod).catch(ignoreNotFound)) writes++;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (!refusal || hasReason(error, "Conflict")) refusal = error;
    }
    if (writes === WRITES_PER_RUN) break;
  }
  if (refusal) throw refusal;
  return undefined;
};
