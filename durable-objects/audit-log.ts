import { MAIN } from "../machinery/store/placement.ts";
import type { AuditBatch, AuditSearch, CommittedEvents, Elsewhere, Report } from "../machinery/store/reports.ts";
import type { Revision } from "../machinery/store/rpc.ts";
import type { DatedBatch, Inheritance } from "../machinery/store/staging.ts";
import { type Series, Tally } from "../machinery/tally.ts";
import type { Log } from "./log.ts";
import type { MeteredSql } from "./meter.ts";

type Totals = {
  /** Of the latest reports. */
  readonly ids: readonly string[];
  readonly series: readonly Series[];
  /** By store, the revision up to which the events in its log are in the audit log. */
  readonly collected?: Readonly<Record<string, Revision>>;
  /** From the store that this one has replaced: its counters, and the last of its batches that was copied. */
  readonly inherited?: { readonly series: readonly Series[]; readonly batch: number };
};
/** By store. */
export type Gathered = ReadonlyMap<string, CommittedEvents>;
type Arrival = Pick<Report, "isolate" | "admitted"> & { readonly time: number };

const REMEMBERED_IDS = 32;
const RECENT_SECONDS = 10;
const PAGE_BYTES = 1024 * 1024;
/** Characters of events. With one event more, a batch still fits a row. */
const BATCH_LENGTH = 192 * 1024;
/** No request lasts so long between its commit and its report. */
const REPLACEABLE_MS = 120_000;

function pageOf<T extends AuditBatch>(all: Iterable<T>): T[] {
  const batches: T[] = [];
  let bytes = 0;
  for (const batch of all) {
    batches.push(batch);
    bytes += batch.events.length;
    if (bytes >= PAGE_BYTES) break;
  }
  return batches;
}

function inOrderOfTime(events: readonly string[]): string[] {
  const timeOf = (event: string): string => /"stageTimestamp":"([^"]*)"/.exec(event)?.[1] ?? "";
  return events
    .map((event) => ({ event, time: timeOf(event) }))
    .sort((a, b) => Number(a.time > b.time) - Number(a.time < b.time))
    .map(({ event }) => event);
}

/**
 * What isolates report: audit events, a batch to a row, and the sum of their counters. A write's event is first stored
 * in the write's own row of the log, and moves here later. Old events go when a report comes, so nothing
 * here wakes an idle tenant.
 */
export class AuditLog {
  readonly #sql: MeteredSql;
  readonly #log: Log;
  #recent: readonly Arrival[] = [];

  constructor(sql: MeteredSql, log: Log) {
    this.#log = log;
    this.#sql = sql;
  }

  get counters(): readonly Series[] {
    const { series, inherited } = this.totals;
    return inherited ? new Tally([...inherited.series, ...series]).series : series;
  }

