import { LRUCache } from "lru-cache";
import { endOf, type Key, prefixesOf } from "../machinery/store/keys.ts";
import { Candidate } from "../machinery/store/matching.ts";
import type { Entry, Page, PageRequest, Range, Revision } from "../machinery/store/rpc.ts";
import type { Log } from "./log.ts";
import { type Current, RecentUpdates } from "./recent-updates.ts";
import { brief, TEXT } from "./sql.ts";

export type ObjectRow = { key: Key; revision: Revision; size: number; identity: string | null; attributes: string };

type Scanned = [key: Key, revision: Revision, size: number, briefAttributes: string];

type Scan = { rows: number; pausedAt?: Key };

const PAGE_BYTES = 1024 * 1024;
const PAGE_ROWS = 2000;
/** A page ends here even if little has matched, so that a selector holds the thread no longer than a page does. */
const PAGE_SCAN_ROWS = 10_000;
/** Rows are scanned this many at a time, as one JSON value that stays under SQLite's 2 MB. */
const SCAN_ROWS = 400;

// ?1 the first key, ?2 the end, ?3 the key to pass over, ?4 text that the attributes hold, ?5 the limit, ?6 the revision.
const CURRENT = `SELECT key, revision, size, ${brief("attributes")} AS attributes FROM objects
  WHERE key >= ?1 AND key < ?2 AND key != ?3 AND instr(attributes, ?4)`;
const AT_HEAD = asOneValue(`${CURRENT} ORDER BY key LIMIT ?5`);
// An object that changed since is found through its first later change, which points back to what it was.
const IN_THE_PAST = asOneValue(`${CURRENT} AND revision <= ?6
  UNION ALL SELECT p.key, p.revision, p.size, ${brief("p.attributes")} FROM log l CROSS JOIN log p ON p.revision = l.previous
  WHERE l.revision > ?6 AND l.previous <= ?6 AND l.key >= ?1 AND l.key < ?2 AND l.key != ?3 AND instr(p.attributes, ?4)
  ORDER BY 1, 2 DESC LIMIT ?5`);

function asOneValue(rows: string): string {
  return `SELECT json_group_array(json_array(key, revision, size, attributes)) AS rows FROM (${rows})`;
}

/** Text that the attributes of every match hold, so that SQLite passes over most other rows by itself. */
function needleOf({ labels }: Range): string {
  const equality = labels?.find(({ operator, values }) => operator === "In" && values.length === 1);
  return equality ? `${JSON.stringify(equality.key)}:${JSON.stringify(equality.values[0])}` : "";
}

/** The current revision of each key, and reads through it. */
export class Objects {
  readonly #sql: SqlStorage;
  readonly #log: Log;
  readonly recent: RecentUpdates;
  /** Keys under a prefix, kept current, so that a first page does not cost a scan of the rest. */
  readonly #counts = new LRUCache<string, number>({ max: 64 });

  constructor(sql: SqlStorage, log: Log) {
    this.#sql = sql;
    this.#log = log;
    this.recent = new RecentUpdates(sql, log);
  }

  row(key: Key): Current | undefined {
    return (
      this.recent.get(key) ??
      this.#sql.exec<Current>(`SELECT revision, size FROM objects WHERE key = ${TEXT}`, key).toArray()[0]
    );
  }

  identityOf(key: Key): string | null | undefined {
    return this.#sql.exec<ObjectRow>(`SELECT identity FROM objects WHERE key = ${TEXT}`, key).toArray()[0]?.identity;
  }

  /** Whether a write changes nothing in the key's row but the revision and the size. */
  isAlike({ key, identity, attributes }: ObjectRow): boolean {
    const query = `SELECT 1 FROM objects WHERE key = ${TEXT} AND identity IS ? AND attributes = ?`;
    return this.#sql.exec(query, key, identity, attributes).toArray().length > 0;
  }

