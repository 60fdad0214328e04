import { LRUCache } from "lru-cache";
import type { GroupResource } from "../../machinery/status.ts";
import type { Key } from "../../machinery/store/keys.ts";
import { MAIN, placement, type TenantAddress } from "../../machinery/store/placement.ts";
import type {
  Checked,
  CommitResult,
  Compacted,
  ConfigurationChanges,
  ConfigurationCheck,
  ConfigurationRevision,
  Entries,
  Future,
  Job,
  Lookup,
  Page,
  PageRequest,
  Range,
  Stale,
  Transaction,
  Write,
} from "../../machinery/store/rpc.ts";
import { Configuration } from "../config/configuration.ts";
import type { Env } from "../platform/env.ts";
import { callStore, type StoreStub } from "../platform/stubs.ts";
import { type TenantRecord, tenantRecordOf } from "../tenancy/record.ts";

/** The request was judged under old configuration, and wrote nothing. Let it pass: the configuration check replays it. */
export class StaleConfiguration extends Error {}

/** The tenant at this address was deleted, or never was. */
export class TenantGone extends Error {}

/** Parsed and compiled, configuration views take several times this. */
const CACHE_BYTES = 16 * 1024 * 1024;
const configurations = new LRUCache<string, Configuration>({
  maxSize: CACHE_BYTES,
  sizeCalculation: ({ bytes }) => bytes + 1024,
});

/** One request's view of one tenant: its configuration, and its stores behind the configuration check. */
export class Cluster {
  readonly #env: Env;
  readonly address: TenantAddress;
  #configuration: Configuration;
  #isConfirmed = false;

  private constructor(env: Env, address: TenantAddress) {
    this.#env = env;
    this.address = address;
    this.#configuration = configurations.get(address.id) ?? Configuration.NONE;
  }

  static async open(env: Env, address: TenantAddress): Promise<Cluster> {
    const cluster = new Cluster(env, address);
    if (cluster.#configuration === Configuration.NONE) await cluster.refresh();
    return cluster;
  }

  static async openCurrent(env: Env, address: TenantAddress): Promise<Cluster> {
    const cluster = new Cluster(env, address);
    await cluster.refresh();
    return cluster;
  }

  get configuration(): Configuration {
    return this.#configuration;
  }

  get tenant(): TenantRecord {
    return tenantRecordOf(this.#configuration);
  }

  /** What its tokens and their keys belong to. Unlike the address, it outlasts a restore. */
  get identity(): string {
    return this.tenant.metadata.uid ?? this.address.id;
  }

  storeOf(resource: GroupResource): string {
    return placement(resource, this.tenant.spec.ownStores ?? []);
  }

  /** Calls a store with the configuration check. If it passes, the configuration is confirmed at no further cost. */
  async call<T extends { outcome: string }>(
    store: string,
    call: (stub: StoreStub, check: ConfigurationCheck, isRepeat: boolean) => Promise<Checked<T>>,
  ): Promise<T> {
    const check = this.#isConfirmed ? "confirmed" : { epoch: this.#configuration.revision };
    const result = await callStore(this.#env, this.address, store, (stub, isRepeat) => call(stub, check, isRepeat));
    if (result.outcome === "gone") throw this.#gone();
    if (result.outcome === "stale") {
      const { changes } = result as Stale;
      if (changes) this.#adopt(changes);
      else await this.refresh();
      throw new StaleConfiguration();
    }
    this.#isConfirmed = true;
    return result as T;
  }

  read(store: string, keys: readonly Key[]): Promise<Entries> {
    return this.call<Entries>(store, (stub, check) => stub.read(keys, check));
  }

  list(store: string, range: Range, page: PageRequest): Promise<Page | Compacted | Future> {
    return this.call<Page | Compacted | Future>(store, (stub, check) => stub.list(range, page, check));
  }

  /** The holders of every term that starts with `prefix`, a page at a time. */
  async *holders(store: string, prefix: string, perPage: number): AsyncGenerator<Lookup["holders"]> {
    let after: Lookup["holders"][number] | undefined;
    do {
      const { holders } = await this.call<Lookup>(store, (stub, check) => stub.holders(prefix, perPage, check, after));
      yield holders;
      after = holders[perPage - 1];
    } while (after);
  }

  async commit(
    store: string,
    transaction: Omit<Transaction, "epoch">,
    epoch = this.#configuration.revision,
  ): Promise<CommitResult> {
    const result = await this.call<CommitResult>(store, (stub, check, isRepeat) =>
      stub.commit({ ...transaction, epoch, isRepeat }, check),
    );
    if (result.outcome === "committed" && result.changes) this.#adopt(result.changes);
    return result;
  }

  /** A commit of the server's own, with no guards, limits or turns. */
  write(store: string, writes: readonly Write[], jobs?: readonly Job[]): Promise<CommitResult> {
    return this.commit(store, { id: crypto.randomUUID(), writes, jobs });
  }

  async queue(store: string, kind: string, keys: readonly string[]): Promise<void> {
    const jobs = keys.map((key) => ({ kind, key }));
    if (jobs.length) await this.write(store, [], jobs);
  }

  giveUp(store: string, id: string): Promise<void> {
    return callStore(this.#env, this.address, store, (stub) => stub.giveUp(id));
  }

  sideStores(): Promise<readonly string[]> {
    return callStore(this.#env, this.address, MAIN, (stub) => stub.sideStores());
  }

  /** Comes before any answer or outside call that no store has vouched for. */
  async confirm(): Promise<void> {
    if (this.#isConfirmed) return;
    const { revision: epoch } = this.#configuration;
    await this.refresh();
    if (this.#configuration.revision !== epoch) throw new StaleConfiguration();
  }

  /** Brings the configuration up to date or, if the isolate has that much already, up to `atLeast`. */
  async refresh(atLeast?: ConfigurationRevision): Promise<void> {
    const cached = configurations.get(this.address.id);
    if (cached && cached.revision > this.#configuration.revision) this.#configuration = cached;
    if (atLeast !== undefined && this.#configuration.revision >= atLeast) return;
    const changes = await callStore(this.#env, this.address, MAIN, (stub) =>
      stub.configuration(this.#configuration.revision),
    );
    if ("outcome" in changes) throw this.#gone();
    this.#adopt(changes);
  }

  #adopt(changes: ConfigurationChanges): void {
    const cached = configurations.peek(this.address.id);
    const isAhead = cached !== undefined && cached.revision >= changes.epoch;
    this.#configuration = isAhead ? cached : this.#configuration.with(changes);
    if (!isAhead) configurations.set(this.address.id, this.#configuration);
    this.#isConfirmed = true;
  }

  #gone(): TenantGone {
    configurations.delete(this.address.id);
    return new TenantGone();
  }
}
