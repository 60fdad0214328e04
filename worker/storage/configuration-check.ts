import type { TenantAddress } from "../../machinery/store/placement.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Checked, ConfigurationChanges, ConfigurationCheck, Stale } from "../../machinery/store/rpc.ts";
import type { CallStore, StoreStub } from "../../machinery/store/stub.ts";
import type { CachedConfiguration } from "../config/configuration.ts";
import { type ConfigurationCache, SMALL_CONFIGURATION_BYTES } from "./configuration-cache.ts";
import { StaleConfiguration, TenantGone } from "./errors.ts";

type CheckedCall<T, Stub> = (stub: Stub, check: ConfigurationCheck, isRepeat: boolean) => Promise<Checked<T>>;

/** The configuration that one request is judged under, and whether a store has vouched for it yet. */
export class ConfigurationChecker {
  readonly #callStore: CallStore;
  readonly #cache: ConfigurationCache;
  readonly #address: TenantAddress;
  #isConfirmed = false;
  configuration: CachedConfiguration;

  constructor(callStore: CallStore, cache: ConfigurationCache, address: TenantAddress, known?: CachedConfiguration) {
    this.#callStore = callStore;
    this.#cache = cache;
    this.#address = address;
    this.configuration = cache.get(address, known);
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
    const check = this.#isConfirmed ? "confirmed" : { epoch: this.configuration.revision };
    const result = await callStore(this.#address, store, (stub, isRepeat) => call(stub, check, isRepeat));
    if (result.outcome === "gone") throw this.#gone();
    const { changes } = result.outcome === "stale" || result.outcome === "committed" ? (result as Stale) : {};
    if (changes) this.#adopt(changes);
    else if (result.outcome === "stale") await this.load();
    if (result.outcome === "stale") throw new StaleConfiguration();
    this.#isConfirmed = true;
    return result as T;
  }

  async confirm(): Promise<void> {
    if (this.#isConfirmed) return;
    const { revision } = this.configuration;
    await this.load();
    if (this.configuration.revision !== revision) throw new StaleConfiguration();
  }

  /** Takes the current configuration, or any from `atLeast` on, for a request that has not been judged yet. */
  async load(atLeast = Number.POSITIVE_INFINITY): Promise<void> {
    const known = this.#cache.get(this.#address, this.configuration);
    if (known.revision >= atLeast) {
      this.configuration = known;
      this.#isConfirmed = true;
      return;
    }
    const withheld = await this.#fetch(known, SMALL_CONFIGURATION_BYTES);
    if (withheld === undefined) return;
    using room = await this.#cache.makeRoom(this.#address, withheld, known.revision);
    await (room ? this.#fetch(known) : this.load(atLeast));
  }

  /** If the difference is larger than `maxBytes`, it gives the size of the whole instead of taking that. */
  async #fetch(known: CachedConfiguration, maxBytes?: number): Promise<number | undefined> {
    const changes = await this.#callStore(this.#address, MAIN, (stub) => stub.configuration(known.revision, maxBytes));
    if ("outcome" in changes) throw this.#gone();
    if (changes.withheld !== undefined) return changes.withheld;
    this.configuration = known;
    this.#adopt(changes);
    return undefined;
  }

  #adopt(changes: ConfigurationChanges): void {
    this.configuration = this.#cache.advance(this.#address, this.configuration, changes);
    this.#isConfirmed = true;
  }

  #gone(): TenantGone {
    this.#cache.forget(this.#address);
    return new TenantGone();
  }
}
