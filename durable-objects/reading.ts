import type { Reading } from "../machinery/store/reports.ts";
import { billedIn } from "../machinery/usage.ts";
import type { Database } from "./database.ts";

/** What a store has counted itself, without what it took over in a restore. Taking it writes nothing. */
export function readingOf({ log, sql, auditLog }: Database, time: number): Reading {
  const { bytes, objects } = log.head;
  return { time, bytes, objects, rowsWritten: sql.total, ...billedIn(auditLog.totals.series) };
}