  get totals(): Totals {
    return JSON.parse(this.#sql.exec<{ totals: string }>("SELECT totals FROM state").one().totals);
  }

  /** Compaction waits for events to be collected, so there is no need to look below it. */
  committedAfter(after: Revision): CommittedEvents {
    const query = "SELECT revision, audit FROM log WHERE revision > ? AND audit IS NOT NULL ORDER BY revision";
    const events: { revision: Revision; audit: string }[] = [];
    let length = 0;
    for (const event of this.#sql.exec<(typeof events)[number]>(query, Math.max(after, this.#log.compacted))) {
      events.push(event);
      length += event.audit.length;
      if (length >= BATCH_LENGTH) return { events, upTo: event.revision, hasMore: true };
    }
    return { events, upTo: this.#log.head.revision, hasMore: false };
  }

  collectedFrom(store: string): Revision {
    return this.totals.collected?.[store] ?? 0;
  }

  uncollectedRevisions(): number {
    return this.#log.head.revision - Math.max(this.collectedFrom(MAIN), this.#log.compacted);
  }

  /** Takes committed events that no report comes with. Without any, it writes nothing. */
  collect(gathered: Gathered, now: number): void {
    const { totals } = this;
    const { events, collected } = this.#newIn(gathered, totals);
    if (events.length === 0) return;
    this.#append(inOrderOfTime(events), now);
    this.#save({ ...totals, collected });
  }

  accept(report: Report, gathered: Gathered, now: number): Elsewhere {
    const { id, isolate, admitted } = report;
    const { totals } = this;
    const { ids, series } = totals;
    this.#recent = this.#recent.filter(({ time }) => time > now - RECENT_SECONDS * 1000);
    if (!ids.includes(id)) {
      if (admitted) this.#recent = [...this.#recent, { isolate, admitted, time: now }];
      const { events, collected } = this.#newIn(gathered, totals);
      const replaced = new Set(report.replaces);
      const all = [...report.events.split("\n").filter(Boolean), ...events.filter((event) => !replaced.delete(event))];
      this.#remove(replaced, now);
      this.#append(inOrderOfTime(all), now);
      this.#trim(report.retention, now);
      const sum = new Tally([...series, ...report.series]);
      this.#save({ ...totals, ids: [id, ...ids].slice(0, REMEMBERED_IDS), series: sum.series, collected });
    }
    const others = this.#recent.filter((arrival) => arrival.isolate !== isolate);
    return {
      isolates: new Set(others.map((arrival) => arrival.isolate)).size,
      requestsPerSecond: others.reduce((sum, arrival) => sum + arrival.admitted, 0) / RECENT_SECONDS,
    };
  }

  batches({ from, since, needle }: AuditSearch): AuditBatch[] {
    const query = "SELECT id, events FROM audit WHERE id <= ? AND time >= ? AND instr(events, ?) ORDER BY id DESC";
    return pageOf(this.#sql.exec<AuditBatch>(query, from, since, needle));
  }

  batchesAfter(id: number): DatedBatch[] {
    return pageOf(this.#sql.exec<DatedBatch>("SELECT id, time, events FROM audit WHERE id > ? ORDER BY id", id));
  }

  inherit({ series, batches = [] }: Inheritance): number {
    const { totals } = this;
    const known = totals.inherited?.batch ?? 0;
    const news = batches.filter(({ id }) => id > known);
    for (const { events, time } of news) this.#append([events], time);
    const inherited = { series: series ?? totals.inherited?.series ?? [], batch: news.at(-1)?.id ?? known };
    if (series || news.length) this.#save({ ...totals, inherited });
    return inherited.batch;
  }

  #save(totals: Totals): void {
    this.#sql.exec("UPDATE state SET totals = ?, rows = ?", JSON.stringify(totals), this.#sql.checkpoint(1));
  }

  /** Another call may have collected some of them while these were on their way. */
  #newIn(gathered: Gathered, totals: Totals): { events: string[]; collected: Totals["collected"] } {
    const collected = { ...totals.collected };
    const events: string[] = [];
    for (const [store, page] of gathered) {
      const known = collected[store] ?? 0;
      for (const { revision, audit } of page.events) if (revision > known) events.push(audit);
      collected[store] = Math.max(known, page.upTo);
    }
    return { events, collected };
  }

  /** An empty line stays, since a reader's cursor counts lines. */
  #remove(events: Set<string>, now: number): void {
    const query = "SELECT id, time, events FROM audit WHERE id < ? ORDER BY id DESC LIMIT 1";
    for (let before = Number.MAX_SAFE_INTEGER; events.size; ) {
      const [batch] = this.#sql.exec<AuditBatch & { time: number }>(query, before).toArray();
      if (!batch || batch.time < now - REPLACEABLE_MS) return;
      const rest = batch.events
        .split("\n")
        .map((line) => (events.delete(line) ? "" : line))
        .join("\n");
      if (rest.length < batch.events.length) this.#sql.exec("UPDATE audit SET events = ? WHERE id = ?", rest, batch.id);
      before = batch.id;
    }
  }

  #append(events: readonly string[], time: number): void {
    let [start, length] = [0, 0];
    for (const [index, event] of events.entries()) {
      length += event.length + 1;
      if (length < BATCH_LENGTH && index < events.length - 1) continue;
      const batch = events.slice(start, index + 1).join("\n");
      this.#sql.exec("INSERT INTO audit VALUES (NULL, ?, ?, ?)", time, this.#written() + batch.length, batch);
      [start, length] = [index + 1, 0];
    }
  }

  #trim({ milliseconds, bytes }: Report["retention"], now: number): void {
    this.#sql.exec(
      "DELETE FROM audit WHERE id < (SELECT id FROM audit WHERE time >= ? AND written > ? ORDER BY id LIMIT 1)",
      now - milliseconds,
      this.#written() - bytes,
    );
  }

  /** Characters ever appended. */
  #written(): number {
    const query = "SELECT written FROM audit ORDER BY id DESC LIMIT 1";
    return this.#sql.exec<{ written: number }>(query).toArray()[0]?.written ?? 0;
  }
}
