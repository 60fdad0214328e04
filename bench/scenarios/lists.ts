import { open } from "../http.ts";
import { configMaps } from "../objects.ts";
import { cpuMs } from "../processes.ts";
import type { Bench, Sample, Scenario } from "../scenario.ts";
import { median } from "../statistics.ts";
import { countEvents, tally } from "../watching.ts";

export const COUNT = 10_000;
const collections = new WeakMap<Bench, Promise<string>>();

export function collectionOf(bench: Bench): Promise<string> {
  const path = collections.get(bench) ?? configMaps(bench.user, COUNT);
  collections.set(bench, path);
  return path;
}

/** `attempt` returns the milliseconds that it took, so that checking its answer is not counted. */
async function repeated({ server }: Bench, times: number, attempt: () => Promise<number>): Promise<Sample> {
  const before = cpuMs(server.pids);
  const durations: number[] = [];
  while (durations.length < times) durations.push(await attempt());
  return { value: median(durations), cpuMs: (cpuMs(server.pids) - before) / times };
}

function list(name: string, query: string, expected: number, times: number, target: number): Scenario {
  return {
    name,
    unit: "ms",
    target,
    async prepare(bench) {
      const path = (await collectionOf(bench)) + query;
      return () =>
        repeated(bench, times, async () => {
          const began = performance.now();
          const chunks = await (await open(bench.user, "GET", path)).toArray();
          const took = performance.now() - began;
          const { length } = JSON.parse(Buffer.concat(chunks).toString()).items;
          if (length !== expected) throw new Error(`${path} listed ${length} objects, not ${expected}`);
          return took;
        });
    },
  };
}

export const listScenarios: Scenario[] = [
  list("List of 10,000", "", COUNT, 5, 4),
  list("List by a label that 1% of 10,000 have", "?labelSelector=kind%3Drare", COUNT / 100, 30, 2),
  {
    name: "Watch-list of 10,000",
    unit: "ms",
    target: 2,
    async prepare(bench) {
      // With this etcd, kube-apiserver has either its cache or sendInitialEvents. From version 0 it sends the same events.
      const query =
        bench.server.side === "edgeplane"
          ? "sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
          : "resourceVersion=0";
      const path = `${await collectionOf(bench)}?watch=true&${query}`;
      return () =>
        repeated(bench, 3, async () => {
          const { add, reached } = tally(COUNT);
          const began = performance.now();
          const watch = await countEvents(bench.user, path, "HTTP", add);
          await reached;
          watch.close();
          return performance.now() - began;
        });
    },
  },
];
