import { LRUCache } from "lru-cache";
import { tooManyRequests } from "../../machinery/status.ts";

const MISS_COST_MS = 100;
const BURST = 100;

/** By client: when its misses will have been paid off. */
const debts = new LRUCache<string, number>({ max: 10_000 });

/** workerd names the peer with its port. Cloudflare names it in a header that no client can set. */
export function clientOf({ cf, headers }: Request): string {
  const peer = cf?.clientIp;
  return typeof peer === "string" ? peer.replace(/:\d+$/, "") : (headers.get("cf-connecting-ip") ?? "");
}

/**
 * Bounds what one client, which needs no token for it, can make `root` look up in vain: in each isolate, ten a second
 * after a burst. A lookup is paid for beforehand, so that parallel ones count, and refunded if it finds something.
 */
export async function withinBudget<T>(client: string, lookUp: () => Promise<T | undefined>): Promise<T | undefined> {
  const now = Date.now();
  const paidAt = Math.max(debts.get(client) ?? 0, now) + MISS_COST_MS;
  if (paidAt - now > BURST * MISS_COST_MS)
    throw tooManyRequests("too many requests for tenants that do not exist, please try again later", 1);
  debts.set(client, paidAt);
  const found = await lookUp();
  if (found !== undefined) debts.set(client, (debts.get(client) ?? 0) - MISS_COST_MS);
  return found;
}
