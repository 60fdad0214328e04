import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Shares } from "../../../worker/platform/shares/index.ts";
import { ConfigurationCache } from "../../../worker/storage/configuration-cache.ts";
import { holdingConfigurations, stillHolding } from "../../../worker/storage/configuration-scope.ts";

const MIB = 2 ** 20;
const ROLES = { group: "a", plural: "roles" };
const VIEW = JSON.stringify("x".repeat(MIB));

let shares: Shares;
let cache: ConfigurationCache;
let loads: string[];
beforeEach(() => {
  vi.useFakeTimers();
  shares = new Shares(() => Date.now(), 1);
  cache = new ConfigurationCache(shares, () => Date.now());
  loads = [];
});
afterEach(() => vi.useRealTimers());

const settle = (milliseconds = 0) => vi.advanceTimersByTimeAsync(milliseconds);
const views = (count: number) => Array.from({ length: count }, (_, i) => [`a/roles//r${i}`, VIEW]);

async function open(id: string, megabytes: number) {
  const hold = cache.hold({ id });
  await hold.catchUp();
  const load = async (base) => {
    loads.push(id);
    return base.with({ since: 0, epoch: 1, digests: views(megabytes) });
  };
  if (!hold.whole.revision) await hold.loadLarge(megabytes * MIB, 1, load);
  return hold;
}

/** A request that goes on until it is ended. */
function request(id: string, megabytes: number, also?: () => Promise<unknown>) {
  const { promise, resolve } = Promise.withResolvers<void>();
  const state = {
    hold: undefined,
    error: undefined,
    end: () =>
      settle()
        .then(resolve)
        .then(() => settle()),
  };
  holdingConfigurations(async () => {
    const hold = await open(id, megabytes);
    await also?.();
    state.hold = hold;
    await promise;
  }).catch((error) => (state.error = error));
  return state;
}

function replaceView({ hold }): void {
  const since = hold.configuration.revision;
  hold.advance({ since, epoch: since + 1, digests: views(1) });
}

test("tenants that do not fit together take turns, the smaller first, and each loads once for all its requests", async () => {
  const first = request("a", 10);
  await settle();
  const [b1, b2, c] = [request("b", 10), request("b", 10), request("c", 5)];
  await settle();
  const again = request("a", 10);
  await settle();
  expect([b1, b2, c, again].map(({ hold }) => hold)).toEqual([undefined, undefined, undefined, undefined]);
  for (const one of [first, c, b1, b2, again]) {
    expect(one.hold).toBeDefined();
    expect(shares.configurationBytes).toBeLessThan(13.5 * MIB);
    await one.end();
  }
  expect(loads).toEqual(["a", "c", "b", "a"]);
});

test("a tenant whose room is not needed is not held back", async () => {
  for (const [id, megabytes] of Object.entries({ modest: 1, a: 10, b: 10 })) request(id, megabytes) && (await settle());
  const next = request("modest", 1);
  await settle();
  expect([Boolean(next.hold), loads]).toEqual([true, ["modest", "a"]]);
});

test("the views that open requests keep of earlier revisions count, until those end", async () => {
  const requests = [];
  for (let i = 0; i < 30; i++) {
    requests.push(request("a", 1));
    await settle();
    if (requests[i].hold) replaceView(requests[i]);
  }
  expect(requests.filter(({ hold }) => hold).length).toBe(14);
  for (const one of requests) await one.end();
  expect(requests.every(({ hold }) => hold)).toBe(true);
  expect(Math.round(shares.configurationBytes / MIB)).toBe(1);
});

test("a slow request counts for the revision that it keeps, and not for all that came and went since", async () => {
  request("a", 1);
  for (let i = 0; i < 30; i++) {
    const writer = request("a", 1);
    await settle();
    replaceView(writer);
    await writer.end();
  }
  expect(Math.round(shares.configurationBytes / MIB)).toBe(2);
});

test("a tenant that is making way still answers reads, until its earlier requests have ended", async () => {
  const read = () => holdingConfigurations(() => cache.hold({ id: "a" }).whole.revision > 0, true);
  const earlier = request("a", 10);
  await settle();
  const other = request("b", 10);
  await settle(10);
  expect(await read()).toBe(true);
  const slow = Promise.withResolvers<void>();
  void holdingConfigurations(() => open("a", 10).then(() => slow.promise), true);
  await earlier.end();
  expect([await read(), other.hold]).toEqual([false, undefined]);
  slow.resolve();
  await settle();
  expect(other.hold).toBeDefined();
});

test("requests that each hold one tenant and need another do not wait for each other", async () => {
  const later = (id: string) => () => new Promise((go) => setTimeout(go, 10)).then(() => open(id, 3));
  const [a, b] = [request("a", 6, later("p")), request("b", 6, later("q"))];
  await settle(20);
  expect(a.hold).toBeDefined();
  await a.end();
  expect(b.hold).toBeDefined();
});

test("a request that has ended keeps no views, unless its work goes on", async () => {
  const work = Promise.withResolvers<void>();
  const one = request("a", 1, async () => void stillHolding(work.promise));
  await one.end();
  expect(one.hold.configuration.table(ROLES).has("a/roles//r0")).toBe(true);
  work.resolve();
  await settle();
  expect(() => one.hold.configuration.table(ROLES)).toThrow("has let go of the roles");
});

test("a request that needs two tenants which do not fit together does not wait for itself", async () => {
  const both = request("consumer", 10, () => open("provider", 10).then(() => open("consumer", 10)));
  await settle();
  expect([Boolean(both.hold), loads]).toEqual([true, ["consumer", "provider"]]);
});

test("those that wait are limited in number and in time, and a request that never ends gives way at last", async () => {
  request("a", 10);
  await settle();
  const waiting = Array.from({ length: 2100 }, () => request("b", 10));
  await settle();
  const refused = () => waiting.filter(({ error }) => error?.code === 429).length;
  expect(refused()).toBeGreaterThanOrEqual(100);
  expect(refused()).toBeLessThan(2100);
  await settle(90_000);
  expect(refused()).toBe(2100);
  const late = request("b", 10);
  await settle();
  expect(late.hold).toBeDefined();
});
