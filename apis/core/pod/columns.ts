import { age, type Column, column, since } from "../../../machinery/columns.ts";
import type { ContainerStateTerminated, ContainerStatus, Pod } from "../../generated/core.v1.ts";
import { NONE, WIDE } from "../../shared/columns.ts";
import { hasEnded, meetsCondition } from "./conditions.ts";
import { isSidecar } from "./containers.ts";

function showEnd({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

/** How far a pod's start has come: the init container that it waits for, and the containers that count by now. */
function progressOf(pod: Pod): {
  blocker?: string;
  main: ContainerStatus[];
  counted: ContainerStatus[];
  readySidecars: number;
} {
  const { initContainers = [] } = pod.spec;
  const { initContainerStatuses: inits = [], containerStatuses: main = [] } = pod.status;
  const sidecars = new Set(initContainers.filter(isSidecar).map(({ name }) => name));
  const isUp = ({ name, started }: ContainerStatus): boolean => sidecars.has(name) && started === true;
  const position = inits.findIndex((init) => init.state.terminated?.exitCode !== 0 && !isUp(init));
  const reached = position < 0 ? inits : inits.slice(0, position + 1);
  const readySidecars = reached.filter(
    (init) => isUp(init) && init.ready && init.state.terminated?.exitCode !== 0,
  ).length;
  const initialized = { main, counted: [...reached.filter(({ name }) => sidecars.has(name)), ...main], readySidecars };

  const { terminated, waiting } = inits[position]?.state ?? {};
  if (position < 0) return initialized;
  const wait = waiting?.reason === "PodInitializing" ? undefined : waiting?.reason;
  const blocker = `Init:${terminated ? showEnd(terminated) : (wait ?? `${position}/${initContainers.length}`)}`;
  return meetsCondition(pod, "Initialized")
    ? { ...initialized, blocker }
    : { blocker, main: [], counted: reached, readySidecars };
}

function troubleOf({ state: { waiting, terminated } }: ContainerStatus): string | undefined {
  return waiting?.reason ?? (terminated && showEnd(terminated));
}

function isServing(container: ContainerStatus): boolean {
  return container.ready && container.state.running !== undefined && !troubleOf(container);
}

function showReady(pod: Pod): string {
  const { main, readySidecars } = progressOf(pod);
  const total = (pod.spec.containers?.length ?? 0) + (pod.spec.initContainers?.filter(isSidecar).length ?? 0);
  return `${readySidecars + main.filter(isServing).length}/${total}`;
}

function showStatus(pod: Pod): string {
  const { phase = "", reason, conditions } = pod.status;
  if (pod.metadata.deletionTimestamp && reason === "NodeLost") return "Unknown";
  if (pod.metadata.deletionTimestamp && !hasEnded(pod)) return "Terminating";
  const { blocker, main } = progressOf(pod);
  const isGated = conditions?.some(
    (condition) => condition.type === "PodScheduled" && condition.reason === "SchedulingGated",
  );
  const summary = main.map(troubleOf).find(Boolean) ?? blocker ?? (isGated ? "SchedulingGated" : (reason ?? phase));
  if (summary !== "Completed" || !main.some(isServing)) return summary;
  return meetsCondition(pod, "Ready") ? "Running" : "NotReady";
}

function showRestarts(pod: Pod, now: number): string {
  const { counted } = progressOf(pod);
  const restarts = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const latest = counted
    .flatMap(({ lastState }) => lastState.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return restarts && latest ? `${restarts} (${since(latest, now)} ago)` : String(restarts);
}

function showReadinessGates({ spec: { readinessGates: gates }, status }: Pod): string {
  const met = new Set(status.conditions?.flatMap(({ type, status }) => (status === "True" ? [type] : [])));
  return gates ? `${gates.filter(({ conditionType }) => met.has(conditionType)).length}/${gates.length}` : NONE;
}

export const podColumns: readonly Column<Pod>[] = [
  column("Ready", showReady),
  column("Status", showStatus),
  column("Restarts", showRestarts),
  age,
  column("IP", ({ status }) => status.podIP ?? NONE, WIDE),
  column("Node", ({ spec }) => spec.nodeName ?? NONE, WIDE),
  column("Nominated Node", ({ status }) => status.nominatedNodeName ?? NONE, WIDE),
  column("Readiness Gates", showReadinessGates, WIDE),
];
