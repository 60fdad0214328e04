import { DurableObject } from "cloudflare:workers";
import { PING, PONG, WATCH_HEADER, type WatchRefusal, type WatchRequest } from "../machinery/store/frames.ts";
import type { Key } from "../machinery/store/keys.ts";
import { MAIN, parseStoreName, type TenantAddress } from "../machinery/store/placement.ts";
import type { Accounts, AuditSearch, Report } from "../machinery/store/reports.ts";
import type { Staging } from "../machinery/store/staging.ts";
import type * as contract from "../machinery/store/store.ts";
import { Database } from "./database.ts";
import { type Announcement, Epochs } from "./epochs.ts";
import { Followers } from "./followers.ts";
import { GroupCommit } from "./group-commit.ts";
import { readHistory } from "./history.ts";
import type { Retention } from "./log.ts";
import { schemaVersion } from "./migrations.ts";
import { Stage } from "./stage.ts";
import { Turns } from "./turns.ts";
import { Watchers } from "./watchers.ts";

/** What the stores of one tenant ask of each other. */
export interface Peer {
  follow(store: string): Promise<Announcement | undefined>;
  announce(announcement: Announcement): Promise<void>;
  erase(): Promise<void>;
}

/** What the entry module supplies. */
export interface StoreHost {
  readonly retention: Retention;
  callPeer<T>(address: TenantAddress, store: string, call: (peer: Peer) => Promise<T>): Promise<T>;
  runJob(address: TenantAddress, store: string, kind: string, key: string): Promise<number | undefined>;
}

type Parts = { readonly database: Database; readonly watchers: Watchers; readonly followers: Followers };
type Refusal = contract.Stale | contract.Gone;

const GONE: contract.Gone = { outcome: "gone" };
const COMPACT = "store/compact";
const ANNOUNCE = "store/announce";
const ANNOUNCE_AGAIN_MS = 5000;

/** One of a tenant's stores: the only writer of its history. */
export class VersionedStore<Env> extends DurableObject<Env> implements contract.Store, Accounts, Staging, Peer {
  readonly #host: StoreHost;
  readonly #address: TenantAddress;
  readonly #name: string;
  readonly #stage = new Stage(this.ctx.storage);
  readonly #turns = new Turns();
  readonly #group = new GroupCommit();
  #epochs = new Epochs();
  /** Every side store is known to have reached this epoch. */
  #announced: contract.Epoch = 0;
  /** Absent until the tenant is known to exist. */
  #parts: Parts | undefined;
  /** Keeps a founding write that a deletion overtook from bringing the tenant back. */
  #wasErased = false;
  /** The head when compaction was last queued. */
  #compactionQueuedAt: { revision: number; written: number } | undefined;

  constructor(state: DurableObjectState, env: Env, host: StoreHost) {
    super(state, env);
    const { address, store } = parseStoreName(state.id.name ?? "");
    this.#host = host;
    this.#address = address;
    this.#name = store;
    state.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
    if (store === MAIN && schemaVersion(state.storage.sql)) this.#open();
  }

