import { DatabaseSync } from "node:sqlite";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Jobs } from "../../../durable-objects/jobs.ts";

const forever = () => new Promise(() => {});
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => void vi.useFakeTimers({ now: 1e12 }));
afterEach(() => void vi.useRealTimers());

/** A job table, with an alarm that behaves as the runtime's: one at a time, again after a crash, and never twice for one time. */
function store(run) {
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE TABLE jobs (kind, key, due, failures, PRIMARY KEY (kind, key)); CREATE TABLE log (revision, time)");
  let life = {};
  let jobs: Jobs;
  let timer: NodeJS.Timeout;
  let alarms = Promise.resolve();
  let rangAt: number;
  const ring = (isRetry) => {
    const ringing = jobs;
    rangAt = Date.now();
    alarms = alarms.then(() => ringing.drain(run, isRetry));
  };
  function start() {
    const own = life;
    const exec = (query, ...values) => {
      const rows = own === life ? db.prepare(query).all(...values) : [];
      return { toArray: () => rows };
    };
    const setAlarm = (at) => {
      if (own !== life) return;
      clearTimeout(timer);
      if (Math.max(at, Date.now()) !== rangAt) timer = setTimeout(ring, Math.max(at - Date.now(), 1));
    };
    jobs = new Jobs({ setAlarm, sync: () => (own === life ? sleep(1) : forever()) }, { exec }, Date.now);
  }
  start();
  return {
    rows: () => db.prepare("SELECT key FROM jobs").all(),
    queue(kind, key, dueAt?) {
      jobs.queue({ kind, key, dueAt }, Date.now());
      jobs.arm();
    },
    crash() {
      life = {};
      alarms = Promise.resolve();
      clearTimeout(timer);
      start();
      timer = setTimeout(ring, 2000, true);
      return forever();
    },
  };
}

test("jobs that wait hold up neither their own controller nor another, across any number of alarms", async () => {
  const done = [];
  const { queue, rows } = store(async (_kind, key) => {
    await sleep(key.startsWith("slow") ? 8000 : 1);
    done.push(key);
  });
  queue("garbage", "slow");
  for (let i = 0; i < 20; i++) queue("hooks", `slow${i}`);
  await vi.advanceTimersByTimeAsync(100);
  for (let i = 0; i < 100; i++) for (const kind of ["garbage", "quota"]) queue(kind, `${kind}${i}`);
  await vi.advanceTimersByTimeAsync(3000);
  expect(done).toHaveLength(200);
  await vi.advanceTimersByTimeAsync(40_000);
  expect([done.length, new Set(done).size, rows().length]).toEqual([221, 221, 0]);
});

test("a job that is queued in the millisecond in which an alarm ran is not forgotten", async () => {
  const done = [];
  const { queue } = store(async (_kind, key) => void done.push(key));
  for (const key of ["a", "b", "c"]) {
    queue("garbage", key);
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(1000);
  expect(done).toEqual(["a", "b", "c"]);
});

test("a job that is queued while it runs never runs twice at once, and runs once more", async () => {
  let [running, most, runs] = [0, 0, 0];
  const { queue } = store(async () => {
    most = Math.max(most, ++running);
    await sleep(20_000);
    running--;
    runs++;
  });
  for (let i = 0; i < 3; i++) {
    queue("garbage", "a");
    await vi.advanceTimersByTimeAsync(5000);
  }
  await vi.advanceTimersByTimeAsync(100_000);
  expect([most, runs]).toEqual([1, 2]);
});

test("a job that crashes its store lets the others run, and comes ever more rarely", async () => {
  const done = new Set();
  let crashes = 0;
  const { queue, crash, rows } = store(async (_kind, key) => {
    if (key === "killer") return ++crashes && crash();
    await sleep(1);
    done.add(key);
  });
  queue("garbage", "killer", 1);
  for (let i = 0; i < 10; i++) queue("garbage", `k${i}`);
  await vi.advanceTimersByTimeAsync(6000);
  expect(rows()).toEqual([{ key: "killer" }]);
  for (let minute = 0; minute < 60; minute++) {
    queue("garbage", "killer");
    await vi.advanceTimersByTimeAsync(60_000);
  }
  expect(done.size).toBe(10);
  expect(crashes).toBeGreaterThan(4);
  expect(crashes).toBeLessThan(12);
});

test("jobs do not wait for a clock that has stepped back", async () => {
  const done = [];
  const { queue } = store(async (_kind, key) => void done.push(key));
  queue("expiry", "before", Date.now() + 5000);
  vi.setSystemTime(Date.now() - 3_600_000);
  await vi.advanceTimersByTimeAsync(11_000);
  expect(done).toEqual(["before"]);
});
