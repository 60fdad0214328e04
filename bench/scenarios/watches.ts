import { setTimeout as sleep } from "node:timers/promises";
import { inParallel, json, text } from "../http.ts";
import { configMap, configMaps } from "../objects.ts";
import { cpuMs } from "../processes.ts";
import type { Bench, Scenario } from "../scenario.ts";
import { median, percentile } from "../statistics.ts";
import { countEvents, type Transport, tally } from "../watching.ts";
import { wrk } from "../wrk.ts";

const WATCHERS = 1000;
const WRITES = 200;
const SPARSE_WATCHERS = 5000;

type Watching = { count: number; transport: Transport; onEvents(count: number): void; queryOf?(index: number): string };

/** The path of a new collection, which is watched until the scenario ends. `queryOf` gives each watch its selector. */
async function watched({ user, cleanups }: Bench, { count, transport, onEvents, queryOf }: Watching): Promise<string> {
  const path = await configMaps(user);
  const { metadata } = await json<{ metadata: { resourceVersion: string } }>(user, "GET", path);
  await inParallel(count, 16, async (i) => {
    const query = `?watch=true&resourceVersion=${metadata.resourceVersion}${queryOf?.(i) ?? ""}`;
    cleanups.push((await countEvents(user, path + query, transport, onEvents)).close);
  });
  return path;
}

function fanOut(transport: Transport, writers: number): Scenario {
  return {
    name: `Events to 1,000 ${transport} watchers, ${writers} ${writers === 1 ? "writer" : "writers"}`,
    unit: "/s",
    target: 1,
    async prepare(bench) {
      const events = WATCHERS * WRITES;
      let run: ReturnType<typeof tally> | undefined;
      let written = 0;
      const path = await watched(bench, { count: WATCHERS, transport, onEvents: (count) => run?.add(count) });
      return async () => {
        run = tally(events);
        const [began, before] = [performance.now(), cpuMs(bench.server.pids)];
        await inParallel(WRITES, writers, () => text(bench.user, "POST", path, configMap(`c${written++}`)));
        await run.reached;
        return {
          value: events / ((performance.now() - began) / 1000),
          cpuMs: (cpuMs(bench.server.pids) - before) / events,
        };
      };
    },
  };
}

export const watchScenarios: Scenario[] = [
  {
    name: "From sending a write to its event",
    unit: "ms",
    target: 1,
    async prepare(bench) {
      let arrived = Promise.withResolvers<number>();
      let written = 0;
      const path = await watched(bench, {
        count: 1,
        transport: "HTTP",
        onEvents: (count) => count && arrived.resolve(performance.now()),
      });
      return async () => {
        const delays: number[] = [];
        while (delays.length < 500) {
          arrived = Promise.withResolvers();
          const began = performance.now();
          await text(bench.user, "POST", path, configMap(`c${written++}`));
          delays.push((await arrived.promise) - began);
        }
        return { value: median(delays), p99Ms: percentile(delays, 0.99) };
      };
    },
  },
  fanOut("HTTP", 1),
  fanOut("HTTP", 32),
  fanOut("WebSocket", 1),
  fanOut("WebSocket", 32),
  {
    name: "Create under 5,000 watchers of which 5 match, 32 connections",
    unit: "/s",
    target: 1,
    async prepare(bench) {
      let [events, runs, written] = [0, 0, 0];
      const queryOf = (i: number): string => `&labelSelector=app%3D${i % 1000 ? `other-${i}` : "bench"}`;
      const path = await watched(bench, {
        count: SPARSE_WATCHERS,
        transport: "HTTP",
        queryOf,
        onEvents: (count) => (events += count),
      });
      return async () => {
        const sample = await wrk(bench, {
          method: "POST",
          path,
          body: configMap(`c${runs++}-@N@`),
          status: 201,
          connections: 32,
        });
        written += sample.requests;
        for (let waited = 0; events < 5 * written; waited++) {
          if (waited === 300) throw new Error(`only ${events} events came of ${written} writes`);
          await sleep(100);
        }
        return sample;
      };
    },
  },
];