  get(key: Key): Entry | undefined {
    const recent = this.recent.get(key);
    if (recent) return { key, ...this.#log.at(recent.revision) };
    const query = `SELECT o.key, revision, form, body FROM objects o JOIN log USING (revision) WHERE o.key = ${TEXT}`;
    return this.#sql.exec<Entry>(query, key).toArray()[0];
  }

  hasAny(prefix: string): boolean {
    return (
      this.#sql.exec("SELECT 1 FROM objects WHERE key >= ? AND key < ? LIMIT 1", prefix, endOf(prefix)).toArray()
        .length > 0
    );
  }

  /** How many objects each resource has. */
  census(): [prefix: string, objects: number][] {
    const counts: [string, number][] = [];
    for (let from = ""; ; ) {
      const [first] = this.#sql
        .exec<{ key: Key }>("SELECT key FROM objects WHERE key >= ? ORDER BY key LIMIT 1", from)
        .toArray();
      if (!first) return counts;
      const [prefix] = prefixesOf(first.key);
      counts.push([prefix, this.#count(prefix, this.#log.head.revision)]);
      from = endOf(prefix);
    }
  }

  set({ key, revision, size, identity, attributes }: ObjectRow): void {
    this.#sql.exec("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?)", key, revision, size, identity, attributes);
  }

  catchUp(key: Key, { revision, size }: Current): void {
    this.#sql.exec("UPDATE objects SET revision = ?, size = ? WHERE key = ?", revision, size, key);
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

  page(
    range: Range,
    { after = "", limit = PAGE_ROWS, counts, maxBytes, mentions }: PageRequest,
    revision: Revision,
  ): Page {
    const most = Math.min(limit, PAGE_ROWS);
    const chosen: Scanned[] = [];
    let bytes = 0;
    let next: Key | undefined;
    const scan: Scan = { rows: 0 };
    for (const row of this.#matches(range, after, revision, most + 1, scan)) {
      if (mentions && !this.#log.mentions(row[1], mentions)) continue;
      if (chosen.length === most || (bytes + row[2] > PAGE_BYTES && chosen.length > 0)) {
        next = chosen.at(-1)?.[0];
        break;
      }
      bytes += row[2];
      chosen.push(row);
    }
    next ??= scan.pausedAt;
    const isWithheld = bytes > (maxBytes ?? bytes);
    if (isWithheld) chosen.length = 0;
    const bodies = this.#log.bodiesAt(chosen.map(([, at]) => at));
    const entries = chosen.map(
      ([key, at], i): Entry => ({ key, revision: at, form: bodies[i]?.form ?? "", body: bodies[i]?.body ?? "" }),
    );
    return {
      outcome: "page",
      revision,
      entries,
      next,
      isWithheld,
      scanned: scan.rows,
      total: counts && next ? this.#count(range.prefix, revision) : undefined,
    };
  }

  *#matches(range: Range, after: Key, revision: Revision, wanted: number, scan: Scan): Generator<Scanned> {
    const log = this.#log;
    const isSelective = Boolean(range.labels?.length || range.fields?.length);
    const step = isSelective ? SCAN_ROWS : Math.min(wanted, SCAN_ROWS);
    const [query, ...past] = revision === log.head.revision ? [AT_HEAD] : [IN_THE_PAST, revision];
    for (let last: Key | undefined = after; last !== undefined; ) {
      const bindings = [last || range.prefix, endOf(range.prefix), last, needleOf(range), step, ...past];
      const rows: Scanned[] = JSON.parse(this.#sql.exec<{ rows: string }>(query, ...bindings).one().rows);
      scan.rows += rows.length;
      for (const [index, row] of rows.entries()) {
        // A row of the table that is behind follows the one that the log gave for its key.
        if (row[0] === rows[index - 1]?.[0]) continue;
        const recent = this.recent.get(row[0]);
        if (recent && recent.revision <= revision) [row[1], row[2]] = [recent.revision, recent.size];
        const [key, at, , attributes] = row;
        if (
          !isSelective ||
          new Candidate(
            key,
            () => attributes || log.attributesAt(at),
            () => log.at(at).body,
          ).isIn(range)
        )
          yield row;
      }
      last = rows[step - 1]?.[0];
      if (scan.rows < PAGE_SCAN_ROWS) continue;
      scan.pausedAt = last;
      return;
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
