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

type Versioned = { metadata: { resourceVersion: string } };
type Watching = {
  count: number;
  transport: Transport;
  onEvents(count: number, watcher: number): void;
  queryOf?(index: number): string;
};

/** The path of a new collection, which is watched until the scenario ends. `queryOf` gives each watch its selector. */
async function watched({ user, cleanups }: Bench, { count, transport, onEvents, queryOf }: Watching): Promise<string> {
  const path = await configMaps(user);
  const { metadata } = await json<Versioned>(user, "GET", path);
  await inParallel(count, 16, async (i) => {
    const query = `?watch=true&resourceVersion=${metadata.resourceVersion}${queryOf?.(i) ?? ""}`;
    cleanups.push((await countEvents(user, path + query, transport, (events) => onEvents(events, i))).close);
  });
  return path;
}

/** An event's delay runs from the sending of its write. Each watcher gets the events in the order of their versions. */
function fanOut(transport: Transport, writers: number): Scenario {
  return {
    name: `Events to 1,000 ${transport} watchers, ${writers} ${writers === 1 ? "writer" : "writers"}`,
    unit: "/s",
    target: 1.5,
    isBoundByDelay: true,
    async prepare(bench) {
      const events = WATCHERS * WRITES;
      let run: ReturnType<typeof tally> | undefined;
      let written = 0;
      const arrivals = new Float64Array(events);
      const received = new Uint32Array(WATCHERS);
      const onEvents = (count: number, watcher: number): void => {
        const before = received[watcher] ?? 0;
        received[watcher] = before + count;
        arrivals.fill(performance.now(), watcher * WRITES + before, watcher * WRITES + before + count);
        run?.add(count);
      };
      const path = await watched(bench, { count: WATCHERS, transport, onEvents });
      return async () => {
        run = tally(events);
        received.fill(0);
        const writes: { version: number; sentAt: number }[] = [];
        const [began, before] = [performance.now(), cpuMs(bench.server.pids)];
        await inParallel(WRITES, writers, async () => {
          const sentAt = performance.now();
          const { metadata } = await json<Versioned>(bench.user, "POST", path, configMap(`c${written++}`));
          writes.push({ version: Number(metadata.resourceVersion), sentAt });
        });
        await run.reached;
        const [seconds, spent] = [(performance.now() - began) / 1000, cpuMs(bench.server.pids) - before];
        writes.sort((a, b) => a.version - b.version);
        const delays = Array.from(arrivals, (at, i) => at - (writes[i % WRITES]?.sentAt ?? Number.NaN));
        return { value: events / seconds, cpuMs: spent / events, p99Ms: percentile(delays, 0.99) };
      };
    },
  };
}

export const watchScenarios: Scenario[] = [
  {
    name: "From sending a write to its event",
    unit: "ms",
    target: 2,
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
    name: "Server CPU for one write of 500 KB to 1,000 HTTP watchers",
    unit: "ms",
    target: 1,
    async prepare(bench) {
      let run: ReturnType<typeof tally> | undefined;
      let written = 0;
      const path = await watched(bench, { count: WATCHERS, transport: "HTTP", onEvents: (count) => run?.add(count) });
      const data = { text: "x".repeat(500_000) };
      return async () => {
        run = tally(WATCHERS);
        const before = cpuMs(bench.server.pids);
        await text(bench.user, "POST", path, { ...configMap(`c${written++}`), data });
        await run.reached;
        return { value: cpuMs(bench.server.pids) - before };
      };
    },
  },
  {
    name: "Create under 5,000 watchers of which 5 match, 32 connections",
    unit: "/s",
    target: 2,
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
