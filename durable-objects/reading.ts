import type { Reading } from "../machinery/store/reports.ts";
import type { Series } from "../machinery/tally.ts";
import type { Database } from "./database.ts";

/** A throttled request got nothing, and a stranger's attempt is not the tenant's to pay for. */
const UNBILLED = /\n(401|429)$/;

function countOf(series: readonly Series[]): number {
  return series.flatMap(([, figures]) => figures.slice(1)).reduce((sum, count) => sum + count, 0);
}

/** What a store has counted so far. Taking it writes nothing. */
export function readingOf({ log, sql, auditLog }: Database, time: number): Reading {
  const { series } = auditLog.totals;
  const requests = series.filter(([key]) => key.startsWith("request\n") && !UNBILLED.test(key));
  return {
    time,
    requests: countOf(requests),
    watches: countOf(requests.filter(([key]) => key.startsWith("request\nWATCH\n") && /\n(101|200)$/.test(key))),
    work: series.find(([key]) => key === "work")?.[1][0] ?? 0,
    rowsWritten: sql.total,
    bytes: log.head.bytes,
    objects: log.head.objects,
  };
}
