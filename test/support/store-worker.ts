// The real server, with one more path through which a test calls the `Store` interface of any tenant.

import worker from "../../worker/index.ts";
import { Shares } from "../../worker/platform/shares/index.ts";
import { storeCaller } from "../../worker/platform/stubs.ts";
import { createClusters } from "../../worker/storage/cluster.ts";
import { ConfigurationCache } from "../../worker/storage/configuration-cache.ts";
import { RecentWrites } from "../../worker/storage/recent-writes.ts";

export * from "../../worker/index.ts";

const shares = new Shares(Date.now, 100);
const caches = {
  configurations: new ConfigurationCache(shares, Date.now),
  recentWrites: new RecentWrites(),
  shares,
};

/** The methods whose results do not cross as JSON. */
const COLLECTED = {
  lookUp: (store, prefix, perPage) => Array.fromAsync(store.lookUp(prefix, perPage)),
  /** With `isFlaky`, the connection is dropped after every frame. */
  async watch(store, range, after, count, isFlaky) {
    const watch = store.watch(range, after);
    const events = [];
    try {
      while (events.length < count) {
        events.push(...(await watch.take()).flatMap((frame) => frame.events));
        if (!isFlaky) continue;
        watch.catchUp();
        await scheduler.wait(5);
      }
    } finally {
      watch.close();
    }
    return events;
  },
};

export default {
  async fetch(request: Request, env, context: ExecutionContext): Promise<Response> {
    if (!request.url.endsWith("/store")) return worker.fetch(request, env, context);
    const [id, name, method, ...args] = await request.json();
    try {
      const store = (await createClusters({ ...caches, callStore: storeCaller(env.STORE) }).open({ id })).store(name);
      return Response.json({ result: await (COLLECTED[method]?.(store, ...args) ?? store[method](...args)) });
    } catch (error) {
      return Response.json({ error: `${error.constructor.name} ${error.message}` });
    }
  },
};
