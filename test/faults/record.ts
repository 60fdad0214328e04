import { setTimeout as sleep } from "node:timers/promises";
import type { HttpsServer } from "../support/https.ts";
import { configMaps, defineWidgets, leases, NAMESPACES, named, WIDGETS, widget } from "../support/objects.ts";
import type { Random } from "../support/random.ts";
import { guardWidgets, limitConfigMaps, startWebhook } from "./admission.ts";
import { bindRole, NAMES, operate, probeRights, readOrWrite, toggleRights, trespass } from "./clients.ts";
import { type FaultyServer, until } from "./faulty-server.ts";
import { type History, newCollection, newHistory } from "./history.ts";
import { FAULTS, kill } from "./nemesis.ts";
import { KINDS, Receipts } from "./receipts.ts";
import { type Site, versionOf } from "./site.ts";
import { type Manner, Watcher } from "./watcher.ts";

export type Plan = { readonly operations: number; readonly faults: number };

const NAMESPACE = "faults";
const CLIENTS = 16;
/** About half of the names are in use at any time. */
const QUOTA = 16;
const AUDIT_EVERY_MS = 700;
const MANNERS: readonly Manner[] = [
  { isWitness: true, isSocket: false, isSelective: false },
  { isWitness: false, isSocket: false, isSelective: true },
  { isWitness: false, isSocket: true, isSelective: false },
  { isWitness: false, isSocket: true, isSelective: true },
];
/** Longer than the test worker's heartbeat. */
const IDLE_MS = 2500;
const IDLE_PERIODS = 4;

/** ConfigMaps under a quota, which share `main` with the configuration; Leases; and a custom kind behind a webhook. */
async function addTenant(server: FaultyServer, history: History, webhook: HttpsServer): Promise<Site[]> {
  const { api, store } = await server.newTenant({ ownStores: ["example.com"] });
  await api.create(NAMESPACES, named(NAMESPACE));
  await bindRole(api);
  await defineWidgets(api);
  await guardWidgets(api, webhook);
  await limitConfigMaps(api, NAMESPACE, QUOTA);
  const kinds = [
    { name: "main", path: configMaps(NAMESPACE), quota: QUOTA },
    { name: "leases", path: leases(NAMESPACE) },
    { name: "group:example.com", path: WIDGETS, type: widget("") },
  ];
  return kinds.map(({ name, path, type, quota }) => {
    const collection = { ...newCollection(api.name, name, name !== "main"), quota };
    history.collections.push(collection);
    return { api, path, type, store: store(name), collection, history };
  });
}

async function addRestless(server: FaultyServer, history: History): Promise<Receipts> {
  const { api } = await server.newTenant();
  await defineWidgets(api);
  // A resource's first use writes its default objects, which the header of a snapshot has to know of.
  for (const { path } of Object.values(KINDS)) await api.get(path);
  return new Receipts(api, history);
}

async function watchersOf(site: Site, random: Random): Promise<Watcher[]> {
  const { resourceVersion } = (await site.api.get(site.path)).body.metadata;
  return MANNERS.map((manner) => new Watcher(site, manner, Number(resourceVersion), random.fork()));
}

/** Every watcher must get as far as one last write. Then the stores must rest, and keep all through one more kill. */
async function windUp(server: FaultyServer, sites: Site[], watchers: Watcher[], random: Random): Promise<void> {
  const [{ history }] = sites as [Site];
  for (const site of sites) {
    let last = await operate(site, random, "create", "last");
    while (!last.result?.isPicked) {
      // The quota or the webhook may have refused it.
      if (last.outcome === "full") await operate(site, random, "delete", `o${random.below(NAMES)}`);
      last = await operate(site, random, last.outcome === "absent" ? "create" : "patch", "last");
    }
    const hasArrived = (one: Watcher): boolean => one.site !== site || one.cursor >= Number(last.result?.revision);
    await until(() => watchers.every(hasArrived)).catch(() => history.surprises.push("a watcher never caught up"));
  }
  const calls = async (): Promise<number> =>
    (await Promise.all(sites.map(({ store }) => store.activity()))).reduce((sum, one) => sum + one.calls, 0);
  // A rotation visits every tenant, and a crash puts that off.
  await server.root.until("/server/trust", ({ body }) => (body.rollout?.phase ?? "Complete") === "Complete");
  // A watcher that expired may have jumped to the end, and be connecting still.
  await sleep(IDLE_MS / 5);
  // A job that a late write has queued may fall into one period. Polling would fall into all.
  for (let period = 1; period === 1 || (history.idleCalls && period <= IDLE_PERIODS); period++) {
    const before = await calls();
    await sleep(IDLE_MS);
    history.idleCalls = (await calls()) - before;
  }
  if (history.idleCalls) console.error(await Promise.all(sites.map(({ store }) => store.activity())));

  for (const watcher of watchers) watcher.stop();
  await kill(server, sites[0] as Site);
  for (const { api, path, collection } of sites)
    collection.survivors.push(...(await api.get(path)).body.items.map(versionOf));
}

/** Runs clients of three tenants, with the faults spread evenly among their operations. */
export async function record(server: FaultyServer, plan: Plan, random: Random): Promise<History> {
  const history = newHistory([]);
  using webhook = await startWebhook(history);
  const [ours, theirs] = [await addTenant(server, history, webhook), await addTenant(server, history, webhook)] as [
    [Site],
    [Site],
  ];
  const receipts = await addRestless(server, history);
  const sites = [...ours, ...theirs];
  const watchers = (await Promise.all(sites.map((site) => watchersOf(site, random.fork())))).flat();
  const watching = watchers.map((watcher) => watcher.run());

  const done = (): number => history.collections.reduce((sum, { operations }) => sum + operations.length, 0);
  let faults = 0;
  async function keep(act: (random: Random) => Promise<unknown>): Promise<void> {
    for (const own = random.fork(); done() < plan.operations || faults < plan.faults; ) await act(own);
  }
  async function disturb(own: Random): Promise<void> {
    if (faults === plan.faults || done() < (faults * plan.operations) / plan.faults) return sleep(10);
    const kinds = Object.values(FAULTS);
    // Each kind comes at least once.
    await (kinds[faults] ?? own.pick(kinds))({
      server,
      site: own.pick(sites),
      restless: receipts.api,
      watchers,
      random: own,
    });
    if (++faults % 20 === 0) console.error(`${faults} faults, ${done()} operations`);
  }
  await Promise.all([
    ...Array.from({ length: CLIENTS }, () => keep((own) => readOrWrite(own.pick(sites), own))),
    keep(async (own) => {
      await toggleRights(ours[0], own);
      for (const site of ours.toReversed()) await probeRights(site, own);
    }),
    keep((own) => probeRights(own.pick(ours), own)),
    keep((own) => trespass(own.pick(ours), theirs[0].api, own).then(() => sleep(100))),
    ...Object.values(KINDS).map((kind) => keep((own) => receipts.cycle(kind, own))),
    keep((own) => sleep(AUDIT_EVERY_MS).then(() => receipts.audit(own))),
    keep(disturb),
  ]);
  await windUp(server, sites, watchers, random);
  await receipts.audit(random);
  await Promise.all(watching);
  return history;
}
