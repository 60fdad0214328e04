// One tenant's usage over time. Stores tell what they have counted, and all else is worked out here.

import type { Reading } from "../../machinery/store/reports.ts";
import { type Counters, countersOf, dateOf } from "../../machinery/usage.ts";

/** The totals at one time. What is stored goes on costing until the next mark, so an idle tenant needs none. */
export type Mark = Counters & { readonly time: number; readonly bytes: number };

/** A reading, with the id of the set of stores that it comes from. A restore replaces that set. */
export type Sourced = Reading & { readonly source: string };

export type Account = {
  readonly name: string;
  readonly deletedAt?: number;
  /** The last from each store, by the store's name. */
  readonly readings: Readonly<Record<string, Sourced>>;
  /** The last of each day of one month, after the last from before that month. */
  readonly marks: readonly Mark[];
};

const HOUR_MS = 3_600_000;
const NOTHING: Mark = { ...countersOf(() => 0), time: 0, bytes: 0 };

export function monthOf(time: number): string {
  return dateOf(time).slice(0, 7);
}

/** The months from that of one time to that of another. */
export function monthsBetween(from: number, to: number): string[] {
  const months: string[] = [];
  for (const day = new Date(monthOf(from)); day.getTime() <= to; day.setUTCMonth(day.getUTCMonth() + 1))
    months.push(monthOf(day.getTime()));
  return months;
}

export function lastMark({ marks }: Account): Mark {
  return marks.at(-1) ?? NOTHING;
}

export function storedBy({ readings, deletedAt }: Account, figure: "bytes" | "objects"): number {
  return deletedAt ? 0 : Object.values(readings).reduce((sum, reading) => sum + reading[figure], 0);
}

function carried(mark: Mark, time: number): Mark {
  return { ...mark, time, byteHours: mark.byteHours + (mark.bytes * (time - mark.time)) / HOUR_MS };
}

/** The totals just before a time, in whole numbers, so that the days of a period add up to it. */
export function totalsBefore(marks: readonly Mark[], time: number): Counters {
  const totals = carried(marks.findLast((mark) => mark.time < time) ?? NOTHING, time);
  return countersOf((counter) => Math.floor(totals[counter]));
}

function withMark(account: Account, growth: (counter: keyof Counters) => number, now: number): Account {
  const last = lastMark(account);
  // Another isolate's clock may be ahead.
  const time = Math.max(now, last.time);
  const totals = carried(last, time);
  const mark = {
    ...countersOf((counter) => totals[counter] + growth(counter)),
    time,
    bytes: storedBy(account, "bytes"),
  };
  const kept = monthOf(last.time) === monthOf(time) ? account.marks : account.marks.slice(-1);
  return { ...account, marks: [...kept.filter((one) => dateOf(one.time) !== dateOf(time)), mark] };
}

/** A reading that comes twice or late changes nothing. */
export function withReading(account: Account, store: string, reading: Sourced, now: number): Account {
  const earlier = account.readings[store];
  if (earlier && earlier.time > reading.time) return account;
  const growth = (counter: keyof Counters): number =>
    counter === "byteHours" ? 0 : Math.max(reading[counter] - (earlier?.[counter] ?? 0), 0);
  return withMark({ ...account, readings: { ...account.readings, [store]: reading } }, growth, now);
}

export function closed(account: Account, now: number): Account {
  return account.deletedAt ? account : withMark({ ...account, deletedAt: now }, () => 0, now);
}
