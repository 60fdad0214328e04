import { COPYING_JOB } from "../machinery/store/copies.ts";
import type { Revision } from "../machinery/store/rpc.ts";
import type { Database } from "./database.ts";
import type { Head, Retention } from "./log.ts";
import type { Watchers } from "./watchers.ts";

export const COMPACTION_JOB = "store/compact";

/** Rows stay vacant for a quarter of the retention, which is until the next run. */
function whileVacant({ milliseconds, revisions, bytes }: Retention): Retention {
  return { milliseconds: 1.25 * milliseconds, revisions: 1.25 * revisions, bytes: 1.25 * bytes };
}

/** Keeps the log within its retention, from the job table. */
export class Compaction {
  readonly #database: Database;
  readonly #watchers: Watchers;
  readonly #retention: Retention;
  /** The head when the job was last queued. */
  #queuedAt: Head | undefined;

  constructor(database: Database, watchers: Watchers, retention: Retention) {
    this.#database = database;
    this.#watchers = watchers;
    this.#retention = retention;
  }

  /** For when the oldest change has aged; at once if the log has grown by a quarter of its bound. */
  queue(now: number): void {
    const { log, jobs } = this.#database;
    const { milliseconds, revisions, bytes } = this.#retention;
    const last = this.#queuedAt;
    if (last && log.head.revision - last.revision < revisions / 4 && log.head.written - last.written < bytes / 4)
      return;
    this.#queuedAt = log.head;
    const isLong = last !== undefined || log.head.revision - log.compacted > 2 * revisions;
    jobs.queue({ kind: COMPACTION_JOB, key: "", dueAt: isLong ? now : now + milliseconds }, now);
  }

  /** Compacts one batch. Returns when to go on, if anything is left. */
  run(now: number, atMost: Revision): number | undefined {
    const { log, sql } = this.#database;
    // A change that a provider has yet to get stays whatever its age. The bounds on size still hold.
    const isCopying = sql.exec("SELECT 1 FROM jobs WHERE kind = ? LIMIT 1", COPYING_JOB).toArray().length > 0;
    const retention = isCopying ? { ...this.#retention, milliseconds: now } : this.#retention;
    const revision = Math.max(log.compacted, Math.min(log.compactable(retention, now), atMost));
    const sweepable = (upTo: Revision): Revision =>
      // Nothing would take them over in a store that has gone quiet.
      upTo === log.head.revision ? upTo : Math.min(log.compactable(whileVacant(retention), now, log.swept), upTo);
    const swept = sweepable(revision);
    if (revision > log.compacted || swept > log.swept) {
      if (revision > log.compacted) this.#watchers.broadcast();
      this.#database.compact(revision, swept);
      if (log.compactable(retention, now) > revision || sweepable(revision) > swept) return now;
    }
    const oldest = log.oldestTime();
    if (oldest === undefined) this.#queuedAt = undefined;
    // Not sooner than a quarter of the window, or steady writes would keep the alarm ringing.
    const { milliseconds } = this.#retention;
    return oldest && Math.max(oldest + milliseconds, now + milliseconds / 4);
  }
}
