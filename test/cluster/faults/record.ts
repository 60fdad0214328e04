import { setTimeout as sleep } from "node:timers/promises";
import { bindRole, operate, probeRights, readOrWrite, toggleRights, trespass } from "../../faults/clients.ts";
import { until } from "../../faults/faulty-server.ts";
import { type History, newCollection, newHistory } from "../../faults/history.ts";
import { KINDS, Receipts } from "../../faults/receipts.ts";
import { type Site, versionOf } from "../../faults/site.ts";
import { Watcher } from "../../faults/watcher.ts";
import type { Api } from "../../support/api.ts";
import { configMaps, leases, NAMESPACES, named } from "../../support/objects.ts";
import type { Random } from "../../support/random.ts";
import { ExportWatcher, shareConfigMaps } from "./export.ts";
import { FAULTS, type Member } from "./nemesis.ts";

export type Plan = { readonly operations: number; readonly faults: number; readonly leaseMs: number };

/** One collection, as each instance serves it. */
type Sites = readonly Site[];

const NAMESPACE = "faults";
const CLIENTS = 16;
const AUDIT_EVERY_MS = 2000;

/** Through any of these faults, a refusal must tell the client to come back, unless its write may have been stored. */
function expectingRetryAfter(api: Api, { surprises }: History): Api {
  const send = api.send.bind(api);
  api.send = async (...request) => {
    const answer = await send(...request);
    const isUncertain = /may or may not|the write is stored/.test(answer.body.message);
    if (answer.status === 503 && !answer.headers.has("retry-after") && !isUncertain)
      surprises.push(`a 503 without Retry-After: ${answer.body.message}`);
    return answer;
  };
  return api;
}

function sitesOf(members: readonly Member[], history: History, api: Api, store: string, path: string): Sites {
  const collection = newCollection(api.name, store, store === "leases");
  history.collections.push(collection);
  return members.map(({ instance }) => ({
    api: expectingRetryAfter(instance.reach(api), history),
    path,
    collection,
    history,
  }));
}

async function addTenant(members: readonly Member[], history: History, at: number): Promise<Sites[]> {
  const api = await members[at].instance.newTenant(`tenant-${at}`);
  await api.create(NAMESPACES, named(NAMESPACE));
  await bindRole(api);
  return [
    sitesOf(members, history, api, "main", configMaps(NAMESPACE)),
    sitesOf(members, history, api, "leases", leases(NAMESPACE)),
  ];
}

/** One on each instance, each of another manner. Their sessions are kept apart until the end. */
async function watchersOf(sites: Sites, random: Random): Promise<Watcher[]> {
  const after = Number((await sites[0].api.get(sites[0].path)).body.metadata.resourceVersion);
  const witness = random.below(sites.length);
  return sites.map((site, at) => {
    const turn = (at - witness + sites.length) % sites.length;
    const manner = { isWitness: turn === 0, isSocket: turn === 1, isSelective: turn === 2 };
    return new Watcher({ ...site, collection: { ...site.collection, sessions: [] } }, manner, after, random.fork());
  });
}

/** A watch that has begun may be cut only by the end of the instance that serves it. */
function gatherSessions(members: readonly Member[], all: readonly Sites[], watchers: readonly Watcher[][]): void {
  for (const [of, [{ collection, history }]] of all.entries()) {
    for (const [at, { site }] of watchers[of].entries()) {
      collection.sessions.push(...site.collection.sessions);
      for (const { ending, events, end } of site.collection.sessions)
        if (ending === "cut" && events.length > 0 && !members[at].wasOutAt(end))
          history.surprises.push(`a watch on the surviving instance ${at} was cut at ${Math.round(end)}`);
    }
    history.kills.push(...members.flatMap(({ outages }) => outages));
  }
}

/** Every watcher must get as far as one last write. */
async function catchUp(all: readonly Sites[], watchers: readonly Watcher[][], random: Random): Promise<void> {
  for (const [of, [site]] of all.entries()) {
    let last = await operate(site, random, "create", "last");
    while (!last.result?.isPicked) last = await operate(site, random, "patch", "last");
    await until(() => watchers[of].every(({ cursor }) => cursor >= Number(last.result?.revision))).catch(() =>
      site.history.surprises.push("a watcher never caught up"),
    );
  }
}

