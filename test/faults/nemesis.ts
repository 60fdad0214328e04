import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_LIMITS } from "../../apis/tenancy/index.ts";
import type { Api } from "../support/api.ts";
import { CRDS } from "../support/objects.ts";
import type { Random } from "../support/random.ts";
import type { FaultyServer } from "./faulty-server.ts";
import { attempt, now, type Site } from "./site.ts";
import { moveWidgets, restore, rotateSecret } from "./upheavals.ts";
import type { Watcher } from "./watcher.ts";

/** `restless` is the tenant that is restored, and whose group moves. */
type Stage = { server: FaultyServer; site: Site; restless: Api; watchers: readonly Watcher[]; random: Random };

const MAX_MS_TO_CRASH = 400;

export async function kill(server: FaultyServer, { history }: Site): Promise<void> {
  const start = now();
  await server.kill();
  history.kills.push({ start, end: now() });
}

/** Fewer in a row than a worker tries, so that all of them must stay invisible. */
async function lose(effect: "lose answer" | "lose call" | "stray", { site, random }: Stage): Promise<void> {
  const method = random.pick(["commit", "commit", "commit", "announce", "fetch", "list"]);
  const fault = await site.store.inject({ effect, method, times: 1 + random.below(3) });
  await sleep(150);
  await fault.lift();
}

/** The first of each kind is left alone, since a crash can put the rest of it off by half a minute. */
function amidCrashes(upheave: (stage: Stage) => Promise<void>): (stage: Stage) => Promise<void> {
  let times = 0;
  return async (stage) => {
    const { server, site, random } = stage;
    const crashes = times++ > 0 && random.oneIn(3);
    await Promise.all([upheave(stage), crashes && sleep(random.below(MAX_MS_TO_CRASH)).then(() => kill(server, site))]);
  };
}

export const FAULTS: Readonly<Record<string, (stage: Stage) => Promise<void>>> = {
  "kill -9": ({ server, site }) => kill(server, site),
  eviction: ({ site }) => site.store.abort(),
  "lost answer": (stage) => lose("lose answer", stage),
  "lost call": (stage) => lose("lose call", stage),
  "stray call": (stage) => lose("stray", stage),

  restore: amidCrashes(({ server, restless, site, random }) => restore(server, restless, site.history, random)),
  "store move": amidCrashes(({ server, restless, site }) => moveWidgets(server, restless, site.history)),
  "secret rotation": amidCrashes(({ server, site }) => rotateSecret(server, site.history)),

  async overload({ server, site, restless }) {
    // Only a client's write names its user. Reads meet the fault only by sharing its call.
    const fault = { effect: "overload", method: "commit", mentions: '"user":"admin"', times: 3 } as const;
    const faults = [await site.store.inject(fault), await (await server.mainOf(restless)).inject(fault)];
    await sleep(150);
    for (const { lift } of faults) await lift();
  },

  async "new schema"({ site: { api, history }, random }) {
    const start = now();
    const description = String(random.below(1e9));
    const patch = [{ op: "add", path: "/spec/versions/0/schema/openAPIV3Schema/description", value: description }];
    await attempt(history, [200], api.patch(`${CRDS}/widgets.example.com`, "json", patch));
    history.redefinitions.push({ start, end: now() });
  },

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
      await store.compact(revision, { leavesVacant: true });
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
