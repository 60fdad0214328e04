import { MAIN } from "../machinery/store/placement.ts";
import type {
  CommitResult,
  ConfigurationChanges,
  ConfigurationRevision,
  Stale,
  Transaction,
} from "../machinery/store/rpc.ts";
import { AuditCollector } from "./audit-collector.ts";
import { COMPACTION_JOB, Compaction } from "./compaction.ts";
import type { ConfigurationRevisions } from "./configuration-revisions.ts";
import { Database } from "./database.ts";
import { Followers } from "./followers.ts";
import type { Place, StoreHost } from "./host.ts";
import { readingOf } from "./reading.ts";
import { Watchers } from "./watchers.ts";

/** Covers a crash between a change of configuration and its announcement. */
const ANNOUNCEMENT_JOB = "store/announce";
const ANNOUNCE_AGAIN_MS = 5000;
const MAX_UNASKED_BYTES = 64 * 1024;
/** While more compaction is to come. */
const USAGE_EVERY_MS = 600_000;

/** A store whose tenant is known to exist: its tables, and all that has to follow a commit. */
export class OpenStore {
  readonly #host: StoreHost;
  readonly #place: Place;
  readonly #revisions: ConfigurationRevisions;
  readonly #compaction: Compaction;
  #usagePostedAt = 0;
  readonly database: Database;
  readonly watchers: Watchers;
  readonly followers: Followers;
  readonly audit: AuditCollector;

  constructor(state: DurableObjectState, host: StoreHost, place: Place, revisions: ConfigurationRevisions) {
    this.#host = host;
    this.#place = place;
    this.#revisions = revisions;
    this.database = new Database(state.storage, host.now);
    const { log, sql } = this.database;
    revisions.learn({ since: log.head.epoch, epoch: log.head.epoch, revokedAt: log.head.revokedAt, keys: [] });
    this.watchers = new Watchers(state, log, revisions);
    this.followers = new Followers(sql, (store, call) => host.callStore(place.address, store, call));
    this.audit = new AuditCollector(this.database.auditLog, host, place);
    this.#compaction = new Compaction(this.database, this.watchers, host.retention);
  }

  staleSince(epoch: ConfigurationRevision): Stale {
    return { outcome: "stale", changes: this.#place.name === MAIN ? this.#unasked(epoch) : undefined };
  }

  /** Any number of requests may be told at once, so a large difference is left for one of them to ask for. */
  #unasked(since: ConfigurationRevision, ownBytes = 0): ConfigurationChanges | undefined {
    return this.database.configuration.changesSince(since, MAX_UNASKED_BYTES + ownBytes);
  }

  /** Nothing is awaited until the writes are in. A change of configuration then waits for the side stores to hear of it. */
  async commit(transaction: Transaction): Promise<CommitResult | Stale> {
    const { database, watchers, followers } = this;
    const { writes, guards = [], epoch } = transaction;
    if (!this.#revisions.areUnchanged(guards, epoch)) return this.staleSince(epoch);
    const now = this.#host.now();
    const before = database.log.head;
    const result = database.commit(transaction, now);
    if (result.outcome !== "committed") return result;

    const keys = writes.filter(({ configures }) => configures).map(({ key }) => key);
    if (keys.length && followers.names.length)
      database.jobs.queue({ kind: ANNOUNCEMENT_JOB, key: "", dueAt: now + ANNOUNCE_AGAIN_MS }, now);
    this.#compaction.queue(now);
    database.jobs.arm();
    watchers.notify();
    if (keys.length === 0) return result;

    const { head } = database.log;
    const announcement = { since: before.epoch, epoch: head.epoch, revokedAt: head.revokedAt, keys };
    const changes = this.#unasked(epoch, head.written - before.written);
    this.#revisions.learn(announcement);
    if (head.revokedAt > before.revokedAt) watchers.broadcast();
    await followers.announce(announcement);
    return { ...result, changes };
  }

  runJobs(isRetry?: boolean): Promise<void> {
    return this.database.jobs.drain(async (kind, key, hold) => {
      if (kind === COMPACTION_JOB) return this.#compact();
      // A sweep must not find a side store empty while that still takes the namespace for open.
      if (this.followers.announced < this.#revisions.epoch) await this.followers.announce(this.#revisions.current);
      return kind === ANNOUNCEMENT_JOB ? undefined : this.#host.runJob(this.#place, { kind, key, hold });
    }, isRetry);
  }

  async #compact(): Promise<number | undefined> {
    const { revision } = this.database.log.head;
    await this.audit.secure();
    const now = this.#host.now();
    const next = this.#compaction.run(now, revision);
    // Compaction follows every write, also those that no request made, so this costs no wake-up of its own.
    if (next !== undefined && now < this.#usagePostedAt + USAGE_EVERY_MS) return next;
    this.#usagePostedAt = now;
    await this.#host.postUsage(this.#place, readingOf(this.database, now));
    return next;
  }
}