/** With its disk. What the bucket then gives back must be all that was acknowledged. */
async function loseEveryMachine(members: readonly Member[], all: readonly Sites[]): Promise<void> {
  await Promise.all(members.map((member) => member.restart("SIGKILL", () => member.instance.eraseDisk())));
  for (const [{ api, path, collection }] of all) {
    const { body } = await api.until(path, ({ status }) => status === 200);
    collection.survivors.push(...body.items.map(versionOf));
  }
}

/** Runs clients of three tenants through all instances, with the faults spread evenly among their operations. */
export async function record(members: readonly Member[], plan: Plan, random: Random): Promise<History> {
  const history = newHistory([]);
  const tenants = await Promise.all(members.map((_, at) => addTenant(members, history, at)));
  const [ours, theirs] = tenants;
  const all = tenants.flat();
  const [provider, ...consumers] = tenants.map(([main]) => main);
  await shareConfigMaps(
    provider[0].api,
    consumers.map(([{ api }]) => api),
  );
  const shared = consumers.map(([{ collection }]) => collection);
  const exportWatchers = provider.map(({ api }) => new ExportWatcher(api, NAMESPACE));
  await Promise.all(exportWatchers.map((watcher) => watcher.begin()));
  const watchers = await Promise.all(all.map((sites) => watchersOf(sites, random.fork())));
  const watching = [...watchers.flat(), ...exportWatchers].map((watcher) => watcher.run());

  const audited = await members[0].instance.newTenant("audited");
  const receipts = members.map(({ instance }) => new Receipts(instance.reach(audited), history));

  const done = (): number => history.collections.reduce((sum, { operations }) => sum + operations.length, 0);
  let faults = 0;
  async function keep(act: (random: Random) => Promise<unknown>): Promise<void> {
    for (const own = random.fork(); done() < plan.operations || faults < plan.faults; ) await act(own);
  }
  async function disturb(own: Random): Promise<void> {
    if (faults === plan.faults || done() < ((faults + 0.5) * plan.operations) / plan.faults) return sleep(10);
    const kinds = Object.entries(FAULTS);
    // Each kind comes once before any comes again.
    const [name, strike] = kinds[faults] ?? own.pick(kinds);
    const pause = (): Promise<void> =>
      sleep(plan.leaseMs * (faults < kinds.length ? 1.2 : own.pick([0.2, 0.6, 1, 1.2, 1.5])));
    console.error(`${done()} operations, then ${name}`);
    await strike({ victim: own.pick(members), members, pause, random: own });
    await Promise.all(members.map((member) => member.untilReady()));
    faults++;
  }
  const anyOf = (some: readonly Sites[], own: Random): Site => own.pick(own.pick(some));
  await Promise.all([
    // Each client keeps to one tenant, so that the tenants which a fault spares go on.
    ...Array.from({ length: CLIENTS }, (_, at) =>
      keep((own) => readOrWrite(anyOf(tenants[at % tenants.length], own), own)),
    ),
    keep(async (own) => {
      await toggleRights(own.pick(ours[0]), own);
      for (const site of ours.flat()) await probeRights(site, own);
    }),
    keep((own) => trespass(anyOf(ours, own), theirs[0][0].api, own).then(() => sleep(100))),
    ...receipts.map((one) => keep((own) => one.cycle(own.pick([KINDS.configMaps, KINDS.secrets]), own))),
    ...receipts.map((one) => keep((own) => sleep(AUDIT_EVERY_MS).then(() => one.audit(own)))),
    keep(disturb),
  ]);
  for (const one of receipts) await one.audit(random);
  await catchUp(all, watchers, random);
  await until(() => exportWatchers.every((watcher) => shared.every((one) => watcher.hasSeenEndOf(one)))).catch(() =>
    history.surprises.push("a watcher of the export never caught up"),
  );
  for (const watcher of [...watchers.flat(), ...exportWatchers]) watcher.stop();
  await Promise.all(watching);
  await loseEveryMachine(members, all);
  for (const watcher of exportWatchers) history.surprises.push(...(await Array.fromAsync(watcher.faults(shared))));
  gatherSessions(members, all, watchers);
  return history;
}
