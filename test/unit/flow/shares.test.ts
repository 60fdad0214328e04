import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { tryLater } from "../../../machinery/status.ts";
import { Shares } from "../../../worker/platform/shares/index.ts";
import { Meter } from "../../../worker/platform/shares/meter.ts";
import { Pool } from "../../../worker/platform/shares/pool.ts";
import { Streams } from "../../../worker/platform/shares/streams.ts";
import { ResumingWatch } from "../../../worker/storage/resuming-watch.ts";
import { Random } from "../../support/random.ts";

const now = () => Date.now();
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => {
  vi.useFakeTimers({ now: 1e12 });
  vi.stubGlobal("scheduler", { wait: sleep });
});
afterEach(() => void vi.useRealTimers());

test("a pool is never overdrawn, and meets every claim, large or small", async () => {
  const [pool, random] = [new Pool(1000, now), new Random(1)];
  const rooms = Array.from({ length: 6 }, () => pool.roomOf(new Meter(now)));
  let [used, most, met] = [0, 0, 0];
  for (let i = 0; i < 600; i++) {
    const [bytes, ms] = [random.oneIn(10) ? 600 : 1 + random.below(100), random.below(20)];
    void random
      .pick(rooms)
      .hold(bytes)
      .then(async (lease) => {
        used += bytes;
        most = Math.max(most, used);
        await sleep(ms);
        used -= bytes;
        met++;
        lease[Symbol.dispose]();
      });
  }
  await vi.advanceTimersByTimeAsync(20_000);
  expect(met).toBe(600);
  expect(most).toBeLessThanOrEqual(1000);
});

test("a tenant alone leaves room for a newcomer, gets a 429 past it, and loses leases that were never given back", async () => {
  const pool = new Pool(900, now);
  const [greedy, newcomer] = [pool.roomOf(new Meter(now)), pool.roomOf(new Meter(now))];
  let held = 0;
  while (greedy.tryHold(10)) held += 10;
  expect(held).toBe(600);
  expect(newcomer.tryHold(300)).toBeDefined();
  const refused = greedy.hold(10).catch(({ code }) => code);
  await vi.advanceTimersByTimeAsync(100_000);
  expect(await refused).toBe(429);
  expect(greedy.tryHold(500)).toBeDefined();
});

test("a tenant that comes late goes before the rest of another's queue", async () => {
  const shares = new Shares(now, 1);
  const order = [];
  const step = (name) =>
    shares.of(name).step(() => {
      order.push(name);
      shares.of(name).charge(40_000);
    });
  for (let i = 0; i < 20; i++) void step("busy");
  await vi.advanceTimersByTimeAsync(5);
  const before = order.length;
  for (let i = 0; i < 3; i++) void step("late");
  await vi.advanceTimersByTimeAsync(100);
  expect(before).toBeLessThan(10);
  expect(order).toHaveLength(23);
  expect(order.lastIndexOf("late") - before).toBeLessThan(5);
});

test("turns go on when the runtime has ended the request that had one", async () => {
  const share = new Shares(now, 1).of("busy");
  share.charge(1_000_000);
  vi.stubGlobal("scheduler", { wait: () => new Promise(() => {}) });
  void share.turn();
  vi.stubGlobal("scheduler", { wait: sleep });
  const next = vi.fn();
  void share.step(next);
  await vi.advanceTimersByTimeAsync(1100);
  expect(next).toHaveBeenCalled();
});

test("past the bytes that clients may leave unread, the stream furthest behind of the largest tenant ends", async () => {
  const streams = new Streams(10, 100, now);
  const ended = [];
  for (const [name, bytes] of [
    ["a1", 20],
    ["a2", 35],
    ["b1", 40],
    ["b2", 10],
  ]) {
    const stream = streams.open(name[0], "answer");
    void stream.evicted.then(() => ended.push(name));
    stream.add(bytes);
  }
  await vi.advanceTimersByTimeAsync(0);
  expect(ended).toEqual(["a2"]);
});

test("the pools shrink while watches and configuration fill the isolate, and the largest claim is still met", () => {
  const shares = new Shares(now, 5000);
  const { objects } = shares.of("writer");
  function megabytes() {
    using held = new DisposableStack();
    let count = 0;
    while (held.use(objects.tryHold(2 ** 20))) count++;
    return count;
  }
  function requests() {
    using held = new DisposableStack();
    let count = 0;
    while (held.use(shares.of("writer").requests.tryHold(1))) count++;
    return count;
  }
  const alone = megabytes();
  expect(requests()).toBe(2000);
  const watches = Array.from({ length: 5000 }, () => shares.of("watcher").openStream("watch"));
  shares.configurationBytes = 12 * 2 ** 20;
  expect([alone, megabytes(), requests()]).toEqual([18, 5, 500]);
  {
    using largest = objects.tryHold(2 ** 30);
    expect([Boolean(largest), shares.of("other").objects.tryHold(2 ** 20)]).toEqual([true, undefined]);
  }
  for (const watch of watches) watch[Symbol.dispose]();
  shares.configurationBytes = 0;
  expect(megabytes()).toBe(alone);
});

test("a quiet tenant is served though the room for requests has shrunk below what busy ones hold", () => {
  const shares = new Shares(now, 5000);
  while (shares.of("busy").requests.tryHold(1));
  for (let i = 0; i < 5000; i++) shares.of("watcher").openStream("watch");
  shares.configurationBytes = 12 * 2 ** 20;
  const places = ["busy", "quiet"].map((name) => Boolean(shares.of(name).requests.tryHold(1)));
  expect(places).toEqual([false, true]);
});

test("a watch makes way for another tenant's, and a list does not", async () => {
  const streams = new Streams(2, 100, now);
  const ended = [];
  for (const name of ["a watch", "a watch", "a answer", "a answer", "b watch"]) {
    const [tenant, kind] = name.split(" ");
    void streams.open(tenant, kind).evicted.then(() => ended.push(name));
  }
  await vi.advanceTimersByTimeAsync(0);
  expect(ended).toEqual(["a watch"]);
});

test("a watch waits for a store that is away, and fails only on one that will not come back", async () => {
  const errors = [tryLater("away"), tryLater("away"), new Error("lost")];
  const configuration = { table: () => ({ get: () => ({ spec: { limits: { watches: 1 } } }) }) };
  const watch = new ResumingWatch({ configuration, call: () => Promise.reject(errors.shift()) }, "main", {}, 7);
  const takes = (async () => [await watch.take(), await watch.take(), await watch.take().catch(String)])();
  await vi.advanceTimersByTimeAsync(2000);
  expect([await takes, watch.cursor]).toEqual([[[], [], "Error: lost"], 7]);
});
