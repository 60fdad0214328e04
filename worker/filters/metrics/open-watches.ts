import { LRUCache } from "lru-cache";

/** Which tenants have a watch open in this isolate. The runtime can end one unnoticed, so each counts only until a time. */
export class OpenWatches {
  /** Each tenant's in the order in which they are due. */
  readonly #byTenant = new LRUCache<string, Map<symbol, number>>({ max: 20_000 });

  /** Without `until`, the watch has ended. */
  note(tenantId: string, watch: symbol, until: number | undefined): void {
    const watches = this.#byTenant.get(tenantId) ?? new Map<symbol, number>();
    watches.delete(watch);
    if (until !== undefined) watches.set(watch, until);
    this.#byTenant.set(tenantId, watches.size ? watches : undefined);
  }

  has(tenantId: string, now: number): boolean {
    for (const [watch, until] of this.#byTenant.get(tenantId) ?? []) {
      if (until > now) return true;
      this.note(tenantId, watch, undefined);
    }
    return false;
  }
}
