import type { AuditBatch, AuditSearch, Elsewhere, Report } from "../machinery/store/reports.ts";
import { type Series, Tally } from "../machinery/tally.ts";
import type { MeteredSql } from "./meter.ts";

/** The ids of the latest reports are kept with their sum. */
type Totals = { readonly ids: readonly string[]; readonly series: readonly Series[] };
type Arrival = Pick<Report, "isolate" | "admitted"> & { readonly time: number };

const REMEMBERED_IDS = 32;
const RECENT_SECONDS = 10;
const PAGE_BYTES = 1024 * 1024;

/**
 * What isolates report: audit events, a batch to a row, and the sum of their counters. Old events go when new ones
 * come, so nothing here wakes an idle tenant.
 */
export class AuditLog {
  readonly #sql: MeteredSql;
  #recent: readonly Arrival[] = [];

  constructor(sql: MeteredSql) {
    this.#sql = sql;
  }

  get totals(): Totals {
    return JSON.parse(this.#sql.exec<{ totals: string }>("SELECT totals FROM state").one().totals);
  }

  accept(report: Report, now: number): Elsewhere {
    const { id, isolate, admitted } = report;
    const { ids, series } = this.totals;
    this.#recent = this.#recent.filter(({ time }) => time > now - RECENT_SECONDS * 1000);
    if (!ids.includes(id)) {
      if (admitted) this.#recent = [...this.#recent, { isolate, admitted, time: now }];
      if (report.events) this.#append(report, now);
      const sum = new Tally([...series, ...report.series]);
      const totals: Totals = { ids: [id, ...ids].slice(0, REMEMBERED_IDS), series: sum.series };
      this.#sql.exec("UPDATE state SET totals = ?, rows = ?", JSON.stringify(totals), this.#sql.checkpoint(1));
    }
    const others = this.#recent.filter((arrival) => arrival.isolate !== isolate);
    return {
      isolates: new Set(others.map((arrival) => arrival.isolate)).size,
      requestsPerSecond: others.reduce((sum, arrival) => sum + arrival.admitted, 0) / RECENT_SECONDS,
    };
  }

  batches({ from, since, needle }: AuditSearch): AuditBatch[] {
    const query = "SELECT id, events FROM audit WHERE id <= ? AND time >= ? AND instr(events, ?) ORDER BY id DESC";
    const batches: AuditBatch[] = [];
    let bytes = 0;
    for (const batch of this.#sql.exec<AuditBatch>(query, from, since, needle)) {
      batches.push(batch);
      bytes += batch.events.length;
      if (bytes >= PAGE_BYTES) break;
    }
    return batches;
  }

  #append({ events, retention }: Report, now: number): void {
    const [last] = this.#sql.exec<{ written: number }>("SELECT written FROM audit ORDER BY id DESC LIMIT 1").toArray();
    const written = (last?.written ?? 0) + events.length;
    this.#sql.exec("INSERT INTO audit VALUES (NULL, ?, ?, ?)", now, written, events);
    this.#sql.exec(
      "DELETE FROM audit WHERE id < (SELECT id FROM audit WHERE time >= ? AND written > ? ORDER BY id LIMIT 1)",
      now - retention.milliseconds,
      written - retention.bytes,
    );
  }
}
