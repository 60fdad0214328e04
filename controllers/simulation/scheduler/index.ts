import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { core } from "../../../client/index.ts";
import { conditionOf, withCondition } from "../../../machinery/conditions.ts";
import type { Change } from "../../../machinery/controller.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { type Loop, recorder, takeSteps } from "../loop.ts";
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

export async function survey(context: ControllerContext): Promise<Floor> {
  const { client } = context;
  const nodes = (await simulatedNodes(context)).filter(({ metadata }) => isWanted(context, metadata.name));
  const { items: namespaces } = await client.resource(core.namespaces).listMetadata();
  const floor = new Floor(nodes, new Map(namespaces.map(({ metadata }) => [metadata.name, metadata.labels])));
  for await (const pod of client.resource(core.pods).all({ fieldSelector: `spec.nodeName!=,${UNENDED}` }))
    floor.place(pod, pod.spec.nodeName);
  return floor;
}

export function isWaiting({ metadata, spec }: core.Pod): boolean {
  const isOurs = !spec.nodeName && spec.schedulerName === "default-scheduler";
  return isOurs && !metadata.deletionTimestamp && !spec.schedulingGates;
}

export async function bind({ client }: ControllerContext, pod: core.Pod, nodeName: string | undefined): Promise<void> {
  const { name, uid } = pod.metadata;
  const body = { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target: { kind: "Node", name: nodeName } };
  await client.resource(core.pods).subresource(pod, "binding", { method: "POST", body });
}

/** Returns whether it wrote anything. */
async function schedule(context: ControllerContext, floor: Floor, pod: core.Pod): Promise<boolean> {
  const { generation: observedGeneration } = pod.metadata;
  const choice = floor.choose(pod);
  if ("nodeName" in choice) {
    await bind(context, pod, choice.nodeName);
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

/** Binds waiting pods to simulated nodes. */
export const scheduler: Loop = async (context) => {
  const fieldSelector = `spec.nodeName=,spec.schedulerName=default-scheduler,${UNENDED}`;
  const waiting = (await context.client.resource(core.pods).list({ fieldSelector })).items
    .filter(isWaiting)
    .sort((a, b) => (b.spec.priority ?? 0) - (a.spec.priority ?? 0));
  if (waiting.length === 0) return undefined;
  const floor = await survey(context);
  await takeSteps(waiting.map((pod) => () => schedule(context, floor, pod)));
  return undefined;
};
