import { LRUCache } from "lru-cache";
import type { Clock } from "../../machinery/clock.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationChanges, ConfigurationRevision } from "../../machinery/store/rpc.ts";
import { CachedConfiguration } from "../config/configuration.ts";
import type { Shares } from "../platform/shares/index.ts";
import { outOfMemory } from "../platform/shares/pool.ts";

/** Of views as text, and enough for one tenant at its limit. Parsed and compiled, they take three times this. */
const CACHE_BYTES = 13.5 * 1024 * 1024;
const ENTRY_BYTES = 1024;
/** A larger configuration is loaded only once there is room for it. */
export const SMALL_CONFIGURATION_BYTES = 256 * 1024;
/** By then a stream has let go of its configuration, and any other request has ended. */
const KEPT_MS = { least: 1500, most: 65_000 };
const MAX_WAIT_MS = 20_000;
const POLL_MS = 50;
const BYTES_PER_MICROSECOND = 100;

type Cached = { readonly configuration: CachedConfiguration; usedAt: number };
type Outside = { readonly id: string; readonly bytes: number; readonly since: number };

const sum = (all: Iterable<Outside>): number => [...all].reduce((total, one) => total + one.bytes, 0);

/** The latest configuration that this server has seen of each tenant. It may be behind: a store then says so. */
export class ConfigurationCache {
  readonly #shares: Shares;
  readonly #now: Clock;
  readonly #byTenant = new LRUCache<string, Cached>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ configuration }) => configuration.bytes + ENTRY_BYTES,
    dispose: ({ configuration: { bytes }, usedAt }, id, reason) => {
      this.#large.delete(id);
      if (reason === "evict" && bytes > SMALL_CONFIGURATION_BYTES) this.#evicted.set(id, { id, bytes, since: usedAt });
    },
  });
  readonly #large = new Map<string, Cached>();
  /** Large ones that are in memory though not in the cache: requests may still use them, or they are on their way. */
  readonly #evicted = new Map<string, Outside>();
  readonly #loading = new Map<string, Outside>();

  constructor(shares: Shares, now: Clock) {
    this.#shares = shares;
    this.#now = now;
  }

  /** The later of what is cached and what the caller has. */
  get({ id }: TenantAddress, known = CachedConfiguration.NONE): CachedConfiguration {
    const cached = this.#byTenant.get(id);
    if (cached) cached.usedAt = this.#now();
    if (this.#evicted.size) this.#recount();
    const whole = known.isWhole ? known : CachedConfiguration.NONE;
    return cached && cached.configuration.revision > whole.revision ? cached.configuration : whole;
  }

  /** `changes` are the difference from `base`. */
  advance({ id }: TenantAddress, base: CachedConfiguration, changes: ConfigurationChanges): CachedConfiguration {
    const cached = this.#byTenant.peek(id)?.configuration;
    if (cached && cached.revision >= changes.epoch) return cached;
    const next = base.with(changes);
    this.#shares.of(id).charge(Math.abs(next.bytes - base.bytes) / BYTES_PER_MICROSECOND);
    if (next.isWhole) this.#keep(id, next, cached ?? base);
    this.#recount();
    return next;
  }

  forget({ id }: TenantAddress): void {
    this.#byTenant.delete(id);
    this.#recount();
  }

  /** Waits until a large configuration may be loaded. Gives nothing once another request has loaded a later one than `known`. */
  async makeRoom({ id }: TenantAddress, bytes: number, known: ConfigurationRevision): Promise<Disposable | undefined> {
    for (let waited = 0; (this.#byTenant.get(id)?.configuration.revision ?? 0) <= known; waited += POLL_MS) {
      if (this.#hasRoom(id, Math.min(bytes, CACHE_BYTES))) {
        this.#loading.set(id, { id, bytes, since: this.#now() });
        const release = (): void => {
          this.#loading.delete(id);
          this.#recount();
        };
        return { [Symbol.dispose]: release };
      }
      if (waited >= MAX_WAIT_MS) throw outOfMemory();
      await scheduler.wait(POLL_MS);
    }
    return undefined;
  }

  /**
   * To evict a configuration that requests are using frees nothing. So one that has outgrown the room goes itself, and its
   * tenant's next request waits for room.
   */
  #keep(id: string, configuration: CachedConfiguration, before: CachedConfiguration): void {
    const { bytes } = configuration;
    const entry = { configuration, usedAt: this.#now() };
    const isLarge = bytes > SMALL_CONFIGURATION_BYTES;
    const hadRoom = this.#byTenant.has(id) || before.bytes <= SMALL_CONFIGURATION_BYTES;
    if (isLarge && !this.#loading.has(id) && !(hadRoom && bytes + this.#inUseBesides(id) <= CACHE_BYTES)) {
      this.#byTenant.delete(id);
      this.#evicted.set(id, { id, bytes, since: entry.usedAt });
      return;
    }
    this.#byTenant.set(id, entry);
    if (isLarge) this.#large.set(id, entry);
  }

  #inUseBesides(own: string): number {
    const cached = Array.from(this.#large, ([id, one]) => ({ id, bytes: one.configuration.bytes, since: one.usedAt }));
    const others = [...cached, ...this.#evicted.values()].filter((one) => one.id !== own && this.#isInUse(one));
    return sum(others) + sum(this.#loading.values());
  }

  #isInUse({ id, since }: Outside): boolean {
    return Math.abs(this.#now() - since) <= (this.#shares.of(id).requests.isHeld ? KEPT_MS.most : KEPT_MS.least);
  }

  /** Gives the bytes that are in memory, and tells the shares. */
  #recount(): number {
    for (const one of this.#evicted.values()) if (!this.#isInUse(one)) this.#evicted.delete(one.id);
    const bytes = this.#byTenant.calculatedSize + sum(this.#evicted.values());
    this.#shares.configurationBytes = bytes + sum(this.#loading.values());
    return bytes;
  }

  #hasRoom(id: string, bytes: number): boolean {
    const now = this.#now();
    for (const one of this.#loading.values()) if (now - one.since > KEPT_MS.most) this.#loading.delete(one.id);
    const free = CACHE_BYTES - bytes - sum(this.#loading.values());
    if (free < 0 || this.#loading.has(id)) return false;
    // What is cached of this tenant becomes part of what is loaded.
    const room = (): number => free + (this.#byTenant.peek(id)?.configuration.bytes ?? 0);
    while (this.#byTenant.calculatedSize > room()) this.#byTenant.pop();
    return this.#recount() <= room();
  }
}
