import { DurableObject } from "cloudflare:workers";
import { PING, PONG, WATCH_HEADER, type WatchRefusal, type WatchRequest } from "../machinery/store/frames.ts";
import type { Key } from "../machinery/store/keys.ts";
import { MAIN, parseStoreName } from "../machinery/store/placement.ts";
import type { Accounts, AuditSearch, Report } from "../machinery/store/reports.ts";
import type * as contract from "../machinery/store/rpc.ts";
import type { Staging } from "../machinery/store/staging.ts";
import { type Announcement, ConfigurationRevisions } from "./configuration-revisions.ts";
import { GroupCommit } from "./group-commit.ts";
import { readHistory } from "./history.ts";
import type { Peer, StoreHost } from "./host.ts";
import { KeyLocks } from "./key-locks.ts";
import { schemaVersion } from "./migrations.ts";
import { OpenStore, type Place } from "./open-store.ts";
import { Stage } from "./stage.ts";

type Refusal = contract.Stale | contract.Gone;

const GONE: contract.Gone = { outcome: "gone" };

/** One of a tenant's stores: the only writer of its history. These are its calls, and the configuration check before them. */
export class VersionedStore<Env> extends DurableObject<Env> implements contract.Store, Accounts, Staging, Peer {
  readonly #place: Place;
  readonly #stage = new Stage(this.ctx.storage);
  readonly #turns = new KeyLocks();
  readonly #group = new GroupCommit();
  #revisions = new ConfigurationRevisions();
  /** Absent until the tenant is known to exist. */
  #opened: OpenStore | undefined;
  /** Keeps a provisioning write that a deletion overtook from bringing the tenant back. */
  #wasErased = false;

  constructor(state: DurableObjectState, env: Env, host: StoreHost) {
    super(state, env);
    const { address, store } = parseStoreName(state.id.name ?? "");
    this.#place = { host, address, name: store };
    state.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
    if (store === MAIN && schemaVersion(state.storage.sql)) this.#open();
  }

