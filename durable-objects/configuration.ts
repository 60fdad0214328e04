import type { Key } from "../machinery/store/keys.ts";
import type { ConfigurationChanges, ConfigurationRevision, Write } from "../machinery/store/rpc.ts";
import { TRUST_KEY } from "../machinery/trust.ts";
import type { Log } from "./log.ts";

/** All configuration views travel in one RPC message, and live in every isolate that serves the tenant. */
export const MAX_CONFIGURATION_BYTES = 12 * 1024 * 1024;

const WHOLE = "SELECT key, digest FROM configuration";
/** A change of configuration is the row that sets the configuration revision to its own revision. */
const CHANGED = `SELECT key, digest FROM (SELECT DISTINCT key FROM log WHERE revision > ? AND revision <= ? AND epoch = revision)
  LEFT JOIN configuration USING (key)`;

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

  /** A difference that is larger than `maxBytes` is withheld. */
  changesSince(since: ConfigurationRevision, maxBytes?: number): ConfigurationChanges {
    const { epoch } = this.#log.head;
    if (since >= epoch) return { epoch, since: epoch, digests: [] };
    const isWhole = since < this.#log.compacted;
    const [query, ...span] = isWhole ? [WHOLE] : [CHANGED, since, epoch];
    if (maxBytes !== undefined && (isWhole ? this.#size() : this.#sizeOf(query, span)) > maxBytes)
      return { epoch, since, digests: [], withheld: this.#size() };
    return {
      epoch,
      since: isWhole ? 0 : since,
      digests: [...this.#sql.exec(query, ...span).raw<[Key, string | null]>()],
    };
  }

  #sizeOf(rows: string, bindings: readonly unknown[] = []): number {
    const query = `SELECT total(length(key) + ifnull(octet_length(digest), 0)) AS size FROM (${rows})`;
    return this.#sql.exec<{ size: number }>(query, ...bindings).one().size;
  }

  #size(): number {
    const { epoch } = this.#log.head;
    if (this.#measured?.epoch !== epoch) this.#measured = { epoch, size: this.#sizeOf(WHOLE) };
    return this.#measured.size;
  }
}
