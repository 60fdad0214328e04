// What Linux says of the servers' processes.
import { readFileSync } from "node:fs";

const MS_PER_TICK = 10;

const read = (path: string): string => readFileSync(`/proc/${path}`, "utf8");

export function withDescendants(pid: number): number[] {
  const children = read(`${pid}/task/${pid}/children`).split(" ").filter(Boolean).map(Number);
  return [pid, ...children.flatMap(withDescendants)];
}

/** User and system time so far. */
export function cpuMs(pids: readonly number[]): number {
  return pids.reduce((sum, pid) => {
    const [user, system] = (read(`${pid}/stat`).split(") ")[1] ?? "").split(" ").slice(11, 13);
    return sum + (Number(user) + Number(system)) * MS_PER_TICK;
  }, 0);
}

export function residentMiB(pids: readonly number[], part: "VmRSS" | "RssAnon" = "VmRSS"): number {
  return pids.reduce(
    (sum, pid) => sum + Number.parseInt(read(`${pid}/status`).split(`${part}:`)[1] ?? "", 10) / 1024,
    0,
  );
}
