import { DurableObject } from "cloudflare:workers";
import type { Clock } from "../machinery/clock.ts";
import type { Copying, Shipment } from "../machinery/store/copies.ts";
import { PING, PONG, WATCH_HEADER, type WatchRefusal, type WatchRequest } from "../machinery/store/frames.ts";
import type { Key } from "../machinery/store/keys.ts";
import { parseStoreName } from "../machinery/store/placement.ts";
import type { Accounts, AuditSearch, Report } from "../machinery/store/reports.ts";
import type * as contract from "../machinery/store/rpc.ts";
import type { Inheritance, Staging } from "../machinery/store/staging.ts";
import type { Announcement, Peer, StoreStub } from "../machinery/store/stub.ts";
import { CommitQueue } from "./commit-queue.ts";
import { readChanges, takeShipment } from "./copies.ts";
import { DiskProbe } from "./disk-probe.ts";
import { readHistory } from "./history.ts";
import type { StoreHost } from "./host.ts";
import { GONE, Lifecycle } from "./lifecycle.ts";
import { readingOf } from "./reading.ts";
import { Stage } from "./stage.ts";

const MARK = "mark";

/** One of a tenant's stores, and the only writer of its history. This class only routes the calls that it gets. */
export class VersionedStore<Env> extends DurableObject<Env> implements StoreStub {
  readonly #now: Clock;
  readonly #startedAt: number;
  readonly #lifecycle: Lifecycle;
  readonly #commits: CommitQueue;
  readonly #disk: DiskProbe;
  readonly #stage = new Stage(this.ctx.storage);

  constructor(state: DurableObjectState, env: Env, host: StoreHost) {
    super(state, env);
    const { address, store } = parseStoreName(state.id.name ?? "");
    state.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
    this.#now = host.now;
    this.#startedAt = host.now();
    this.#lifecycle = new Lifecycle(state, host, { address, name: store, stub: this });
    this.#disk = new DiskProbe(state.storage, host.now);
    this.#commits = new CommitQueue(this.#lifecycle);
  }

