import { meetsCondition } from "../../../apis/core/pod/conditions.ts";
import { isSidecar } from "../../../apis/core/pod/containers.ts";
import type { core } from "../../../client/index.ts";
import { truth, withCondition } from "../../../machinery/conditions.ts";
import { timestamp } from "../../../machinery/object.ts";

const READY = "simulation.edgeplane.dev/ready";
const EXIT_CODE = "simulation.edgeplane.dev/exit-code";
const RUN_SECONDS = "simulation.edgeplane.dev/run-seconds";

type Addresses = { hostIP: string; podIP: string };

function wholeNumber({ metadata }: core.Pod, annotation: string): number {
  const text = metadata.annotations?.[annotation] ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : 0;
}

/** When a running pod that does not restart comes to its end. */
export function endOf(pod: core.Pod): number | undefined {
  const { spec, status } = pod;
  if (spec.restartPolicy === "Always" || status.phase !== "Running" || !status.startTime) return undefined;
  return Date.parse(status.startTime) + wholeNumber(pod, RUN_SECONDS) * 1000;
}

export function exitCodeOf(pod: core.Pod): number {
  return wholeNumber(pod, EXIT_CODE);
}

/** Containers run unless they have an `exitCode`. */
function containerStatuses(
  pod: core.Pod,
  containers: readonly core.Container[] | null | undefined,
  earlier: readonly core.ContainerStatus[] | undefined,
  outcome: (container: core.Container) => { ready: boolean; exitCode?: number },
  now: string,
): core.ContainerStatus[] | undefined {
  const states = new Map(earlier?.map(({ name, state }) => [name, state]));
  return containers?.map((container) => {
    const { name, image = "" } = container;
    const { ready, exitCode } = outcome(container);
    const { running, terminated } = states.get(name) ?? {};
    const startedAt = (running ?? terminated)?.startedAt ?? now;
    const containerID = `simulated://${pod.metadata.uid}-${name}`;
    const end = { reason: exitCode ? "Error" : "Completed", startedAt, finishedAt: terminated?.finishedAt ?? now };
    const state =
      exitCode === undefined ? { running: { startedAt } } : { terminated: { ...end, exitCode, containerID } };
    const started = exitCode === undefined;
    return { name, state, lastState: {}, ready, started, restartCount: 0, image, imageID: image, containerID };
  });
}

type Hindrance = { reason: string; message?: string } | undefined;

function conditionsOf(
  pod: core.Pod,
  exitCode: number | undefined,
  isHealthy: boolean,
  now: number,
): core.PodCondition[] {
  const ended: Hindrance = exitCode === undefined ? undefined : { reason: exitCode ? "PodFailed" : "PodCompleted" };
  const unready = ended ?? (isHealthy ? undefined : { reason: "ContainersNotReady", message: `${READY} is "false"` });
  const gate = pod.spec.readinessGates?.find(({ conditionType }) => !meetsCondition(pod, conditionType));
  const gated = gate && { reason: "ReadinessGatesNotReady", message: `waiting for the gate ${gate.conditionType}` };
  const hindrances: Record<string, Hindrance> = {
    PodReadyToStartContainers: ended,
    Initialized: undefined,
    Ready: unready ?? gated,
    ContainersReady: unready,
    PodScheduled: undefined,
  };
  const observedGeneration = pod.metadata.generation;
  return Object.entries(hindrances).reduce(
    (conditions, [type, why]) =>
      withCondition(conditions, { type, status: truth(!why), ...why, observedGeneration, lastProbeTime: null }, now),
    pod.status.conditions ?? [],
  );
}

/** What a kubelet would report of a pod that runs or, given an `exitCode`, has ended. */
export function podStatus(pod: core.Pod, addresses: Addresses, now: number, exitCode?: number): core.PodStatus {
  const { metadata, spec, status } = pod;
  const time = timestamp(now);
  const isHealthy = metadata.annotations?.[READY] !== "false";
  const main = { ready: isHealthy && exitCode === undefined, exitCode };
  const init = (container: core.Container): typeof main =>
    isSidecar(container) ? { ...main, exitCode: exitCode === undefined ? undefined : 0 } : { ready: true, exitCode: 0 };
  const ephemeral = { ready: false, exitCode };
  return {
    ...status,
    ...addresses,
    hostIPs: [{ ip: addresses.hostIP }],
    podIPs: [{ ip: addresses.podIP }],
    observedGeneration: metadata.generation,
    phase: exitCode === undefined ? "Running" : exitCode ? "Failed" : "Succeeded",
    startTime: status.startTime ?? time,
    conditions: conditionsOf(pod, exitCode, isHealthy, now),
    initContainerStatuses: containerStatuses(pod, spec.initContainers, status.initContainerStatuses, init, time),
    containerStatuses: containerStatuses(pod, spec.containers, status.containerStatuses, () => main, time),
    ephemeralContainerStatuses: containerStatuses(
      pod,
      spec.ephemeralContainers,
      status.ephemeralContainerStatuses,
      () => ephemeral,
      time,
    ),
  };
}
