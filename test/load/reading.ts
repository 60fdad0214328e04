// Loads that make the server hold bytes for clients.
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { inParallel } from "../../bench/http.ts";
import { atOnce, type Busy, CRDS, configMap, crd, fill, type Load } from "./load.ts";

const WATCH_LIST = "watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
const STALL_MS = 3000;

/** Reads until `bytes` have come. Returns whether they did. */
function receive(response: IncomingMessage, bytes: number): Promise<boolean> {
  let left = bytes;
  return new Promise((resolve) => {
    response.on("close", () => resolve(false));
    response.on("data", ({ length }) => {
      left -= length;
      if (left <= 0) resolve(true);
    });
  });
}

/** Opens watches, a few at a time as a handshake is costly, and closes them when they are disposed of. */
async function watches({ client }: Busy, path: string, count: number): Promise<IncomingMessage[] & Disposable> {
  const open: IncomingMessage[] = [];
  await inParallel(count, 16, async () => {
    const response = await client.stream(path);
    if (response) open.push(response);
  });
  return Object.assign(open, {
    [Symbol.dispose]() {
      for (const response of open) response.destroy();
    },
  });
}

const fanOut: Load = {
  name: "fan-out",
  async prepare(tenant, core) {
    const { client, scaled } = tenant;
    let round = 0;
    return async () => {
      const name = `c${round++}`;
      const path = `${core}/configmaps?watch=1&fieldSelector=metadata.name=${name}`;
      const open = await watches(tenant, path, scaled(1000));
      return async () => {
        using _ = open;
        const received = open.map((response) => receive(response, 500_000));
        await client.insist("POST", `${core}/configmaps`, configMap(name, 500_000));
        for (const isWhole of await Promise.all(received)) client.ledger.note(isWhole ? "events" : "watches cut");
        await client.send("DELETE", `${core}/configmaps/${name}`);
      };
    };
  },
};

function lists(name: string, readsEvery: number): Load {
  return {
    name,
    async prepare(tenant, core) {
      const { client, scaled } = tenant;
      const count = Math.max(80, scaled(200));
      await fill(tenant, core, count, 100_000);
      return async () => {
        const unread: IncomingMessage[] = [];
        await atOnce(scaled(400), async (i) => {
          const response = await client.stream(`${core}/configmaps`);
          if (!response) return;
          if ((i + 1) % readsEvery) unread.push(response);
          else if (await receive(response, count * 100_000)) client.ledger.note("lists read");
          else client.ledger.faults.push("a list that was being read was cut off");
        });
        // The server needs time to fill the buffers of each.
        if (unread.length) await sleep(STALL_MS + 20 * unread.length);
        for (const response of unread) response.destroy();
      };
    },
  };
}

const watchLists: Load = {
  name: "watch-lists",
  async prepare(tenant, core) {
    await fill(tenant, core, 80, 10_000);
    return async () => {
      using open = await watches(tenant, `${core}/configmaps?${WATCH_LIST}`, tenant.scaled(400));
      for (const isWhole of await Promise.all(open.map((response) => receive(response, 800_000))))
        tenant.client.ledger.note(isWhole ? "watch-lists read" : "watches cut");
      await sleep(STALL_MS);
    };
  },
};

const stalledWatches: Load = {
  name: "stalled-watches",
  async prepare(tenant, core) {
    await fill(tenant, core, 1, 0);
    let round = 0;
    return async () => {
      using _ = await watches(tenant, `${core}/configmaps?watch=1`, tenant.scaled(400));
      for (let i = 0; i < 10; i++)
        await tenant.client.send("PUT", `${core}/configmaps/c0`, configMap("c0", 900_000 + round++));
      await sleep(STALL_MS);
    };
  },
};

const largeGets: Load = {
  name: "large-gets",
  async prepare(tenant, core) {
    await fill(tenant, core, 1, 1_000_000);
    return () =>
      atOnce(tenant.scaled(400), async () => {
        const response = await tenant.client.stream(`${core}/configmaps/c0`);
        if (response) await receive(response, 1_000_000);
      });
  },
};

const openApi: Load = {
  name: "openapi",
  rounds: 2,
  async prepare({ client, scaled }) {
    const spec = { type: "object", properties: { size: { type: "integer" } } };
    await inParallel(scaled(500), 4, (i) => client.insist("POST", CRDS, crd(`kinds${i}`, spec)));
    return async () => {
      const response = await client.stream("/openapi/v2");
      if (response) await receive(response, Number.POSITIVE_INFINITY);
    };
  },
};

export const READING_LOADS: readonly Load[] = [
  fanOut,
  lists("lists", 1),
  lists("half-read-lists", 2),
  lists("unread-lists", Number.POSITIVE_INFINITY),
  watchLists,
  stalledWatches,
  largeGets,
  openApi,
];
