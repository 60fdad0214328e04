import { endOf, type Key } from "../machinery/store/keys.ts";
import type { ConfigurationRevision, Revision, Stored, Transaction, Usage, Write } from "../machinery/store/rpc.ts";
import type { MeteredSql } from "./meter.ts";
import { brief } from "./sql.ts";

/** The store as of one revision. `written` counts every byte ever written. */
export type Head = Usage & {
  revision: Revision;
  epoch: ConfigurationRevision;
  revokedAt: ConfigurationRevision;
  written: number;
};

/** A row of the log without its body. `attributes` is null for a deletion, and `before` for a creation. */
export type LoggedChange = {
  revision: Revision;
  key: Key;
  previous: Revision;
  attributes: string | null;
  before: string | null;
};

/** What the log notes of a write's transaction. */
export type Origin = Pick<Transaction, "id" | "user" | "audit"> & { readonly time: number };

/** A change stays in the log until it passes any one of these. */
export type Retention = { readonly milliseconds: number; readonly revisions: number; readonly bytes: number };

const COMPACTION_BATCH = 2000;
const CHANGES = `SELECT l.revision, l.key, l.previous, ${brief("l.attributes")} AS attributes, ${brief("p.attributes")} AS before
  FROM log l LEFT JOIN log p ON p.revision = l.previous WHERE l.revision > ?`;

const COLUMNS =
  "revision, key, previous, time, txn, epoch, revoked_at, objects, bytes, written, rows, size, attributes, form, body, user, audit";
const VALUES = COLUMNS.replace(/\w+/g, "?");
const INSERT = `INSERT INTO log (${COLUMNS}) VALUES (${VALUES})`;
const TAKE_OVER = `UPDATE log SET (${COLUMNS}) = (${VALUES}) WHERE revision = ?`;
/** Taken from the end, no row goes before the one that only it points to. */
const VACANT = `SELECT p.revision, c.revision AS since FROM log c CROSS JOIN log p ON p.revision = c.previous
    WHERE c.revision > ?1 AND c.revision <= ?2
  UNION ALL SELECT revision, revision FROM log WHERE revision > ?1 AND revision <= ?2 AND form IS NULL
  ORDER BY 2 DESC, 1 DESC`;

/** The history of one store. Each body is here once, and nowhere else. */
export class Log {
  readonly #sql: MeteredSql;
  head: Head;
  /** Changes after this revision are all there, and so is every object as it was at this revision. */
  compacted: Revision;
  /** What changes up to here have replaced is deleted. From here to `compacted`, it is vacant. */
  swept: Revision;
  /** A write takes over the last of them, which is billed as one row where a deletion and an insertion are two. */
  #vacant: Revision[] | undefined;

  constructor(sql: MeteredSql) {
    this.#sql = sql;
    ({ compacted: this.compacted, swept: this.swept } = sql
      .exec<{ compacted: Revision; swept: Revision }>("SELECT compacted, swept FROM state")
      .one());
    const [last] = sql
      .exec<Head>(
        "SELECT revision, epoch, revoked_at AS revokedAt, objects, bytes, written FROM log ORDER BY revision DESC LIMIT 1",
      )
      .toArray();
    this.head = last ?? { revision: this.compacted, epoch: 0, revokedAt: 0, objects: 0, bytes: 0, written: 0 };
  }

