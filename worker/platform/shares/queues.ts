import type { Meter } from "./meter.ts";

/** One queue for each tenant that has something waiting. */
export class Queues<T> {
  readonly #byTenant = new Map<Meter, Set<T>>();

  get isEmpty(): boolean {
    return this.#byTenant.size === 0;
  }

  has(tenant: Meter): boolean {
    return this.#byTenant.has(tenant);
  }

  add(tenant: Meter, waiter: T): void {
    this.#byTenant.set(tenant, (this.#byTenant.get(tenant) ?? new Set<T>()).add(waiter));
  }

  delete(tenant: Meter, waiter: T): void {
    const queue = this.#byTenant.get(tenant);
    if (queue?.delete(waiter) && queue.size === 0) this.#byTenant.delete(tenant);
  }

  /** The first of each queue, from the tenant with the least recent work on. */
  heads(): [tenant: Meter, waiter: T][] {
    return Array.from(this.#byTenant, ([tenant, [first]]) => ({ tenant, first, work: tenant.recent }))
      .sort((a, b) => a.work - b.work)
      .map(({ tenant, first }) => [tenant, first as T]);
  }

  takeAll(): T[] {
    const all = [...this.#byTenant.values()].flatMap((queue) => [...queue]);
    this.#byTenant.clear();
    return all;
  }
}
