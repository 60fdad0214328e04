import { setTimeout as sleep } from "node:timers/promises";
import { inParallel, json, text } from "../http.ts";
import { configMap, configMaps } from "../objects.ts";
import { cpuMs } from "../processes.ts";
import type { Bench, Scenario } from "../scenario.ts";
import { median, percentile } from "../statistics.ts";
import { countEvents, type Transport, tally, type Watch } from "../watching.ts";
import { wrk } from "../wrk.ts";

const WATCHERS = 1000;
const WRITES = 200;
const SPARSE_WATCHERS = 5000;

/** Opens watches on a new collection for as long as `run` takes. `queryOf` gives each its selector. */
async function withWatches<T>(
  { user }: Bench,
  {
    count,
    transport,
    onEvents,
    queryOf = () => "",
  }: { count: number; transport: Transport; onEvents(count: number): void; queryOf?(index: number): string },
  run: (path: string) => Promise<T>,
): Promise<T> {
  const path = await configMaps(user);
  const { metadata } = await json<{ metadata: { resourceVersion: string } }>(user, "GET", path);
  const watches: Watch[] = [];
  await inParallel(count, 16, async (i) => {
    watches.push(
      await countEvents(
        user,
        `${path}?watch=true&resourceVersion=${metadata.resourceVersion}${queryOf(i)}`,
        transport,
        onEvents,
      ),
    );
  });
  try {
    return await run(path);
  } finally {
    for (const watch of watches) watch.close();
    await sleep(count / 2);
  }
}

function fanOut(transport: Transport, writers: number): Scenario {
  return {
    name: `Events to 1,000 ${transport} watchers, ${writers} ${writers === 1 ? "writer" : "writers"}`,
    unit: "/s",
    target: 1,
    prepare: async (bench) => () => {
      const { add, reached } = tally(WATCHERS * WRITES);
      return withWatches(bench, { count: WATCHERS, transport, onEvents: add }, async (path) => {
        const [began, before] = [performance.now(), cpuMs(bench.server.pids)];
        await inParallel(WRITES, writers, (i) => text(bench.user, "POST", path, configMap(`c${i}`)));
        await reached;
        const events = WATCHERS * WRITES;
        return {
          value: events / ((performance.now() - began) / 1000),
          cpuMs: (cpuMs(bench.server.pids) - before) / events,
        };
      });
    },
  };
}

export const watchScenarios: Scenario[] = [
  {
    name: "From sending a write to its event",
    unit: "ms",
    target: 1,
    prepare: async (bench) => () => {
      let arrived = Promise.withResolvers<number>();
      return withWatches(
        bench,
        { count: 1, transport: "HTTP", onEvents: (count) => count && arrived.resolve(performance.now()) },
        async (path) => {
          const delays: number[] = [];
          for (let i = 0; i < 500; i++) {
            arrived = Promise.withResolvers();
            const began = performance.now();
            await text(bench.user, "POST", path, configMap(`c${i}`));
            delays.push((await arrived.promise) - began);
          }
          return { value: median(delays), p99Ms: percentile(delays, 0.99) };
        },
      );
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
    prepare: async (bench) => () => {
      let events = 0;
      const queryOf = (i: number): string => `&labelSelector=app%3D${i % 1000 ? `other-${i}` : "bench"}`;
      return withWatches(
        bench,
        { count: SPARSE_WATCHERS, transport: "HTTP", queryOf, onEvents: (count) => (events += count) },
        async (path) => {
          const sample = await wrk(bench, {
            method: "POST",
            path,
            body: configMap("c@N@"),
            status: 201,
            connections: 32,
          });
          for (let waited = 0; events < 5 * sample.requests; waited++) {
            if (waited === 300) throw new Error(`only ${events} events came of ${sample.requests} writes`);
            await sleep(100);
          }
          return sample;
        },
      );
    },
  },
];
