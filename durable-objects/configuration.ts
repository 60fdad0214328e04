import type { Key } from "../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision, Write } from "../machinery/store/rpc.ts";
import { TRUST_KEY } from "../machinery/trust.ts";
import type { Log } from "./log.ts";

/** All configuration views live in every isolate that serves the tenant. */
export const MAX_CONFIGURATION_BYTES = 12 * 1024 * 1024;

const SIZE = "length(key) + ifnull(octet_length(digest), 0)";
const ALL_SIZES = `SELECT key, ${SIZE} FROM configuration WHERE key > ? ORDER BY key LIMIT ?`;
/** A change of configuration is the row that sets the configuration revision to its own revision. */
const CHANGED_SIZES = `SELECT key, ${SIZE} FROM (
    SELECT DISTINCT key FROM log WHERE revision > ? AND revision <= ? AND epoch = revision AND key > ? ORDER BY key LIMIT ?
  ) LEFT JOIN configuration USING (key) ORDER BY key`;
const VIEWS =
  "SELECT keys.value, digest FROM json_each(?) AS keys LEFT JOIN configuration ON configuration.key = keys.value";
/** A view with its key is no shorter, which says how many can fit a page. */
const MIN_VIEW_BYTES = 32;

/** The keys of a page, and the last of them if more follow. */
type Selection = {
  readonly since: ConfigurationRevision;
  readonly keys: Key[];
  readonly bytes: number;
  readonly next?: Key;
};

/** The tenant's configuration, as `main` keeps it for workers to cache. */
export class ConfigurationTable {
  readonly #sql: SqlStorage;
  readonly #log: Log;
  /** Never less than the true size. It is measured again only when it nears the limit. */
  #ceiling = Number.POSITIVE_INFINITY;
  #measured: { readonly epoch: ConfigurationRevision; readonly size: number } | undefined;

  constructor(sql: SqlStorage, log: Log) {
    this.#sql = sql;
    this.#log = log;
  }

  /** Writes that do not grow the configuration always fit, so that a full tenant can still clean up. */
  fit(writes: readonly Write[]): boolean {
    // The operator writes this, and a tenant that could keep it out would keep its leaked tokens.
    if (writes.every(({ key }) => key === TRUST_KEY)) return true;
    const most = writes.reduce(
      (sum, { key, configures }) => sum + (configures?.digest ? key.length + configures.digest.length : 0),
      0,
    );
    if (most === 0) return true;
    this.#ceiling += most;
    if (this.#ceiling <= MAX_CONFIGURATION_BYTES) return true;
    const { size, replaced } = this.#sql
      .exec<{ size: number; replaced: number }>(
        `SELECT total(n) AS size, total(n) FILTER (WHERE key IN (SELECT value FROM json_each(?))) AS replaced
         FROM (SELECT key, length(key) + length(digest) AS n FROM configuration)`,
        JSON.stringify(writes.map(({ key }) => key)),
      )
      .one();
    this.#ceiling = size + most;
    // Marking an object as deleted grows its configuration view a little.
    return (
      size + most - replaced <= MAX_CONFIGURATION_BYTES ||
      (replaced > 0 && most - replaced < 256 && size < 1.1 * MAX_CONFIGURATION_BYTES)
    );
  }

  record(key: Key, digest: string | undefined): void {
    if (digest === undefined) this.#sql.exec("DELETE FROM configuration WHERE key = ?", key);
    else this.#sql.exec("INSERT OR REPLACE INTO configuration VALUES (?, ?)", key, digest);
  }

  /** Nothing, if the difference is larger than `maxBytes`. */
  changesSince(since: ConfigurationRevision, maxBytes: number): ConfigurationChanges | undefined {
    if (since < this.#log.compacted && since < this.#log.head.epoch && this.#size() > maxBytes) return undefined;
    const selection = this.#select(since, maxBytes, "");
    return selection.next === undefined && selection.bytes <= maxBytes ? this.#read(selection) : undefined;
  }

  /** It has at least one view, however large. */
  page(since: ConfigurationRevision, maxBytes: number, after: Key): ConfigurationChanges {
    return this.#read(this.#select(since, maxBytes, after));
  }

  withheld(since: ConfigurationRevision): ConfigurationChanges {
    return { epoch: this.#log.head.epoch, since, digests: [], withheld: this.#size() };
  }

  #select(from: ConfigurationRevision, maxBytes: number, after: Key): Selection {
    const { epoch } = this.#log.head;
    if (from >= epoch) return { since: epoch, keys: [], bytes: 0 };
    const since = from < this.#log.compacted ? 0 : from;
    const limit = Math.ceil(Math.min(maxBytes / MIN_VIEW_BYTES, Number.MAX_SAFE_INTEGER));
    const [query, ...span] = since ? [CHANGED_SIZES, since, epoch] : [ALL_SIZES];
    const keys: Key[] = [];
    let bytes = 0;
    for (const [key, size] of [...this.#sql.exec(query, ...span, after, limit + 1).raw<[Key, number]>()]) {
      if (keys.length && (keys.length === limit || bytes + size > maxBytes))
        return { since, keys, bytes, next: keys.at(-1) };
      keys.push(key);
      bytes += size;
    }
    return { since, keys, bytes };
  }

  #read({ since, keys, next }: Selection): ConfigurationChanges {
    const digests = keys.length ? [...this.#sql.exec(VIEWS, JSON.stringify(keys)).raw<[Key, string | null]>()] : [];
    return { epoch: this.#log.head.epoch, since, digests, next };
  }

  #size(): number {
    const { epoch } = this.#log.head;
    if (this.#measured?.epoch !== epoch) {
      const { size } = this.#sql.exec<{ size: number }>(`SELECT total(${SIZE}) AS size FROM configuration`).one();
      this.#measured = { epoch, size };
    }
    return this.#measured.size;
  }
}
