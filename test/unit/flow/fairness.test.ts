import { describe, expect, test } from "vitest";
import { MAX_SERIES, Tally } from "../../../machinery/tally.ts";
import type { Level } from "../../../worker/config/flow-plan.ts";
import { Gate } from "../../../worker/filters/flowcontrol/gate.ts";
import { type Claim, Pool } from "../../../worker/filters/flowcontrol/pool.ts";
import { Rate } from "../../../worker/filters/flowcontrol/rate.ts";

describe("a pool", () => {
  const claim = (flow: string, onDispatch?: () => void): Claim => ({ flow, weight: 1, expiresAt: 100, onDispatch });

  test("serves waiting flows in turn, however long one queue is", () => {
    const pool = new Pool((used) => used <= 1);
    const served = [claim("first")];
    pool.tryTake(served[0] as Claim, 0);
    for (const flow of "aaabbc") {
      const waiting = claim(flow, () => served.push(waiting));
      pool.enqueue(waiting);
    }
    for (const holder of served) pool.leave(holder);
    expect(served.map(({ flow }) => flow).join("")).toBe("firstabcaba");
    expect([pool.used, pool.waiting]).toEqual([0, 0]);
  });

  test("takes back what a vanished request held", () => {
    const pool = new Pool((used) => used <= 1);
    expect([0, 99, 100].map((now) => pool.tryTake(claim("a"), now))).toEqual([true, false, true]);
  });
});

test("a level borrows only what is idle and lendable, and the lender keeps its own seats", () => {
  const level = (name: string, seats: number, lendable: number, borrowable: number) =>
    ({ name, seats, lendable, borrowable }) as Level;
  const [lender, modest, greedy] = [level("lender", 10, 5, 0), level("modest", 2, 0, 1), level("greedy", 2, 0, 99)];
  const plan = { schemas: [], levels: new Map([lender, modest, greedy].map((one) => [one.name, one])) };
  const gate = new Gate();
  const fill = (one: Level) => {
    const pool = gate.seatsOf(one, plan);
    while (pool.tryTake({ flow: "", weight: 1, expiresAt: 1 }, 0));
    return pool.used;
  };
  expect([modest, greedy, lender].map(fill)).toEqual([3, 6, 10]);
});

describe("a rate of 100", () => {
  const [busy, quiet] = [0.4, 0.04].map((ratePart) => ({ name: String(ratePart), ratePart }));
  type Sender = [level: typeof busy, flow: string, everyMs: number];

  /** How many requests of each sender pass in ten seconds. */
  function admitted(rate: Rate, ...senders: Sender[]): number[] {
    const counts = senders.map(() => 0);
    for (let now = 1; now <= 10_000; now++) {
      for (const [i, [level, flow, everyMs]] of senders.entries())
        if (level && now % everyMs === 0 && rate.admits(100, level, flow, now)) counts[i] = (counts[i] ?? 0) + 1;
    }
    return counts;
  }

  test("passes all of the modest during a flood, and no more than its limit in all", () => {
    const [flood = 0, ...modest] = admitted(
      new Rate(),
      [busy, "flood", 1],
      [busy, "peer", 200],
      [quiet, "leader", 1000],
    );
    expect(modest).toEqual([50, 10]);
    expect(flood).toBeGreaterThan(900);
    expect(flood + 60).toBeLessThanOrEqual(1220);
  });

  test("leaves other isolates what they use, down to an even part", () => {
    const passed = [30, 500].map((requestsPerSecond) => {
      const rate = new Rate();
      rate.learn({ isolates: 1, requestsPerSecond }, 0);
      return Math.round((admitted(rate, [busy, "flood", 1])[0] ?? 0) / 11);
    });
    expect(passed).toEqual([70, 50]);
  });
});

test("a tally past its size counts new series together", () => {
  const tally = new Tally();
  for (let i = 0; i < MAX_SERIES + 50; i++) tally.observe(`request\nGET\n${i}`);
  expect(tally.series.slice(MAX_SERIES)).toEqual([["request\nother", [0, 50]]]);
});
