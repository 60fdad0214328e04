// One tenant's usage over time. Stores tell what they have counted, and all else is worked out here.

import type { Reading } from "../../machinery/store/reports.ts";
import { type Counters, countersOf, dateOf } from "../../machinery/usage.ts";

/** The totals at one time. What is stored goes on costing until the next mark, so an idle tenant needs none. */
export type Mark = Counters & { readonly time: number; readonly bytes: number };

/** One set of a tenant's stores. A restore replaces the set, and the new one counts from zero. */
export type Source = {
  readonly id: string;
  /** The last of each store, by the store's name. */
  readonly readings: Readonly<Record<string, Reading>>;
  readonly isErased?: boolean;
};

export type Account = {
  readonly name: string;
  readonly deletedAt?: number;
  /** The one that was last heard from comes last. */
  readonly sources: readonly Source[];
  /** The last of each day of one month, after the last from before that month. */
  readonly marks: readonly Mark[];
};

/** A reading may arrive after its stores have been replaced, but not after several restores. */
const MAX_SOURCES = 4;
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

export function storedBy({ sources, deletedAt }: Account, figure: "bytes" | "objects"): number {
  const { readings = {} } = sources.findLast(({ isErased }) => !isErased) ?? {};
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

/** A reading that comes twice or late adds nothing. */
export function withReadings(account: Account, heard: Source, now: number): Account {
  const known = account.sources.find(({ id }) => id === heard.id);
  const news = Object.entries(heard.readings).filter(
    ([store, { time }]) => time >= (known?.readings[store]?.time ?? 0),
  );
  const growth = (counter: keyof Counters): number =>
    counter === "byteHours"
      ? 0
      : news.reduce(
          (sum, [store, reading]) => sum + Math.max(reading[counter] - (known?.readings[store]?.[counter] ?? 0), 0),
          0,
        );
  const readings = { ...known?.readings, ...Object.fromEntries(news) };
  const source = { id: heard.id, readings, isErased: known?.isErased || heard.isErased };
  const sources = [...account.sources.filter((other) => other !== known), source].slice(-MAX_SOURCES);
  return withMark({ ...account, sources }, growth, now);
}

export function closed(account: Account, now: number): Account {
  return account.deletedAt ? account : withMark({ ...account, deletedAt: now }, () => 0, now);
}
