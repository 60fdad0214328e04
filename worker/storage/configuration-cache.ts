import { LRUCache } from "lru-cache";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationChanges } from "../../machinery/store/rpc.ts";
import { CachedConfiguration } from "../config/configuration.ts";

/** Parsed and compiled, configuration views take several times this. */
const CACHE_BYTES = 16 * 1024 * 1024;

/** The latest configuration that this server has seen of each tenant. It may be behind: a store then says so. */
export class ConfigurationCache {
  readonly #byTenant = new LRUCache<string, CachedConfiguration>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes + 1024,
  });

  /** The later of what is cached and what the caller has. */
  get({ id }: TenantAddress, known = CachedConfiguration.NONE): CachedConfiguration {
    const cached = this.#byTenant.get(id);
    return cached && cached.revision > known.revision ? cached : known;
  }

  /** `changes` are the difference from `base`. */
  advance({ id }: TenantAddress, base: CachedConfiguration, changes: ConfigurationChanges): CachedConfiguration {
    const cached = this.#byTenant.peek(id);
    if (cached && cached.revision >= changes.epoch) return cached;
    const next = base.with(changes);
    this.#byTenant.set(id, next);
    return next;
  }

  forget({ id }: TenantAddress): void {
    this.#byTenant.delete(id);
  }
}
