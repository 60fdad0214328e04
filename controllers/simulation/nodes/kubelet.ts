import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { tenantRecordOf } from "../../../apis/tenancy/record.ts";
import { core, ignoreNotFound } from "../../../client/index.ts";
import { conditionOf } from "../../../machinery/conditions.ts";
import type { Change } from "../../../machinery/controller.ts";
import { nodeIndex } from "../../../machinery/simulation.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { earliest, jobKey, type Loop, WRITES_PER_RUN } from "../loop.ts";
import { reportStatus } from "../status.ts";
import { healthyConditions, hostAddress, isSimulated, isWanted, newNode, podAddress } from "./node.ts";
import { endOf, exitCodeOf, podStatus } from "./pod-status.ts";

const KILLED_BY_SIGTERM = 143;
const LAST_HOST = 254;

export function kubeletTriggers(change: Change): string[] {
  const object = change.next ?? change.previous;
  const isNode = isOf(change, core.nodes);
  if (!isNode && !isOf(change, core.pods)) return [];
  const name = isNode ? object?.metadata.name : (object as core.Pod).spec.nodeName;
  if (nodeIndex(name) === undefined) return [];
  const needsLease = isNode && !change.previous && !tenantRecordOf(change.configuration).spec.simulation?.controllers;
  return [jobKey("kubelet", name), ...(needsLease ? [jobKey("heartbeat", name)] : [])];
}

/** The last step of a graceful deletion. After it, only finalizers hold the pod. */
export async function finishDeletion({ client }: ControllerContext, pod: core.Pod): Promise<void> {
  const { uid, deletionGracePeriodSeconds } = pod.metadata;
  if (deletionGracePeriodSeconds === 0) return;
  await client.resource(core.pods).delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } }).catch(ignoreNotFound);
}

function* freeAddresses(index: number, pods: readonly core.Pod[]): Generator<string, undefined> {
  const taken = new Set(pods.filter((pod) => !hasEnded(pod)).map(({ status }) => status.podIP));
  for (let host = 2; host <= LAST_HOST; host++) if (!taken.has(podAddress(index, host))) yield podAddress(index, host);
}

/** Starts a pod that has just been bound, beside the other pods of its node. */
export async function startPod(
  { client, now }: ControllerContext,
  pod: core.Pod,
  neighbours: readonly core.Pod[],
): Promise<core.Pod> {
  const index = nodeIndex(pod.spec.nodeName) ?? 0;
  const hostIP = hostAddress(index);
  const podIP = pod.spec.hostNetwork ? hostIP : freeAddresses(index, neighbours).next().value;
  if (!podIP) return pod;
  return client.resource(core.pods).updateStatus({ ...pod, status: podStatus(pod, { hostIP, podIP }, now()) });
}

async function runPods(context: ControllerContext, index: number, pods: core.Pod[]): Promise<number | undefined> {
  const now = context.now();
  const hostIP = hostAddress(index);
  const free = freeAddresses(index, pods);
  const ends: (number | undefined)[] = [];
  for (const pod of pods) {
    const { deletionTimestamp, finalizers } = pod.metadata;
    // Only a pod that outlasts its deletion needs to be seen to end.
    const isReported = !hasEnded(pod) && (!deletionTimestamp || finalizers);
    const podIP = isReported && (pod.status.podIP ?? (pod.spec.hostNetwork ? hostIP : free.next().value));
    if (podIP) {
      const end = endOf(pod);
      const isOver = end !== undefined && end <= now;
      const exitCode = deletionTimestamp ? KILLED_BY_SIGTERM : isOver ? exitCodeOf(pod) : undefined;
      const status = podStatus(pod, { hostIP, podIP }, now, exitCode);
      await reportStatus(context, core.pods, pod, status).catch(ignoreNotFound);
      if (exitCode === undefined) ends.push(end);
    }
    if (deletionTimestamp) await finishDeletion(context, pod);
  }
  return earliest(ends);
}

/** The node goes last: while it is there, the next change of the simulation finds what is left to do. */
async function retire(context: ControllerContext, name: string, pods: core.Pod[]): Promise<number | undefined> {
  const left = pods.filter(({ metadata }) => metadata.deletionGracePeriodSeconds !== 0);
  for (const pod of left.slice(0, WRITES_PER_RUN)) await finishDeletion(context, pod);
  if (left.length) return context.now();
  await context.client.resource(core.nodes).delete(name).catch(ignoreNotFound);
  return undefined;
}

/** One simulated node: registers it, reports its pods, and removes both once the tenant has fewer nodes. */
export const kubelet: Loop = async (context, name) => {
  const { client, now } = context;
  const index = nodeIndex(name);
  const node = await client.resource(core.nodes).getOrUndefined(name);
  if (index === undefined || (node && !isSimulated(node))) return undefined;
  const { items: pods } = await client.resource(core.pods).list({ fieldSelector: `spec.nodeName=${name}` });
  if (!isWanted(context, name)) return retire(context, name, pods);

  if (!node) await client.resource(core.nodes).create(newNode(index, now()));
  // A real controller manager gives up on a node while the server is down.
  else if (conditionOf(node.status.conditions, "Ready")?.status !== "True")
    await reportStatus(context, core.nodes, node, { ...node.status, conditions: healthyConditions(now()) });
  return runPods(context, index, pods);
};