  read(
    keys: readonly Key[],
    check: contract.ConfigurationCheck,
    maxBytes = Number.POSITIVE_INFINITY,
  ): Promise<contract.Checked<contract.Entries>> {
    return this.#lifecycle.checked<contract.Entries>(check, ({ database: { log, objects } }) => {
      const entries = keys.map((key) => objects.get(key));
      const bytes = entries.reduce((sum, entry) => sum + (entry?.body.length ?? 0), 0);
      const head = log.head.revision;
      return bytes > maxBytes
        ? { outcome: "read", head, entries: [], withheld: bytes }
        : { outcome: "read", head, entries };
    });
  }

  events(
    range: contract.Range,
    after: contract.Revision,
    until: contract.Revision,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.StoreRpc["events"]> {
    return this.#lifecycle.checked<contract.Events | contract.Compacted>(check, ({ database: { log }, watchers }) =>
      after < log.compacted
        ? { outcome: "compacted", oldest: log.compacted }
        : { outcome: "events", frame: watchers.deferred(range, after, until) },
    );
  }

  list(
    range: contract.Range,
    page: contract.PageRequest,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.StoreRpc["list"]> {
    return this.#lifecycle.checked(check, ({ database }) => {
      const { log, objects } = database;
      const { revision = log.head.revision } = page;
      if (revision > log.head.revision) return { outcome: "future", head: log.head.revision };
      const oldest = page.revision === undefined ? 0 : database.oldestOf(range.prefix);
      return revision < oldest ? { outcome: "compacted", oldest } : objects.page(range, page, revision);
    });
  }

  holders(
    prefix: string,
    limit: number,
    check: contract.ConfigurationCheck,
    after?: contract.IndexEntry,
  ): ReturnType<contract.StoreRpc["holders"]> {
    return this.#lifecycle.checked(check, ({ database }) => ({
      outcome: "holders",
      holders: database.index.lookUp(prefix, limit, after),
    }));
  }

  async markAwaiting(term: string): Promise<void> {
    (await this.#lifecycle.ready())?.database.index.markAwaiting(term);
  }

  occupied(prefixes: readonly string[], check: contract.ConfigurationCheck): ReturnType<contract.StoreRpc["occupied"]> {
    return this.#lifecycle.checked(check, ({ database }) => ({
      outcome: "occupied",
      occupied: prefixes.map((prefix) => database.objects.hasAny(prefix)),
    }));
  }

  history(
    key: Key,
    request: contract.HistoryRequest,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.StoreRpc["history"]> {
    return this.#lifecycle.checked(check, ({ database }) => readHistory(this.ctx.storage.sql, database, key, request));
  }

  commit(
    transaction: contract.Transaction,
    check: contract.ConfigurationCheck,
  ): ReturnType<contract.StoreRpc["commit"]> {
    return this.#commits.commit(transaction, check);
  }

  together(calls: readonly contract.SharedCall[]): ReturnType<contract.StoreRpc["together"]> {
    return Promise.all(
      calls.map(({ method, args }) => (method === "read" ? this.read(...args) : this.#commits.commitAtOnce(...args))),
    );
  }

  async age(): Promise<number> {
    return this.#now() - this.#startedAt;
  }

  changes(
    ranges: readonly contract.Range[],
    after: contract.Revision,
    check: contract.ConfigurationCheck,
  ): ReturnType<Copying["changes"]> {
    return this.#lifecycle.checked(check, ({ database }) => readChanges(database.log, ranges, after));
  }

  copy(shipment: Shipment): ReturnType<Copying["copy"]> {
    return this.#lifecycle.checked("confirmed", (opened) => takeShipment(opened, shipment, this.#now()));
  }

  async giveUp(id: string): Promise<void> {
    this.#commits.unlock(id);
  }

  async hasJob({ kind, key }: Pick<contract.Job, "kind" | "key">): Promise<boolean> {
    const query = "SELECT 1 FROM jobs WHERE kind = ? AND key = ?";
    return Boolean(this.#lifecycle.opened?.database.sql.exec(query, kind, key).toArray().length);
  }

  async dropJob({ kind, key }: Pick<contract.Job, "kind" | "key">): Promise<void> {
    this.#lifecycle.opened?.database.sql.exec("DELETE FROM jobs WHERE kind = ? AND key = ?", kind, key);
  }

  async configuration(
    since: contract.ConfigurationRevision,
    maxBytes = Number.POSITIVE_INFINITY,
    after?: Key,
  ): Promise<contract.ConfigurationChanges | contract.Gone> {
    const database = this.#lifecycle.opened?.database;
    // A restore that crashed may have staged the store, and not given it a tenant.
    if (!database?.log.head.epoch) return GONE;
    const { configuration } = database;
    if (after !== undefined) return configuration.page(since, maxBytes, after);
    return configuration.changesSince(since, maxBytes) ?? configuration.withheld(since);
  }

  async sideStores(): Promise<readonly string[]> {
    return this.#lifecycle.opened?.followers.names ?? [];
  }

  async report(report: Report): ReturnType<Accounts["report"]> {
    const { opened } = this.#lifecycle;
    return opened ? { ...(await opened.audit.report(report)), reading: readingOf(opened.database, this.#now()) } : GONE;
  }

  async collectAudit(stores: readonly string[]): Promise<void> {
    await this.#lifecycle.opened?.audit.collect(stores);
  }

  async committedEvents(after: contract.Revision): ReturnType<Accounts["committedEvents"]> {
    return (await this.#lifecycle.ready())?.database.auditLog.committedAfter(after) ?? GONE;
  }

  async auditBatches(search: AuditSearch): ReturnType<Accounts["auditBatches"]> {
    return this.#lifecycle.opened?.database.auditLog.batches(search) ?? [];
  }

  async counters(): ReturnType<Accounts["counters"]> {
    return this.#lifecycle.opened?.database.auditLog.counters ?? [];
  }

  async usage(): ReturnType<Accounts["usage"]> {
    const opened = await this.#lifecycle.ready();
    if (!opened) return GONE;
    const { database, watchers } = opened;
    return { ...database.usage(), watches: watchers.count, reading: readingOf(database, this.#now()) };
  }

  async follow(store: string, isEmpty?: boolean): ReturnType<Peer["follow"]> {
    const { opened, revisions } = this.#lifecycle;
    if (!isEmpty) opened?.followers.add(store);
    return opened && { ...revisions.current, isKnown: opened.followers.names.includes(store) };
  }

  async announce(announcement: Announcement): Promise<void> {
    this.#lifecycle.learn(announcement);
  }

  erase(): Promise<void> {
    return this.#lifecycle.erase();
  }

  async stage(floor: contract.Revision): Promise<void> {
    this.#lifecycle.provision();
    await this.#lifecycle.checked("confirmed", ({ database }) => this.#stage.begin(database, floor));
  }

  fill(transaction: contract.Transaction): ReturnType<Staging["fill"]> {
    return this.#lifecycle.checked("confirmed", async (opened) => {
      if (this.#stage.phase !== "filling") return GONE;
      const result = await opened.commit(transaction);
      const revision = result.outcome === "conflict" && opened.database.log.revisionOf(transaction.id);
      return revision ? { outcome: "committed", revision } : result;
    });
  }

  async seal(): Promise<boolean> {
    return (await this.#lifecycle.checked("confirmed", ({ database }) => this.#stage.seal(database))) === true;
  }

  release(): Promise<void> {
    return this.#stage.release(this.#now());
  }

  async auditAfter(batch: number): ReturnType<Staging["auditAfter"]> {
    return this.#lifecycle.opened?.database.auditLog.batchesAfter(batch) ?? [];
  }

  async inherit(inheritance: Inheritance): Promise<number> {
    return (await this.#lifecycle.ready())?.database.inherit(inheritance) ?? Number.MAX_SAFE_INTEGER;
  }

  verify(isThorough = false): Promise<void> {
    return this.#lifecycle.verify(isThorough);
  }

  async isMarked(): Promise<boolean> {
    return this.ctx.storage.kv.get(MARK) === true;
  }

  async mark(): Promise<void> {
    if (!(await this.isMarked())) this.ctx.storage.kv.put(MARK, true);
  }

  probeDisk(): Promise<void> {
    return this.#disk.run();
  }

  async retire(epoch: contract.ConfigurationRevision): Promise<boolean> {
    if (this.#lifecycle.revisions.epoch > epoch) return false;
    await this.erase();
    return true;
  }

  /** Opens a watch. */
  override async fetch(request: Request): Promise<Response> {
    const watch: WatchRequest = JSON.parse(decodeURIComponent(request.headers.get(WATCH_HEADER) ?? ""));
    const answer = await this.#lifecycle.checked<Response | WatchRefusal>(watch.fence, ({ database, watchers }) => {
      const { range, after = database.log.head.revision, mostWatches, defers } = watch;
      const oldest = database.oldestOf(range.prefix);
      if (after < oldest) return { outcome: "compacted", oldest };
      if (watchers.count >= mostWatches) return { outcome: "crowded" };
      const { 0: theirs, 1: ours } = new WebSocketPair();
      watchers.attach(ours, { ...range, defers }, after);
      return new Response(null, { status: 101, webSocket: theirs });
    });
    return answer instanceof Response ? answer : Response.json(answer);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#lifecycle.opened?.watchers.detach(socket);
  }

  override webSocketError(socket: WebSocket): void {
    this.#lifecycle.opened?.watchers.detach(socket);
  }

  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    // A job would take what a restore has yet to bring for deleted.
    if (this.#stage.phase) return;
    await (await this.#lifecycle.ready())?.runJobs(info?.isRetry);
  }
}
