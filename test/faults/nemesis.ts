import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_LIMITS } from "../../apis/tenancy/index.ts";
import type { Random } from "../support/random.ts";
import type { FaultyServer } from "./faulty-server.ts";
import { now, type Site } from "./site.ts";
import type { Watcher } from "./watcher.ts";

type Stage = { server: FaultyServer; site: Site; watchers: readonly Watcher[]; random: Random };

export async function kill(server: FaultyServer, { history }: Site): Promise<void> {
  const start = now();
  await server.kill();
  history.kills.push({ start, end: now() });
}

/** Fewer in a row than a worker tries, so that all of them must stay invisible. */
async function lose(effect: "lose answer" | "lose call", { site, random }: Stage): Promise<void> {
  const method = random.pick(["commit", "commit", "commit", "announce", "fetch", "list"]);
  const fault = await site.store.inject({ effect, method, times: 1 + random.below(3) });
  await sleep(150);
  await fault.lift();
}

export const FAULTS: Readonly<Record<string, (stage: Stage) => Promise<void>>> = {
  "kill -9": ({ server, site }) => kill(server, site),
  eviction: ({ site }) => site.store.abort(),
  "lost answer": (stage) => lose("lose answer", stage),
  "lost call": (stage) => lose("lose call", stage),

  async "late call"({ site, random }) {
    const fault = await site.store.inject({ effect: "hold", method: random.pick(["commit", "announce"]), times: 2 });
    await sleep(200);
    await fault.lift();
  },

  // Some watchers are away meanwhile, so that they come back before, at or after the boundary.
  async compaction({ site, watchers, random }) {
    const { collection, store } = site;
    const { promise, resolve } = Promise.withResolvers<void>();
    for (const one of watchers)
      if (one.site === site && !one.manner.isWitness && random.oneIn(2)) one.leaveFor(promise);
    await sleep(random.below(300));
    const { revision } = collection.log.at(-1 - random.below(3)) ?? {};
    if (revision && revision > (collection.compactions.at(-1)?.revision ?? 0)) {
      collection.compactions.push({ start: now(), revision });
      await store.compact(revision);
    }
    resolve();
  },

  async "stalled watchers"({ watchers, random }) {
    for (const watcher of watchers) if (!watcher.manner.isWitness && random.oneIn(2)) watcher.stall(random.below(6000));
  },

  async "full store"({ server, site: { api }, random }) {
    const limit = random.pick(["objects", "bytes"] as const);
    await server.setLimits(api, { [limit]: 1 });
    await sleep(200);
    await server.setLimits(api, { [limit]: DEFAULT_LIMITS[limit] });
  },
};
