import type { Clock } from "../../machinery/clock.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { CachedConfiguration } from "../config/configuration.ts";
import type { Share } from "../contracts/share.ts";
import type { Shares } from "../platform/shares/index.ts";
import { outOfMemory } from "../platform/shares/pool.ts";
import { ConfigurationRoom, type Holder, type Slot, SMALL_CONFIGURATION_BYTES } from "./configuration-room.ts";
import { ConfigurationScope, type Held } from "./configuration-scope.ts";

const MAX_WAIT_MS = 20_000;
/** After this, a load is taken to have been ended with its request. */
const MAX_LOAD_MS = 60_000;

/** Brings a configuration up to date, however large the difference. */
export type Load = (base: CachedConfiguration) => Promise<CachedConfiguration>;
type Loading = { readonly since: number; readonly waiting: Set<() => void> };

interface CacheParts {
  readonly room: ConfigurationRoom;
  readonly loads: WeakMap<Slot, Loading>;
  readonly shares: Shares;
  readonly now: Clock;
}

/** The latest configuration that this server has seen of each tenant. It may be behind: a store then says so. */
export class ConfigurationCache {
  readonly #parts: CacheParts;

  constructor(shares: Shares, now: Clock) {
    this.#parts = { room: new ConfigurationRoom(shares, now), loads: new WeakMap(), shares, now };
  }

  hold({ id }: TenantAddress, known = CachedConfiguration.NONE): ConfigurationHold {
    return new ConfigurationHold(this.#parts, id, known);
  }
}

/** One request's use of one tenant's configuration. */
export class ConfigurationHold implements Holder, Held {
  readonly #parts: CacheParts;
  readonly #id: string;
  #scope = ConfigurationScope.current;
  #slot: Slot | undefined;
  /** The later of what is cached and what the caller had. Its revision is 0 until there is any. */
  configuration: CachedConfiguration;

  constructor(parts: CacheParts, id: string, known: CachedConfiguration) {
    this.#parts = parts;
    this.#id = id;
    this.configuration = known.isWhole ? known : CachedConfiguration.NONE;
    this.#scope?.add(this);
    if (!this.#mustMakeWay()) this.#join();
  }

  /** What a difference can be added to. */
  get whole(): CachedConfiguration {
    return this.configuration.isWhole ? this.configuration : CachedConfiguration.NONE;
  }

  get isBrief(): boolean {
    return this.#scope?.isBrief ?? false;
  }

  get share(): Share {
    return this.#parts.shares.of(this.#id);
  }

  /** Takes the latest that is cached. If the tenant has to make way for another, it first waits for its next turn. */
  async catchUp(): Promise<void> {
    if (this.#mustMakeWay()) await this.#queue(this.#parts.room.peek(this.#id)?.configuration.bytes ?? 0);
    this.#join();
  }

  /** `changes` are the difference from this hold's configuration. */
  advance(changes: ConfigurationChanges): void {
    const cached = this.#parts.room.peek(this.#id)?.configuration;
    const base = cached && cached.revision > this.configuration.revision ? cached : this.configuration;
    this.#publish(base.with(changes));
  }

  /** Takes any revision from `atLeast` on, once there is room for `bytes`. One request loads it for all that wait. */
  async loadLarge(bytes: number, atLeast: ConfigurationRevision, load: Load): Promise<void> {
    const { loads, now } = this.#parts;
    if (bytes > (this.#slot?.reserved ?? 0) + SMALL_CONFIGURATION_BYTES) await this.#queue(bytes);
    for (let slot = this.#join(); this.whole.revision < atLeast; slot = this.#join()) {
      const other = loads.get(slot);
      if (other && now() - other.since < MAX_LOAD_MS) {
        await this.#wait((wake) => {
          other.waiting.add(wake);
          return () => other.waiting.delete(wake);
        });
        continue;
      }
      const own: Loading = { since: now(), waiting: new Set() };
      loads.set(slot, own);
      try {
        this.#publish(await load(this.whole));
      } finally {
        if (loads.get(slot) === own) loads.delete(slot);
        for (const wake of own.waiting) wake();
      }
    }
  }

  /** For a tenant that is gone. */
  forget(): void {
    const slot = this.#parts.room.peek(this.#id);
    if (slot) this.#parts.room.drop(slot);
  }

  shrink(): void {
    this.configuration = this.configuration.forStream();
  }

  release(): void {
    this.#scope = undefined;
    if (this.#slot) this.#parts.room.leave(this.#slot, this);
    this.#slot = undefined;
    this.shrink();
  }

  #join(): Slot {
    const { room } = this.#parts;
    const isCurrent = this.#slot?.holders.has(this) && this.#slot === room.peek(this.#id);
    const slot = isCurrent ? (this.#slot as Slot) : room.join(this.#id, this);
    this.#slot = slot;
    if (slot.configuration.revision > this.whole.revision) this.configuration = slot.configuration;
    // Nothing would ever release it.
    if (!this.#scope) slot.holders.delete(this);
    return slot;
  }

  #publish(configuration: CachedConfiguration): void {
    this.configuration = configuration;
    if (!configuration.isWhole) return;
    const slot = this.#join();
    slot.configuration = this.configuration;
    this.#parts.room.recount(slot);
  }

  /** The slots of the other views that the same request has opened. */
  #heldBesides(): Slot[] {
    return (this.#scope?.held ?? []).flatMap((held) => (held !== this && #slot in held && held.#slot) || []);
  }

  /** A request cannot wait for its own end. */
  #mustMakeWay(): boolean {
    return this.#parts.room.mustMakeWay(this.#id, this) && !this.#heldBesides().some(({ id }) => id === this.#id);
  }

  /** It holds nothing of the tenant meanwhile. */
  async #queue(bytes: number): Promise<void> {
    const kept = this.#heldBesides().filter(({ isLarge }) => isLarge);
    await this.#wait((wake) => {
      this.shrink();
      const admit = (): void => {
        this.#slot = this.#parts.room.join(this.#id, this);
        wake();
      };
      // Not `leave`, which could drop the configuration before its tenant has applied.
      this.#slot?.holders.delete(this);
      this.#slot = undefined;
      return this.#parts.room.apply(this.#id, { bytes, kept, admit });
    });
  }

  /** Another request only settles the promise; the runtime continues it in this one. */
  async #wait(subscribe: (wake: () => void) => () => void): Promise<void> {
    using place = this.share.requests.tryHold(1);
    if (!place) throw outOfMemory();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const timer = setTimeout(() => reject(outOfMemory()), MAX_WAIT_MS);
    const withdraw = subscribe(resolve);
    try {
      await promise;
    } finally {
      clearTimeout(timer);
      withdraw();
    }
  }
}