  /** `head` is the store after this write. The caller adopts it once its transaction has succeeded. */
  append(head: Head, { key, expected, value }: Write, attributes: string | null, origin: Origin): void {
    const { revision, epoch, revokedAt, objects, bytes, written } = head;
    const { time, id, user = null, audit = null } = origin;
    const { bytes: size = 0, form = null, body = null } = value ?? {};
    const totals = [epoch, revokedAt, objects, bytes, written, this.#sql.checkpoint(1)];
    const row = [revision, key, expected, time, id, ...totals, size, attributes, form, body, user, audit];
    this.#vacant ??= this.#sql
      .exec<{ revision: Revision }>(VACANT, this.swept, this.compacted)
      .toArray()
      .map((one) => one.revision);
    const vacant = this.#vacant.pop();
    if (vacant) this.#sql.exec(TAKE_OVER, ...row, vacant);
    else this.#sql.exec(INSERT, ...row);
  }

  /** For when a transaction that appended was rolled back. */
  forgetVacant(): void {
    this.#vacant = undefined;
  }

  at(revision: Revision): Stored {
    return this.#sql.exec<Stored>("SELECT revision, form, body FROM log WHERE revision = ?", revision).one();
  }

  mentions(revision: Revision, text: string): boolean {
    return (
      this.#sql.exec("SELECT 1 FROM log WHERE revision = ? AND instr(body, ?)", revision, text).toArray().length > 0
    );
  }

  attributesAt(revision: Revision): string {
    return this.#sql.exec<{ attributes: string }>("SELECT attributes FROM log WHERE revision = ?", revision).one()
      .attributes;
  }

  /** The bodies of these revisions, in order. They come as one value, since a row costs more to fetch than its text. */
  bodiesAt(revisions: readonly Revision[]): Omit<Stored, "revision">[] {
    const query = `SELECT group_concat(form || char(9) || body, char(9)) AS text
      FROM json_each(?) j CROSS JOIN log l ON l.revision = j.value`;
    const parts =
      this.#sql.exec<{ text: string | null }>(query, JSON.stringify(revisions)).one().text?.split("\t") ?? [];
    return revisions.map((_, i) => ({ form: parts[2 * i] ?? "", body: parts[2 * i + 1] ?? "" }));
  }

  changesAfter(revision: Revision, limit: number, prefix?: string): LoggedChange[] {
    const rows =
      prefix === undefined
        ? this.#sql.exec<LoggedChange>(`${CHANGES} ORDER BY 1 LIMIT ?`, revision, limit)
        : this.#sql.exec<LoggedChange>(
            `${CHANGES} AND l.key >= ? AND l.key < ? ORDER BY 1 LIMIT ?`,
            revision,
            prefix,
            endOf(prefix),
            limit,
          );
    return rows.toArray();
  }

  /** The last revision of a transaction, if it committed. Only a repeat asks, so a scan beats keeping an index. */
  revisionOf(txn: string): Revision | undefined {
    const query = "SELECT revision FROM log WHERE revision > ? AND txn = ? ORDER BY revision DESC LIMIT 1";
    return this.#sql.exec<{ revision: Revision }>(query, this.compacted, txn).toArray()[0]?.revision;
  }

  /** How far one batch of compaction, or of sweeping, may go. */
  compactable({ milliseconds, revisions, bytes }: Retention, now: number, from = this.compacted): Revision {
    const { revision } = this.#sql
      .exec<{ revision: Revision | null }>(
        `SELECT max(revision) AS revision
         FROM (SELECT revision, time, written FROM log WHERE revision > ?1 ORDER BY revision LIMIT ?2)
         WHERE time <= ?3 OR revision <= ?4 OR written < ?5`,
        ...[from, COMPACTION_BATCH, now - milliseconds, this.head.revision - revisions, this.head.written - bytes],
      )
      .one();
    return revision ?? from;
  }

  /** When the oldest change still in the log was made. */
  oldestTime(): number | undefined {
    return this.#sql
      .exec<{ time: number }>("SELECT time FROM log WHERE revision > ? LIMIT 1", this.compacted)
      .toArray()[0]?.time;
  }

  /**
   * Ends the history at `compacted`, and drops the revisions that changes up to `swept` replaced, and those deletions. The
   * last row stays: it is the head.
   */
  compact(compacted: Revision, swept: Revision): void {
    const span = [this.swept, swept];
    this.#sql.exec(
      "DELETE FROM log WHERE revision IN (SELECT previous FROM log WHERE revision > ? AND revision <= ?)",
      ...span,
    );
    this.#sql.exec(
      "DELETE FROM log WHERE revision >= ? AND revision <= ? AND revision < ? AND form IS NULL",
      ...span,
      this.head.revision,
    );
    this.#sql.exec("UPDATE state SET compacted = ?, swept = ?, rows = ?", compacted, swept, this.#sql.checkpoint(1));
    [this.compacted, this.swept] = [compacted, swept];
    this.forgetVacant();
  }
}