  read(keys: readonly Key[], fence: contract.Fence): Promise<contract.Fenced<contract.Entries>> {
    return this.#behind(fence, ({ database: { log, objects } }) => ({
      outcome: "read",
      head: log.head.revision,
      entries: keys.map((key) => objects.get(key)),
    }));
  }

  list(range: contract.Range, page: contract.PageRequest, fence: contract.Fence): ReturnType<contract.Store["list"]> {
    return this.#behind(fence, ({ database: { log, objects } }) => {
      const { revision = log.head.revision } = page;
      if (revision > log.head.revision) return { outcome: "future", head: log.head.revision };
      return revision < log.compacted
        ? { outcome: "compacted", oldest: log.compacted }
        : objects.page(range, page, revision);
    });
  }

  holders(
    prefix: string,
    limit: number,
    fence: contract.Fence,
    after?: { term: string; key: Key },
  ): ReturnType<contract.Store["holders"]> {
    return this.#behind(fence, ({ database }) => ({
      outcome: "holders",
      holders: database.terms.holders(prefix, limit, after),
    }));
  }

  occupied(prefixes: readonly string[], fence: contract.Fence): ReturnType<contract.Store["occupied"]> {
    return this.#behind(fence, ({ database }) => ({
      outcome: "occupied",
      occupied: prefixes.map((prefix) => database.objects.hasAny(prefix)),
    }));
  }

  history(key: Key, request: contract.HistoryRequest, fence: contract.Fence): ReturnType<contract.Store["history"]> {
    return this.#behind(fence, ({ database }) => readHistory(this.ctx.storage.sql, database, key, request));
  }

  async commit(transaction: contract.Transaction, fence: contract.Fence): ReturnType<contract.Store["commit"]> {
    await this.#group.join();
    const { id, writes, takesTurns, founds, isRepeat } = transaction;
    if (founds && !this.#parts && !this.#wasErased) this.#open();
    const contested = writes.find(({ key }) => this.#turns.isContested(key));
    if (contested) await this.#turns.take(contested.key, id);

    // A repeat may have committed under the fence that it no longer passes, and must not be replayed.
    const hasCommitted = isRepeat && (await this.#ready())?.database.log.revisionOf(id) !== undefined;
    const result = hasCommitted
      ? await this.#behind("confirmed", (parts) => this.#apply(parts, { ...transaction, guards: [] }))
      : await this.#behind(fence, (parts) => this.#apply(parts, transaction));

    if (result.outcome === "conflict" && takesTurns) {
      await this.#turns.take(result.key, id);
      // Others have written while it waited, and what it lost to would only lose again.
      return { ...result, current: this.#parts?.database.objects.get(result.key) };
    }
    this.#turns.release(id);
    return result;
  }

  async giveUp(id: string): Promise<void> {
    this.#turns.release(id);
  }

  async configuration(since: contract.Epoch): Promise<contract.ConfigurationChanges | contract.Gone> {
    return this.#parts?.database.digests.changesSince(since) ?? GONE;
  }

  async sideStores(): Promise<readonly string[]> {
    return this.#parts?.followers.names ?? [];
  }

  async report(report: Report): ReturnType<Accounts["report"]> {
    return this.#parts?.database.journal.accept(report, Date.now()) ?? GONE;
  }

  async auditBatches(search: AuditSearch): ReturnType<Accounts["auditBatches"]> {
    return this.#parts?.database.journal.batches(search) ?? [];
  }

  async counters(): ReturnType<Accounts["counters"]> {
    return this.#parts?.database.journal.totals.series ?? [];
  }

  async usage(): ReturnType<Accounts["usage"]> {
    const parts = await this.#ready();
    return parts ? { ...parts.database.usage(), watches: parts.watchers.count } : GONE;
  }

  async follow(store: string): Promise<Announcement | undefined> {
    this.#parts?.followers.add(store);
    return this.#parts && this.#standing();
  }

  async announce(announcement: Announcement): Promise<void> {
    const isNews = announcement.revokedAt > this.#epochs.revokedAt;
    this.#epochs.learn(announcement);
    if (isNews && this.ctx.getWebSockets().length) (this.#parts ?? this.#open()).watchers.broadcast();
  }

  async erase(): Promise<void> {
    // Nothing else runs meanwhile, so no side store can begin to follow a `main` that is going.
    await this.ctx.blockConcurrencyWhile(async () => {
      await this.#toFollowers((peer) => peer.erase());
      for (const socket of this.ctx.getWebSockets()) socket.close(1000);
      this.#parts?.watchers.forgetAll();
      this.#parts = this.#compactionQueuedAt = undefined;
      this.#epochs = new Epochs();
      this.#announced = 0;
      this.#wasErased = true;
      await this.ctx.storage.deleteAll();
    });
  }

  async stage(floor: contract.Revision): Promise<void> {
    if (this.#name === MAIN && !this.#parts && !this.#wasErased) this.#open();
    await this.#behind("confirmed", ({ database }) => this.#stage.begin(database, floor));
  }

  fill(transaction: contract.Transaction): ReturnType<Staging["fill"]> {
    return this.#behind("confirmed", async (parts) => {
      if (this.#stage.phase !== "filling") return GONE;
      const result = await this.#apply(parts, transaction);
      const revision = result.outcome === "conflict" && parts.database.log.revisionOf(transaction.id);
      return revision ? { outcome: "committed", revision } : result;
    });
  }

  async seal(): Promise<boolean> {
    return (await this.#behind("confirmed", ({ database }) => this.#stage.seal(database))) === true;
  }

  release(): Promise<void> {
    return this.#stage.release();
  }

  async retire(epoch: contract.Epoch): Promise<boolean> {
    if (this.#epochs.epoch > epoch) return false;
    await this.erase();
    return true;
  }

  /** Opens a watch. */
  override async fetch(request: Request): Promise<Response> {
    const watch: WatchRequest = JSON.parse(decodeURIComponent(request.headers.get(WATCH_HEADER) ?? ""));
    const answer = await this.#behind<Response | WatchRefusal>(watch.fence, ({ database: { log }, watchers }) => {
      const { range, after = log.head.revision, mostWatches } = watch;
      if (after < log.compacted) return { outcome: "compacted", oldest: log.compacted };
      if (watchers.count >= mostWatches) return { outcome: "crowded" };
      const { 0: theirs, 1: ours } = new WebSocketPair();
      watchers.attach(ours, range, after);
      return new Response(null, { status: 101, webSocket: theirs });
    });
    return answer instanceof Response ? answer : Response.json(answer);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#parts?.watchers.detach(socket);
  }

  override webSocketError(socket: WebSocket): void {
    this.#parts?.watchers.detach(socket);
  }

  override async alarm(): Promise<void> {
    // A job would take what a restore has yet to bring for deleted.
    if (this.#stage.phase) return;
    const parts = await this.#ready();
    await parts?.database.jobs.drain(async (kind, key) => {
      if (kind === COMPACT) return this.#compact(parts);
      // A sweep must not find a side store empty while that still takes the namespace for open.
      if (this.#announced < this.#epochs.epoch) await this.#announce(this.#standing());
      return kind === ANNOUNCE ? undefined : this.#host.runJob(this.#address, this.#name, kind, key);
    });
  }

  #open(): Parts {
    const database = new Database(this.ctx.storage);
    const { epoch, revokedAt } = database.log.head;
    this.#epochs.learn({ since: epoch, epoch, revokedAt, keys: [] });
    const watchers = new Watchers(this.ctx, database.log, this.#epochs);
    this.#parts = { database, watchers, followers: new Followers(database.sql) };
    return this.#parts;
  }

  /** A side store that has just woken asks `main` whether the tenant lives, and at which epoch. */
  async #ready(): Promise<Parts | undefined> {
    if (this.#parts || this.#name === MAIN) return this.#parts;
    const epochs = this.#epochs;
    const standing = await this.#host.callPeer(this.#address, MAIN, (main) => main.follow(this.#name));
    const wasErased = epochs !== this.#epochs;
    if (!standing || wasErased) return undefined;
    epochs.learn(standing);
    return this.#parts ?? this.#open();
  }

  /** Runs `act` if the tenant lives and the fence holds, with nothing awaited in between. */
  async #behind<T>(fence: contract.Fence, act: (parts: Parts) => T | Promise<T>): Promise<T | Refusal> {
    const parts = this.#parts ?? (await this.#ready());
    if (!parts) return GONE;
    return fence !== "confirmed" && fence.epoch < this.#epochs.epoch ? this.#stale(parts, fence.epoch) : act(parts);
  }

  #stale({ database }: Parts, epoch: contract.Epoch): contract.Stale {
    return { outcome: "stale", changes: this.#name === MAIN ? database.digests.changesSince(epoch) : undefined };
  }

  #standing(): Announcement {
    const { epoch, revokedAt } = this.#epochs;
    return { since: epoch, epoch, revokedAt, keys: [] };
  }

  async #apply(parts: Parts, transaction: contract.Transaction): Promise<contract.CommitResult | contract.Stale> {
    const { database, watchers, followers } = parts;
    const { writes, guards = [], epoch } = transaction;
    if (!this.#epochs.areUnchanged(guards, epoch)) return this.#stale(parts, epoch);
    const now = Date.now();
    const before = database.log.head;
    const result = database.commit(transaction, now);
    if (result.outcome !== "committed") return result;

    const keys = writes.filter(({ configures }) => configures).map(({ key }) => key);
    if (keys.length && followers.names.length)
      database.jobs.queue({ kind: ANNOUNCE, key: "", dueAt: now + ANNOUNCE_AGAIN_MS }, now);
    this.#queueCompaction(database, now);
    database.jobs.arm();
    watchers.notify();
    if (keys.length === 0) return result;

    const { head } = database.log;
    const announcement = { since: before.epoch, epoch: head.epoch, revokedAt: head.revokedAt, keys };
    const changes = database.digests.changesSince(epoch);
    this.#epochs.learn(announcement);
    if (head.revokedAt > before.revokedAt) watchers.broadcast();
    await this.#announce(announcement);
    return { ...result, changes };
  }

  async #announce(announcement: Announcement): Promise<void> {
    await this.#toFollowers((peer) => peer.announce(announcement));
    this.#announced = Math.max(this.#announced, announcement.epoch);
  }

  async #toFollowers(call: (peer: Peer) => Promise<void>): Promise<void> {
    await Promise.all(this.#parts?.followers.names.map((name) => this.#host.callPeer(this.#address, name, call)) ?? []);
  }

  /** For when the oldest change has aged; at once if the log has grown by a quarter of its bound. */
  #queueCompaction({ log, jobs }: Database, now: number): void {
    const { milliseconds, revisions, bytes } = this.#host.retention;
    const last = this.#compactionQueuedAt;
    if (last && log.head.revision - last.revision < revisions / 4 && log.head.written - last.written < bytes / 4)
      return;
    this.#compactionQueuedAt = log.head;
    const isLong = last !== undefined || log.head.revision - log.compacted > 2 * revisions;
    jobs.queue({ kind: COMPACT, key: "", dueAt: isLong ? now : now + milliseconds }, now);
  }

  #compact({ database, watchers }: Parts): number | undefined {
    const { log } = database;
    const { retention } = this.#host;
    const now = Date.now();
    const revision = log.compactable(retention, now);
    if (revision > log.compacted) {
      watchers.broadcast();
      database.compact(revision);
      if (log.compactable(retention, now) > revision) return now;
    }
    const oldest = log.oldestTime();
    if (oldest === undefined) this.#compactionQueuedAt = undefined;
    // Not sooner than a quarter of the window, or steady writes would keep the alarm ringing.
    return oldest && Math.max(oldest + retention.milliseconds, now + retention.milliseconds / 4);
  }
}
