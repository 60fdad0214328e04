import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WorkQueue } from "../../../client/index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a key waits once, in order of arrival", async () => {
  const queue = new WorkQueue();
  for (const key of "abab") queue.add(key);
  expect([await queue.take(), await queue.take(), queue.size]).toEqual(["a", "b", 0]);
});

test("a key added while it is worked on comes back only when that is done", async () => {
  const queue = new WorkQueue();
  queue.add("a");
  await queue.take();
  queue.add("a");
  expect(queue.size).toBe(0);
  queue.done("a");
  expect(await queue.take()).toBe("a");
});

test("the earlier of two delays holds, and a delay may outlast a timer", () => {
  const queue = new WorkQueue();
  for (const delay of [500, 100, 900]) queue.addAfter("soon", delay);
  queue.addAfter("late", 2 ** 32);
  vi.advanceTimersByTime(100);
  expect([queue.size, vi.getTimerCount()]).toEqual([1, 1]);
  vi.advanceTimersByTime(2 ** 32 - 101);
  expect(queue.size).toBe(1);
  vi.advanceTimersByTime(1);
  expect(queue.size).toBe(2);
});

test("retries slow down to a limit, until the key is forgotten", () => {
  vi.spyOn(Math, "random").mockReturnValue(1);
  const queue = new WorkQueue({ initialMs: 100, mostMs: 300 });
  const delays = [];
  for (let round = 0; round < 4; round++) {
    if (round === 3) queue.forget("a");
    const before = Date.now();
    queue.retry("a");
    vi.runAllTimers();
    delays.push(Date.now() - before);
  }
  expect(delays).toEqual([100, 200, 300, 100]);
});

test("closing releases workers and timers", async () => {
  const queue = new WorkQueue();
  queue.addAfter("a", 1000);
  const taking = queue.take();
  queue.close();
  expect([await taking, vi.getTimerCount()]).toEqual([undefined, 0]);
});
