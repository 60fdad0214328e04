// What tenants have used, as `root` tells it.

import type { Series } from "./tally.ts";
import { WORK_SERIES } from "./work.ts";

export const USAGE_PATH = "/usage/tenants";

/** `work` is in milliseconds, `watches` counts those that were opened, and `byteHours` is bytes stored times hours. */
export const COUNTERS = ["requests", "work", "rowsWritten", "watches", "byteHours"] as const;

export type Counters = Readonly<Record<(typeof COUNTERS)[number], number>>;

/** `date` is a day in UTC, such as 2026-01-31. */
export type DayOfUsage = Counters & { readonly date: string };

export type UsageItem = Counters & {
  readonly name: string;
  /** Tells apart tenants that have had the same name. */
  readonly uid: string;
  readonly deletedAt?: string;
  /** What it stores now, whatever the period. */
  readonly bytes: number;
  readonly objects: number;
  readonly days?: readonly DayOfUsage[];
};

export type UsageReport = {
  readonly apiVersion: string;
  readonly kind: "UsageReport";
  readonly metadata: { readonly continue?: string };
  readonly items: readonly UsageItem[];
};

export function countersOf(value: (counter: keyof Counters) => number): Counters {
  return Object.fromEntries(COUNTERS.map((counter) => [counter, value(counter)])) as Counters;
}

/** A throttled request got nothing, and a stranger's attempt is not the tenant's to pay for. */
const UNBILLED = /\n(401|429)$/;

function countOf(series: readonly Series[]): number {
  return series.flatMap(([, figures]) => figures.slice(1)).reduce((sum, count) => sum + count, 0);
}

/** The part of a tenant's usage that its metrics tell. */
export function billedIn(series: readonly Series[]): Pick<Counters, "requests" | "work" | "watches"> {
  const requests = series.filter(([key]) => key.startsWith("request\n") && !UNBILLED.test(key));
  return {
    requests: countOf(requests),
    work: series.find(([key]) => key === WORK_SERIES)?.[1][0] ?? 0,
    watches: countOf(requests.filter(([key]) => key.startsWith("request\nWATCH\n") && /\n(101|200)$/.test(key))),
  };
}

/** The day in UTC. */
export function dateOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().slice(0, 10);
}

/** When a day begins, or NaN if the text is no date. */
export function startOf(date: string): number {
  const start = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) : Number.NaN;
  return !Number.isNaN(start) && dateOf(start) === date ? start : Number.NaN;
}
