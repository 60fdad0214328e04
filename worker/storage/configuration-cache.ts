import { LRUCache } from "lru-cache";
import type { Clock } from "../../machinery/clock.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationChanges } from "../../machinery/store/rpc.ts";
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

/** The latest configuration that this server has seen of each tenant. It may be behind: a store then says so. */
export class ConfigurationCache {
  readonly #shares: Shares;
  readonly #now: Clock;
  readonly #byTenant = new LRUCache<string, Cached>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ configuration }) => configuration.bytes + ENTRY_BYTES,
    dispose: ({ configuration: { bytes }, usedAt }, id, reason) => {
      if (reason === "evict" && bytes > SMALL_CONFIGURATION_BYTES) this.#evicted.add({ id, bytes, since: usedAt });
    },
  });
  /** Large ones that are in memory though not in the cache: requests may still use them, or they are on their way. */
  readonly #evicted = new Set<Outside>();
  readonly #loading = new Map<string, Outside>();

  constructor(shares: Shares, now: Clock) {
    this.#shares = shares;
    this.#now = now;
  }

  /** The later of what is cached and what the caller has. */
  get({ id }: TenantAddress, known = CachedConfiguration.NONE): CachedConfiguration {
    const cached = this.#byTenant.get(id);
    if (cached) cached.usedAt = this.#now();
    const whole = known.isWhole ? known : CachedConfiguration.NONE;
    return cached && cached.configuration.revision > whole.revision ? cached.configuration : whole;
  }

  /** `changes` are the difference from `base`. */
  advance({ id }: TenantAddress, base: CachedConfiguration, changes: ConfigurationChanges): CachedConfiguration {
    const cached = this.#byTenant.peek(id)?.configuration;
    if (cached && cached.revision >= changes.epoch) return cached;
    const next = base.with(changes);
    this.#shares.of(id).charge(Math.abs(next.bytes - base.bytes) / BYTES_PER_MICROSECOND);
    if (next.isWhole) this.#byTenant.set(id, { configuration: next, usedAt: this.#now() });
    this.#shares.configurationBytes = this.#byTenant.calculatedSize;
    return next;
  }

  forget({ id }: TenantAddress): void {
    this.#byTenant.delete(id);
    this.#shares.configurationBytes = this.#byTenant.calculatedSize;
  }

  /** Waits until a large configuration may be loaded. Gives nothing if another request has loaded it meanwhile. */
  async makeRoom({ id }: TenantAddress, bytes: number): Promise<Disposable | undefined> {
    for (let waited = 0; !this.#byTenant.has(id); waited += POLL_MS) {
      if (this.#hasRoom(id, Math.min(bytes, CACHE_BYTES))) {
        this.#loading.set(id, { id, bytes, since: this.#now() });
        return { [Symbol.dispose]: () => void this.#loading.delete(id) };
      }
      if (waited >= MAX_WAIT_MS) throw outOfMemory();
      await scheduler.wait(POLL_MS);
    }
    return undefined;
  }

  #hasRoom(id: string, bytes: number): boolean {
    const now = this.#now();
    const sum = (all: Iterable<Outside>): number => [...all].reduce((total, one) => total + one.bytes, 0);
    for (const one of this.#loading.values()) if (now - one.since > KEPT_MS.most) this.#loading.delete(one.id);
    const room = CACHE_BYTES - bytes - sum(this.#loading.values());
    if (room < 0 || this.#loading.has(id)) return false;
    while (this.#byTenant.calculatedSize > room) this.#byTenant.pop();
    for (const one of this.#evicted) {
      const kept = this.#shares.of(one.id).requests.isHeld ? KEPT_MS.most : KEPT_MS.least;
      if (Math.abs(now - one.since) > kept) this.#evicted.delete(one);
    }
    return this.#byTenant.calculatedSize + sum(this.#evicted) <= room;
  }
}
