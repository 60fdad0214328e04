import { setTimeout as sleep } from "node:timers/promises";
import type { InspectedServer } from "./growth-server.ts";
import { type Endpoint, inParallel, text } from "./http.ts";
import { configMap } from "./objects.ts";
import { cpuMs } from "./processes.ts";

/** By what was measured, with its unit. */
export type Figures = Record<string, number>;

/** Something that a server holds more and more of. */
export interface Dimension {
  readonly name: string;
  /** The usual size. The second measurement is at ten times this. */
  readonly usual: number;
  /** Returns a function that grows the server from one size to the next, and measures it there. */
  prepare(server: InspectedServer): Promise<(from: number, to: number) => Promise<Figures>>;
}

export const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
export const WIDTH = 32;

let names = 0;
export const newName = (): string => `n${names++}`;

/** The server's CPU time for each of `count` tasks, in ms. Other work on the machine moves it less than wall time. */
export async function cpuPer(
  { pid }: InspectedServer,
  count: number,
  task: (index: number) => Promise<unknown>,
  width = 8,
): Promise<number> {
  const before = cpuMs([pid]);
  await inParallel(count, width, task);
  return (cpuMs([pid]) - before) / count;
}

/** What must not slow down, whatever else has grown. */
export async function everyday(server: InspectedServer, user: Endpoint): Promise<Figures> {
  const made: string[] = [];
  const create = (): Promise<unknown> => {
    made.push(newName());
    return text(user, "POST", CONFIG_MAPS, configMap(made.at(-1) ?? ""));
  };
  const get = (i: number): Promise<unknown> => text(user, "GET", `${CONFIG_MAPS}/${made[i % made.length]}`);
  return {
    "create a ConfigMap, CPU ms": await cpuPer(server, 1000, create),
    "get a ConfigMap, CPU ms": await cpuPer(server, 2000, get),
  };
}

/** The most that the heap holds while `work` runs. */
export async function peakHeapMiB(server: InspectedServer, work: () => Promise<unknown>): Promise<number> {
  let isDone = false;
  let peak = 0;
  const sample = async (): Promise<void> => {
    for (; !isDone; await sleep(100)) peak = Math.max(peak, await server.heapMiB());
  };
  await Promise.all([sample(), work().finally(() => (isDone = true))]);
  return peak;
}
