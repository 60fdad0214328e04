import { LRUCache } from "lru-cache";
import { endOf, type Key, prefixesOf } from "../machinery/store/keys.ts";
import { Candidate } from "../machinery/store/matching.ts";
import type { Entry, Page, PageRequest, Range, Revision } from "../machinery/store/store.ts";
import type { Log } from "./log.ts";

export type ObjectRow = { key: Key; revision: Revision; size: number; attributes: string };

const PAGE_BYTES = 1024 * 1024;
const PAGE_ROWS = 2000;

// ?1 the first key, ?2 the end, ?3 the key to pass over, ?4 text that the attributes hold, ?5 the limit, ?6 the revision.
const CURRENT = `SELECT key, revision, size, attributes FROM objects
  WHERE key >= ?1 AND key < ?2 AND key != ?3 AND instr(attributes, ?4)`;
const AT_HEAD = `${CURRENT} ORDER BY key LIMIT ?5`;
// An object that changed since is found through its first later change, which points back to what it was.
const IN_THE_PAST = `${CURRENT} AND revision <= ?6
  UNION ALL SELECT p.key, p.revision, p.size, p.attributes FROM log l CROSS JOIN log p ON p.revision = l.previous
  WHERE l.revision > ?6 AND l.previous <= ?6 AND l.key >= ?1 AND l.key < ?2 AND l.key != ?3 AND instr(p.attributes, ?4)
  ORDER BY 1 LIMIT ?5`;

/** Text that the attributes of every match hold, so that SQLite passes over most other rows by itself. */
function needleOf({ labels }: Range): string {
  const equality = labels?.find(({ operator, values }) => operator === "In" && values.length === 1);
  return equality ? `${JSON.stringify(equality.key)}:${JSON.stringify(equality.values[0])}` : "";
}

/** The current revision of each key, and reads through it. */
export class Objects {
  readonly #sql: SqlStorage;
  readonly #log: Log;
  /** Keys under a prefix, kept current, so that a first page does not cost a scan of the rest. */
  readonly #counts = new LRUCache<string, number>({ max: 64 });

  constructor(sql: SqlStorage, log: Log) {
    this.#sql = sql;
    this.#log = log;
  }

  row(key: Key): Pick<ObjectRow, "revision" | "size"> | undefined {
    return this.#sql.exec<ObjectRow>("SELECT revision, size FROM objects WHERE key = ?", key).toArray()[0];
  }

  get(key: Key): Entry | undefined {
    const query = "SELECT o.key, revision, form, body FROM objects o JOIN log USING (revision) WHERE o.key = ?";
    return this.#sql.exec<Entry>(query, key).toArray()[0];
  }

  hasAny(prefix: string): boolean {
    return (
      this.#sql.exec("SELECT 1 FROM objects WHERE key >= ? AND key < ? LIMIT 1", prefix, endOf(prefix)).toArray()
        .length > 0
    );
  }

  set({ key, revision, size, attributes }: ObjectRow): void {
    this.#sql.exec("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?)", key, revision, size, attributes);
  }

  delete(key: Key): void {
    this.#sql.exec("DELETE FROM objects WHERE key = ?", key);
  }

  /** Notes a committed creation or deletion. */
  recount(key: Key, change: number): void {
    for (const prefix of this.#counts.size ? prefixesOf(key) : []) {
      const count = this.#counts.peek(prefix);
      if (count !== undefined) this.#counts.set(prefix, count + change);
    }
  }

  page(range: Range, { after = "", limit = PAGE_ROWS, counts }: PageRequest, revision: Revision): Page {
    const chosen: ObjectRow[] = [];
    let bytes = 0;
    let next: Key | undefined;
    for (const row of this.#matches(range, after, revision, Math.min(limit, PAGE_ROWS) + 1)) {
      if (chosen.length === Math.min(limit, PAGE_ROWS) || bytes >= PAGE_BYTES) {
        next = chosen.at(-1)?.key;
        break;
      }
      chosen.push(row);
      bytes += row.size;
    }
    const entries = this.#sql
      .exec<Entry>(
        "SELECT l.key, revision, form, body FROM json_each(?) j CROSS JOIN log l ON l.revision = j.value",
        JSON.stringify(chosen.map((row) => row.revision)),
      )
      .toArray();
    return {
      outcome: "page",
      revision,
      entries,
      next,
      total: counts && next ? this.#count(range.prefix, revision) : undefined,
    };
  }

  *#matches(range: Range, after: Key, revision: Revision, wanted: number): Generator<ObjectRow> {
    const isSelective = Boolean(range.labels?.length || range.fields?.length);
    const step = isSelective ? PAGE_ROWS : wanted;
    for (let last: Key | undefined = after; last !== undefined; ) {
      const bindings = [last || range.prefix, endOf(range.prefix), last, needleOf(range), step];
      const rows: ObjectRow[] =
        revision === this.#log.head.revision
          ? this.#sql.exec<ObjectRow>(AT_HEAD, ...bindings).toArray()
          : this.#sql.exec<ObjectRow>(IN_THE_PAST, ...bindings, revision).toArray();
      for (const row of rows) {
        if (!isSelective || new Candidate(row.key, row.attributes, () => this.#log.at(row.revision).body).isIn(range))
          yield row;
      }
      last = rows[step - 1]?.key;
    }
  }

  #count(prefix: string, revision: Revision): number {
    const span = [prefix, endOf(prefix)];
    const current =
      this.#counts.get(prefix) ??
      this.#sql.exec<{ n: number }>("SELECT count(*) AS n FROM objects WHERE key >= ? AND key < ?", ...span).one().n;
    this.#counts.set(prefix, current);
    const growth =
      "SELECT total((previous = 0) - (form IS NULL)) AS n FROM log WHERE revision > ? AND key >= ? AND key < ?";
    return current - this.#sql.exec<{ n: number }>(growth, revision, ...span).one().n;
  }
}
