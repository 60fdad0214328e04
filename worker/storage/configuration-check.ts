import { tooManyRequests } from "../../machinery/status.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type {
  Checked,
  ConfigurationChanges,
  ConfigurationCheck,
  ConfigurationRevision,
  Stale,
} from "../../machinery/store/rpc.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";
import type { CachedConfiguration } from "../config/configuration.ts";
import type { ConfigurationCache, ConfigurationHold } from "./configuration-cache.ts";
import { SMALL_CONFIGURATION_BYTES } from "./configuration-room.ts";
import { StaleConfiguration, TenantGone } from "./errors.ts";

const PAGE_BYTES = 512 * 1024;
/** Each pass takes what has changed during the last. */
const MAX_PASSES = 5;
const BYTES_PER_MICROSECOND = 100;

type CheckedCall<T, Stub> = (stub: Stub, check: ConfigurationCheck, isRepeat: boolean) => Promise<Checked<T>>;

export function keepsChanging(): Error {
  return tooManyRequests("the tenant's configuration keeps changing, please try again later", 1);
}

/** The configuration that one request is judged under, and whether a store has vouched for it yet. */
export class ConfigurationChecker {
  readonly #callStore: CallStore;
  readonly #address: TenantAddress;
  readonly #hold: ConfigurationHold;
  /** It stays behind a stale result, so that code which swallows the error cannot go on under what it has judged. */
  #judged: ConfigurationRevision;
  /** A revision that was current at some time since the request began. */
  #vouched = Number.POSITIVE_INFINITY;

  constructor(callStore: CallStore, cache: ConfigurationCache, address: TenantAddress, known?: CachedConfiguration) {
    this.#callStore = callStore;
    this.#address = address;
    this.#hold = cache.hold(address, known);
    this.#judged = this.configuration.revision;
  }

  get configuration(): CachedConfiguration {
    return this.#hold.configuration;
  }

  /** Sends the check along with a call. If it passes, the configuration is confirmed at no further cost. */
  call<T extends { outcome: string }>(store: string, call: CheckedCall<T, StoreStub>): Promise<T> {
    return this.callThrough(this.#callStore, store, call);
  }

  async callThrough<T extends { outcome: string }, Stub>(
    callStore: CallStore<Stub>,
    store: string,
    call: CheckedCall<T, Stub>,
  ): Promise<T> {
    const epoch = this.#judged;
    const check = epoch >= this.#vouched ? "confirmed" : { epoch };
    const result = await callStore(this.#address, store, (stub, isRepeat) => call(stub, check, isRepeat));
    if (result.outcome === "gone") throw this.#gone();
    const { changes } = result.outcome === "stale" || result.outcome === "committed" ? (result as Stale) : {};
    if (changes) this.#hold.advance(changes);
    if (result.outcome === "stale") {
      await this.#catchUp(changes?.epoch);
      throw new StaleConfiguration();
    }
    this.#vouch(epoch);
    return result as T;
  }

  async confirm(): Promise<void> {
    if (this.#vouched === Number.POSITIVE_INFINITY) await this.#update();
    if (this.#judged < this.#vouched) throw new StaleConfiguration();
  }

  /** Takes the current configuration, or any from `atLeast` on, for a request that has not been judged yet. */
  async load(atLeast?: ConfigurationRevision): Promise<void> {
    await this.#catchUp(atLeast);
    this.beginReplay();
  }

  beginReplay(): void {
    this.#judged = this.configuration.revision;
  }

  #vouch(revision: ConfigurationRevision): void {
    this.#vouched = Math.min(this.#vouched, revision);
  }

  async #catchUp(atLeast = Number.POSITIVE_INFINITY): Promise<void> {
    await this.#hold.catchUp();
    if (this.#hold.whole.revision < atLeast) await this.#update();
    else this.#vouch(atLeast);
  }

  async #update(): Promise<void> {
    const changes = await this.#ask(this.#hold.whole.revision, SMALL_CONFIGURATION_BYTES);
    if (changes.withheld === undefined) this.#hold.advance(changes);
    else await this.#hold.loadLarge(changes.withheld, changes.epoch, (base) => this.#loadInPages(base));
    this.#vouch(changes.epoch);
  }

  /** Pages may show different revisions. Their sum is then no configuration yet, but one more difference makes it one. */
  async #loadInPages(base: CachedConfiguration): Promise<CachedConfiguration> {
    let draft = base;
    for (let pass = 1; pass <= MAX_PASSES; pass++) {
      const from = draft.revision;
      const first = await this.#page(from, "");
      draft = draft.with(first);
      let { epoch, since, next } = first;
      while (next !== undefined && since === first.since) {
        const page = await this.#page(first.since, next);
        ({ epoch, since, next } = page);
        draft = draft.withMore(page);
      }
      // The store has compacted the history of the difference meanwhile.
      if (since !== first.since) draft = base;
      else if (epoch === first.epoch) return draft;
    }
    throw keepsChanging();
  }

  async #page(since: ConfigurationRevision, after: Key): Promise<ConfigurationChanges> {
    await this.#hold.share.turn();
    return this.#ask(since, PAGE_BYTES, after);
  }

  async #ask(since: ConfigurationRevision, maxBytes: number, after?: Key): Promise<ConfigurationChanges> {
    const changes = await this.#callStore(this.#address, MAIN, (stub) => stub.configuration(since, maxBytes, after));
    if ("outcome" in changes) throw this.#gone();
    const bytes = changes.digests.reduce((sum, [, view]) => sum + (view?.length ?? 0), 0);
    if (bytes) this.#hold.share.charge(bytes / BYTES_PER_MICROSECOND);
    return changes;
  }

  #gone(): TenantGone {
    this.#hold.forget();
    return new TenantGone();
  }
}
