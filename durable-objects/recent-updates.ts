import type { Key } from "../machinery/store/keys.ts";
import type { Revision } from "../machinery/store/rpc.ts";
import type { Log } from "./log.ts";

export type Current = { readonly revision: Revision; readonly size: number };

/** How far the table `objects` may be behind, and so how much of the log a store reads when it wakes. */
export const MAX_LAG = 1000;

/**
 * The updates that are in the log, and not yet in the table `objects`. An object that keeps changing, as a Lease does, so
 * costs no row there. Nothing is at stake in a crash, since the end of the log has them all.
 */
export class RecentUpdates {
  /** In the order of their revisions. */
  readonly #byKey = new Map<Key, Current>();

  constructor(sql: SqlStorage, { compacted, head }: Log) {
    const query = `SELECT l.key, l.revision, l.size FROM log l CROSS JOIN objects o ON o.key = l.key
      WHERE l.revision > ? AND l.revision > o.revision ORDER BY l.revision`;
    for (const { key, ...current } of sql.exec<Current & { key: Key }>(
      query,
      Math.max(compacted, head.revision - MAX_LAG),
    ))
      this.set(key, current);
  }

  get(key: Key): Current | undefined {
    return this.#byKey.size ? this.#byKey.get(key) : undefined;
  }

  /** Without `current`, the table is up to date. */
  set(key: Key, current: Current | undefined): void {
    this.#byKey.delete(key);
    if (current) this.#byKey.set(key, current);
  }

  upTo(revision: Revision): [Key, Current][] {
    const due: [Key, Current][] = [];
    for (const entry of this.#byKey) {
      if (entry[1].revision > revision) break;
      due.push(entry);
    }
    return due;
  }
}
