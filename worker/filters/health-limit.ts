import { LRUCache } from "lru-cache";
import type { Clock } from "../../machinery/clock.ts";
import { tooManyRequests } from "../../machinery/status.ts";
import { clientOf } from "../platform/peer.ts";
import type { EntranceFilter } from "./filter.ts";
import { Bucket } from "./flowcontrol/rate.ts";

const PER_CLIENT = { perSecond: 20, burst: 100 };
const IN_ALL = { perSecond: 100, burst: 200 };

/**
 * Anyone may ask for the server's health, and each answer costs `root` a call. One client that asks too often is refused.
 * If all together do, they are told what the last one was, since a refusal would fail the operator's own probes.
 */
export function healthLimit(now: Clock): EntranceFilter {
  const clients = new LRUCache<string, Bucket>({ max: 10_000 });
  const all = new Bucket();
  const latest = new LRUCache<string, { readonly text: string; readonly init: ResponseInit }>({ max: 16 });
  return async (c, next) => {
    const { request, info } = c.env;
    const client = clientOf(request);
    const own = clients.get(client) ?? new Bucket();
    clients.set(client, own);
    // The launcher comes through a private socket, which has no address.
    if (client && !own.fill(PER_CLIENT.perSecond, PER_CLIENT.burst, now()).take())
      throw tooManyRequests("too many requests for the server's health, please try again later", 1);
    const known = !all.fill(IN_ALL.perSecond, IN_ALL.burst, now()).take() && latest.get(info.path);
    if (known) return new Response(known.text, known.init);
    await next();
    const { status, headers } = c.res;
    if (status !== 404 && !info.url.search)
      latest.set(info.path, { text: await c.res.clone().text(), init: { status, headers: [...headers] } });
    return undefined;
  };
}
