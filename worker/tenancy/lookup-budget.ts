import { LRUCache } from "lru-cache";
import { tooManyRequests } from "../../machinery/status.ts";

const MISS_COST_MS = 100;
const BURST = 100;

/** Bounds what one client, which needs no token for it, can make `root` look up in vain: ten a second after a burst. */
export class LookupBudget {
  /** By client: when its misses will have been paid off. */
  readonly #debts = new LRUCache<string, number>({ max: 10_000 });

  /** A lookup is paid for beforehand, so that parallel ones count, and refunded if it finds something. */
  async spend<T>(client: string, now: number, lookUp: () => Promise<T | undefined>): Promise<T | undefined> {
    const paidAt = Math.max(this.#debts.get(client) ?? 0, now) + MISS_COST_MS;
    if (paidAt - now > BURST * MISS_COST_MS)
      throw tooManyRequests("too many requests for tenants that do not exist, please try again later", 1);
    this.#debts.set(client, paidAt);
    const found = await lookUp();
    if (found !== undefined) this.#debts.set(client, (this.#debts.get(client) ?? 0) - MISS_COST_MS);
    return found;
  }
}
