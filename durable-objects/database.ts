import type { Clock } from "../machinery/clock.ts";
import { splitKey } from "../machinery/store/keys.ts";
import { arrivalKey } from "../machinery/store/records.ts";
import type { StoreUsage } from "../machinery/store/reports.ts";
import type { CommitResult, Job, Revision, Transaction, Write } from "../machinery/store/rpc.ts";
import type { Inheritance } from "../machinery/store/staging.ts";
import { AuditLog } from "./audit-log.ts";
import { ConfigurationTable, MAX_CONFIGURATION_BYTES } from "./configuration.ts";
import { IndexEntries } from "./index-entries.ts";
import { Jobs } from "./jobs.ts";
import { type Head, Log, type Origin } from "./log.ts";
import { MeteredSql } from "./meter.ts";
import { migrate } from "./migrations.ts";
import { Objects } from "./objects.ts";
import { type Current, MAX_LAG } from "./recent-updates.ts";
import { Repeats } from "./repeats.ts";

function advance(head: Head, { expected, value, configures }: Write, replacedBytes: number): Head {
  const revision = head.revision + 1;
  return {
    revision,
    epoch: configures ? revision : head.epoch,
    revokedAt: configures?.revokes ? revision : head.revokedAt,
    objects: head.objects + Number(value !== undefined) - Number(expected > 0),
    bytes: head.bytes + (value?.bytes ?? 0) - replacedBytes,
    written: head.written + (value?.bytes ?? 0),
  };
}

/** Room past the byte limit for changing what exists: deleting an object may first have to mark it. */
const UPDATE_HEADROOM = 1.1;
const INHERITED_ROWS = "inherited rows";

/** The tables of one store, and the one transaction that changes them. Nothing here awaits. */
export class Database {
  readonly #storage: DurableObjectStorage;
  readonly sql: MeteredSql;
  readonly log: Log;
  readonly objects: Objects;
  readonly index: IndexEntries;
  readonly configuration: ConfigurationTable;
  readonly jobs: Jobs;
  readonly auditLog: AuditLog;
  readonly repeats: Repeats;

  constructor(storage: DurableObjectStorage, now: Clock) {
    migrate(storage);
    this.#storage = storage;
    this.sql = new MeteredSql(storage.sql);
    this.log = new Log(this.sql);
    this.objects = new Objects(this.sql, this.log);
    this.index = new IndexEntries(this.sql);
    this.configuration = new ConfigurationTable(this.sql, this.log);
    this.jobs = new Jobs(storage, this.sql, now);
    this.auditLog = new AuditLog(this.sql, this.log);
    this.repeats = new Repeats(storage.kv, now);
  }

  commit(transaction: Transaction, now: number): CommitResult {
    const { id, writes, jobs = [], isRepeat, user, audit, floor = 0 } = transaction;
    if (this.repeats.isSuperseded(transaction)) throw new Error("the commit was given up, and has been sent again");
    const earlier = isRepeat ? this.log.revisionOf(id) : undefined;
    if (earlier) return { outcome: "committed", revision: earlier };

    let head = floor > this.log.head.revision ? { ...this.log.head, revision: floor } : this.log.head;
    const steps: { write: Write; head: Head }[] = [];
    for (const write of writes) {
      const { key, expected, claims } = write;
      const row = this.objects.row(key);
      if ((row?.revision ?? 0) !== expected) return { outcome: "conflict", key, current: this.objects.get(key) };
      const term = claims?.find((claim) => this.index.isHeld(claim, key));
      if (term) return { outcome: "claimed", term };
      head = advance(head, write, row?.size ?? 0);
      steps.push({ write, head });
    }
    const excess = this.#excess(transaction, head);
    if (excess) return excess;

    const settled = head.revision - MAX_LAG;
    const lagging = this.#transact(settled, () => {
      const origin = (last: Head): Origin => ({ id, time: now, user, audit: last === head ? audit : undefined });
      const updates = steps.map((step) => this.#write(step.write, step.head, origin(step.head), settled));
      for (const job of jobs) if (this.#isNeeded(job)) this.jobs.queue(job, now);
      return updates;
    });
    this.log.head = head;
    for (const [i, { key, expected, value }] of writes.entries()) {
      this.objects.recent.set(key, lagging[i]);
      if (!expected || !value) this.objects.recount(key, value ? 1 : -1);
    }
    return { outcome: "committed", revision: head.revision };
  }

  usage(): Omit<StoreUsage, "watches"> {
    const { objects, bytes } = this.log.head;
    const { databaseSize: databaseBytes } = this.sql;
    const rowsWritten = this.sql.durableTotal() + (this.#storage.kv.get<number>(INHERITED_ROWS) ?? 0);
    return { objects, bytes, databaseBytes, rowsWritten, census: this.objects.census() };
  }

  inherit(inheritance: Inheritance): number {
    if (inheritance.rowsWritten !== undefined) this.#storage.kv.put(INHERITED_ROWS, inheritance.rowsWritten);
    return this.auditLog.inherit(inheritance);
  }

  /** The earliest revision from which the objects under a prefix can be followed. */
  oldestOf(prefix: string): Revision {
    const { group } = splitKey(prefix);
    return Math.max(this.log.compacted, (group && this.objects.row(arrivalKey(group))?.revision) || 0);
  }

  compact(revision: Revision, swept = revision): void {
    this.#transact(revision, () => this.log.compact(revision, swept));
  }

  /** Also brings the table of objects up to `settled`. What is in memory changes only if all of it succeeds. */
  #transact<T>(settled: Revision, change: () => T): T {
    const due = this.objects.recent.upTo(settled);
    try {
      const result = this.#storage.transactionSync(() => {
        for (const [key, current] of due) this.objects.catchUp(key, current);
        return change();
      });
      for (const [key] of due) this.objects.recent.set(key, undefined);
      return result;
    } catch (error) {
      this.log.forgetVacant();
      throw error;
    }
  }

  #isNeeded({ ifTerm, unless }: Job): boolean {
    if (unless && this.objects.identityOf(unless.key) === unless.identity) return false;
    return !ifTerm || this.index.isHeld(ifTerm);
  }

  #excess({ limits, writes }: Transaction, next: Head): CommitResult | undefined {
    const { objects, bytes } = this.log.head;
    const creates = next.objects > objects;
    if (limits && creates && next.objects > limits.objects)
      return { outcome: "full", limit: "objects", most: limits.objects };
    const isSmallUpdate = !creates && next.bytes - bytes <= 512 * writes.length;
    if (limits && next.bytes > bytes && next.bytes > limits.bytes * (isSmallUpdate ? UPDATE_HEADROOM : 1)) {
      return { outcome: "full", limit: "bytes", most: limits.bytes };
    }
    return this.configuration.fit(writes)
      ? undefined
      : { outcome: "full", limit: "configuration bytes", most: MAX_CONFIGURATION_BYTES };
  }

  /** Returns the update, if the table of objects is left behind it. */
  #write(write: Write, head: Head, origin: Origin, settled: Revision): Current | undefined {
    const { key, expected, value, configures } = write;
    const { revision } = head;
    const attributes = JSON.stringify(value?.attributes ?? {});
    const row = value && { key, revision, size: value.bytes, identity: value.identity ?? null, attributes };
    const lags = row && expected > 0 && revision > settled && this.objects.isAlike(row);
    if (!row) this.objects.delete(key);
    else if (!lags) this.objects.set(row);
    if (configures) this.configuration.record(key, configures.digest);
    this.index.record(write);
    this.log.append(head, write, value ? attributes : null, origin);
    return lags ? { revision, size: row.size } : undefined;
  }
}