  read(keys: readonly Key[], check: contract.ConfigurationCheck): Promise<contract.Checked<contract.Entries>> {
    return this.#behind(check, ({ database: { log, objects } }) => ({
      outcome: "read",
      head: log.head.revision,
      entries: keys.map((key) => objects.get(key)),
    }));
  }

  list(
    range: contract.Range,
    page: contract.PageRequest,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.Store["list"]> {
    return this.#behind(check, ({ database: { log, objects } }) => {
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
    check: contract.ConfigurationCheck,
    after?: { term: string; key: Key },
  ): ReturnType<contract.Store["holders"]> {
    return this.#behind(check, ({ database }) => ({
      outcome: "holders",
      holders: database.terms.holders(prefix, limit, after),
    }));
  }

  occupied(prefixes: readonly string[], check: contract.ConfigurationCheck): ReturnType<contract.Store["occupied"]> {
    return this.#behind(check, ({ database }) => ({
      outcome: "occupied",
      occupied: prefixes.map((prefix) => database.objects.hasAny(prefix)),
    }));
  }

  history(
    key: Key,
    request: contract.HistoryRequest,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.Store["history"]> {
    return this.#behind(check, ({ database }) => readHistory(this.ctx.storage.sql, database, key, request));
  }

  async commit(
    transaction: contract.Transaction,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.Store["commit"]> {
    await this.#group.join();
    const { id, writes, takesTurns, founds, isRepeat } = transaction;
    if (founds && !this.#opened && !this.#wasErased) this.#open();
    const contested = writes.find(({ key }) => this.#turns.isContested(key));
    if (contested) await this.#turns.take(contested.key, id);

    // A repeat may have committed under the configuration check that it no longer passes, and must not be replayed.
    const hasCommitted = isRepeat && (await this.#ready())?.database.log.revisionOf(id) !== undefined;
    const result = hasCommitted
      ? await this.#behind("confirmed", (opened) => opened.commit({ ...transaction, guards: [] }))
      : await this.#behind(check, (opened) => opened.commit(transaction));

    if (result.outcome === "conflict" && takesTurns) {
      await this.#turns.take(result.key, id);
      // Others have written while it waited, and what it lost to would only lose again.
      return { ...result, current: this.#opened?.database.objects.get(result.key) };
    }
    this.#turns.release(id);
    return result;
  }

  async giveUp(id: string): Promise<void> {
    this.#turns.release(id);
  }

  async configuration(since: contract.ConfigurationRevision): Promise<contract.ConfigurationChanges | contract.Gone> {
    return this.#opened?.database.digests.changesSince(since) ?? GONE;
  }

  async sideStores(): Promise<readonly string[]> {
    return this.#opened?.followers.names ?? [];
  }

  async report(report: Report): ReturnType<Accounts["report"]> {
    return this.#opened?.database.auditLog.accept(report, Date.now()) ?? GONE;
  }

  async auditBatches(search: AuditSearch): ReturnType<Accounts["auditBatches"]> {
    return this.#opened?.database.auditLog.batches(search) ?? [];
  }

  async counters(): ReturnType<Accounts["counters"]> {
    return this.#opened?.database.auditLog.totals.series ?? [];
  }

  async usage(): ReturnType<Accounts["usage"]> {
    const opened = await this.#ready();
    return opened ? { ...opened.database.usage(), watches: opened.watchers.count } : GONE;
  }

  async follow(store: string): Promise<Announcement | undefined> {
    this.#opened?.followers.add(store);
    return this.#opened && this.#revisions.standing;
  }

  async announce(announcement: Announcement): Promise<void> {
    const isNews = announcement.revokedAt > this.#revisions.revokedAt;
    this.#revisions.learn(announcement);
    if (isNews && this.ctx.getWebSockets().length) (this.#opened ?? this.#open()).watchers.broadcast();
  }

  async erase(): Promise<void> {
    // Nothing else runs meanwhile, so no side store can begin to follow a `main` that is going.
    await this.ctx.blockConcurrencyWhile(async () => {
      await this.#opened?.followers.erase();
      for (const socket of this.ctx.getWebSockets()) socket.close(1000);
      this.#opened?.watchers.forgetAll();
      this.#opened = undefined;
      this.#revisions = new ConfigurationRevisions();
      this.#wasErased = true;
      await this.ctx.storage.deleteAll();
    });
  }

  async stage(floor: contract.Revision): Promise<void> {
    if (this.#place.name === MAIN && !this.#opened && !this.#wasErased) this.#open();
    await this.#behind("confirmed", ({ database }) => this.#stage.begin(database, floor));
  }

  fill(transaction: contract.Transaction): ReturnType<Staging["fill"]> {
    return this.#behind("confirmed", async (opened) => {
      if (this.#stage.phase !== "filling") return GONE;
      const result = await opened.commit(transaction);
      const revision = result.outcome === "conflict" && opened.database.log.revisionOf(transaction.id);
      return revision ? { outcome: "committed", revision } : result;
    });
  }

  async seal(): Promise<boolean> {
    return (await this.#behind("confirmed", ({ database }) => this.#stage.seal(database))) === true;
  }

  release(): Promise<void> {
    return this.#stage.release();
  }

  async retire(epoch: contract.ConfigurationRevision): Promise<boolean> {
    if (this.#revisions.epoch > epoch) return false;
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
    this.#opened?.watchers.detach(socket);
  }

  override webSocketError(socket: WebSocket): void {
    this.#opened?.watchers.detach(socket);
  }

  override async alarm(): Promise<void> {
    // A job would take what a restore has yet to bring for deleted.
    if (this.#stage.phase) return;
    await (await this.#ready())?.runJobs();
  }

  #open(): OpenStore {
    this.#opened = new OpenStore(this.ctx, this.#place, this.#revisions);
    return this.#opened;
  }

  /** A side store that has just woken asks `main` whether the tenant lives, and at which configuration revision. */
  async #ready(): Promise<OpenStore | undefined> {
    if (this.#opened || this.#place.name === MAIN) return this.#opened;
    const revisions = this.#revisions;
    const standing = await this.#place.host.callPeer(this.#place.address, MAIN, (main) =>
      main.follow(this.#place.name),
    );
    const wasErased = revisions !== this.#revisions;
    if (!standing || wasErased) return undefined;
    revisions.learn(standing);
    return this.#opened ?? this.#open();
  }

  /** Runs `act` if the tenant lives and the configuration check holds, with nothing awaited in between. */
  async #behind<T>(
    check: contract.ConfigurationCheck,
    act: (opened: OpenStore) => T | Promise<T>,
  ): Promise<T | Refusal> {
    const opened = this.#opened ?? (await this.#ready());
    if (!opened) return GONE;
    return check !== "confirmed" && check.epoch < this.#revisions.epoch ? opened.staleSince(check.epoch) : act(opened);
  }
}
