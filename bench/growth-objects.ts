// Many objects, large objects, and many events.
import { setTimeout as sleep } from "node:timers/promises";
import { CONFIG_MAPS, cpuPer, type Dimension, everyday, newName, peakHeapMiB, WIDTH } from "./growth-measures.ts";
import { type InspectedServer, newTenant } from "./growth-server.ts";
import { type Endpoint, inParallel, json, open, text } from "./http.ts";
import { configMap, MERGE_PATCH } from "./objects.ts";
import { residentMiB } from "./processes.ts";
import { ordinaryUser } from "./servers.ts";
import { countEvents, tally, type Watch } from "./watching.ts";

const WATCH_LIST = "?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
const WATCHERS = 100;
const STALL_MS = 3000;

/** Reads to the end and keeps nothing. */
async function readList(user: Endpoint, leastBytes: number): Promise<void> {
  let bytes = 0;
  for await (const chunk of await open(user, "GET", CONFIG_MAPS)) bytes += chunk.length;
  if (bytes < leastBytes) throw new Error(`a list had ${bytes} bytes, not ${leastBytes} or more`);
}

async function readWatchList(user: Endpoint, objects: number): Promise<void> {
  const { add, reached } = tally(objects);
  const watch = await countEvents(user, CONFIG_MAPS + WATCH_LIST, "HTTP", add);
  await reached.finally(watch.close);
}

/** The runtime buffers outside the heap, so this goes by the whole process. */
async function growthWhileStalled({ pid }: InspectedServer, user: Endpoint): Promise<number> {
  const before = residentMiB([pid]);
  const list = await open(user, "GET", CONFIG_MAPS);
  const watches: Watch[] = [];
  for (const transport of ["HTTP", "WebSocket"] as const) {
    watches.push(await countEvents(user, CONFIG_MAPS + WATCH_LIST, transport, () => {}));
    watches.at(-1)?.pause();
  }
  await sleep(STALL_MS);
  const growth = residentMiB([pid]) - before;
  list.destroy();
  for (const watch of watches) watch.close();
  return Math.max(0, growth);
}

export const manyObjects: Dimension = {
  name: "ConfigMaps of 1 KB",
  usual: 10_000,
  async prepare(server) {
    const user = await ordinaryUser(await newTenant(server, "objects"));
    const page = `${CONFIG_MAPS}?limit=500`;
    return async (from, to) => {
      await inParallel(to - from, WIDTH, () => text(user, "POST", CONFIG_MAPS, configMap(newName())));
      const { metadata } = await json<{ metadata: { continue: string } }>(user, "GET", page);
      return {
        ...(await everyday(server, user)),
        "first page of 500, CPU ms": await cpuPer(server, 100, () => text(user, "GET", page)),
        "next page, 1,000 writes later, CPU ms": await cpuPer(server, 100, () =>
          text(user, "GET", `${page}&continue=${metadata.continue}`),
        ),
        "whole list, peak heap MiB": await peakHeapMiB(server, () => readList(user, to * 1000)),
        "watch-list, peak heap MiB": await peakHeapMiB(server, () => readWatchList(user, to)),
        "a list and two watch-lists that nobody reads, MiB more in the process": await growthWhileStalled(server, user),
      };
    };
  },
};

export const largeObjects: Dimension = {
  name: "KB in a ConfigMap",
  usual: 100,
  async prepare(server) {
    return async (_from, kilobytes) => {
      const user = await ordinaryUser(await newTenant(server, `large-${kilobytes}`));
      const count = 150;
      const data = { text: "x".repeat(kilobytes * 1000) };
      const per100KB = async (task: (i: number) => Promise<unknown>): Promise<number> =>
        ((await cpuPer(server, count, task)) * 100) / kilobytes;
      return {
        "create, CPU ms for 100 KB": await per100KB((i) =>
          text(user, "POST", CONFIG_MAPS, { metadata: { name: `c${i}` }, data }),
        ),
        "get, CPU ms for 100 KB": await per100KB((i) => text(user, "GET", `${CONFIG_MAPS}/c${i}`)),
        "list of 150, peak heap MiB": await peakHeapMiB(server, () => readList(user, count * data.text.length)),
      };
    };
  },
};

export const passingEvents: Dimension = {
  name: `events sent to ${WATCHERS} watchers`,
  usual: 100_000,
  async prepare(server) {
    const user = await ordinaryUser(await newTenant(server, "watched"));
    await inParallel(WIDTH, WIDTH, (i) => text(user, "POST", CONFIG_MAPS, configMap(`c${i}`)));
    const { metadata } = await json<{ metadata: { resourceVersion: string } }>(user, "GET", CONFIG_MAPS);
    const path = `${CONFIG_MAPS}?watch=1&resourceVersion=${metadata.resourceVersion}`;
    let onEvents = (_count: number): void => {};
    await inParallel(WATCHERS, WIDTH, (i) =>
      countEvents(user, path, i % 10 ? "HTTP" : "WebSocket", (count) => onEvents(count)),
    );
    return async (from, to) => {
      const { add, reached } = tally(to - from);
      onEvents = add;
      await inParallel((to - from) / WATCHERS, WIDTH, (i) =>
        text(user, "PATCH", `${CONFIG_MAPS}/c${i % WIDTH}`, { data: { n: newName() } }, MERGE_PATCH),
      );
      await reached;
      return { "heap MiB": await server.heapMiB(), "process MiB": residentMiB([server.pid]) };
    };
  },
};
