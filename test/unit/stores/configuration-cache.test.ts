import { expect, test } from "vitest";
import { Shares } from "../../../worker/platform/shares/index.ts";
import { ConfigurationCache } from "../../../worker/storage/configuration-cache.ts";

const MIB = 2 ** 20;
const VIEW = JSON.stringify("x".repeat(MIB));

function cacheWithClock() {
  const clock = { now: 1e12 };
  const shares = new Shares(() => clock.now, 1);
  const cache = new ConfigurationCache(shares, () => clock.now);
  /** As a request does that began with `base`. */
  function grow(id, base = cache.get({ id })) {
    const since = base.revision;
    return cache.advance({ id }, base, { since, epoch: since + 1, digests: [[`a/roles//r${since}`, VIEW]] });
  }
  return { clock, shares, cache, grow, isCached: (id) => cache.get({ id }).revision > 0 };
}

test("tenants whose configurations grow side by side cannot hold more than the cache does", () => {
  const { shares, grow, isCached } = cacheWithClock();
  const held = new Map();
  for (let round = 0; round < 12; round++) {
    // A tenant that is out of the cache has its new requests wait.
    for (const id of ["a", "b", "c", "d"]) if (round === 0 || isCached(id)) held.set(id, grow(id, held.get(id)));
  }
  const bytes = [...held.values()].reduce((sum, one) => sum + one.bytes, 0);
  expect(bytes / MIB).toBeLessThan(13.5 + 4);
  expect(shares.configurationBytes).toBeGreaterThanOrEqual(bytes);
});

test("a configuration that nobody uses makes way for one that grows", () => {
  const { clock, grow, isCached } = cacheWithClock();
  for (let i = 0; i < 12; i++) grow("idle");
  clock.now += 2000;
  for (let i = 0; i < 12; i++) grow("busy");
  expect([isCached("idle"), isCached("busy")]).toEqual([false, true]);
});
