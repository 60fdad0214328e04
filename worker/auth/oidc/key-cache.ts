import type { JWTVerifyGetKey } from "jose";
import { createLocalJWKSet } from "jose/jwks/local";
import { LRUCache } from "lru-cache";
import type { Issuer } from "../../../apis/tenancy/issuers.ts";
import type { Call } from "../../contracts/call.ts";
import type { Outbound } from "../../platform/outbound.ts";
import { TokenRefused } from "../tokens/credential.ts";
import { FETCH_TIMEOUT_MS, fetchKeySet } from "./discovery.ts";

export type IssuerKeys = { readonly resolve: JWTVerifyGetKey; readonly freshUntil: number };

type Known = {
  readonly keys?: { readonly resolve: JWTVerifyGetKey; readonly fetchedAt: number; readonly bytes: number };
  readonly failure?: string;
  /** No fetch begins before this. */
  readonly quietUntil: number;
  /** A request is fetching, and will have finished or died by this time. */
  readonly busyUntil?: number;
};

const FRESH_MS = 5 * 60_000;
/** Through an issuer's outage, its last keys stay good this long. */
const USABLE_MS = 6 * 3_600_000;
const QUIET_MS = 10_000;
const POLL_MS = 25;
const CACHE_BYTES = 2 * 1024 * 1024;

async function refetch(outbound: Outbound, call: Call, issuer: Issuer, { keys }: Known): Promise<Known> {
  try {
    const set = await fetchKeySet(outbound, call, issuer);
    const fetched = { resolve: createLocalJWKSet(set), fetchedAt: call.now(), bytes: JSON.stringify(set).length };
    // The first keys start no pause, so that a rotation just after them is noticed at once.
    return { keys: fetched, quietUntil: keys ? call.now() + QUIET_MS : 0 };
  } catch (error) {
    return { keys, failure: (error as Error).message, quietUntil: call.now() + QUIET_MS };
  }
}

export class IssuerKeyCache {
  readonly #outbound: Outbound;
  readonly #known = new LRUCache<string, Known>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ keys, failure = "" }, id) => id.length + (keys?.bytes ?? 0) + failure.length + 256,
  });

  constructor(outbound: Outbound) {
    this.#outbound = outbound;
  }

  /**
   * An issuer's keys, fetched when they are old or are those that proved `lacking`. Anyone can send a token with an
   * unknown key id, so each isolate has one fetch at a time, with a pause after it.
   */
  async get(call: Call, issuer: Issuer, lacking?: IssuerKeys): Promise<IssuerKeys> {
    await call.cluster.confirm();
    const id = `${call.cluster.address.id} ${issuer.url} ${issuer.certificateAuthority ?? ""}`;
    let known = this.#known.get(id) ?? { quietUntil: 0 };
    while ((known.busyUntil ?? 0) > call.now()) {
      // A promise belongs to the request that made it, so others can only look again.
      await scheduler.wait(POLL_MS);
      known = this.#known.get(id) ?? { quietUntil: 0 };
    }
    const isWanted =
      !known.keys || known.keys.resolve === lacking?.resolve || known.keys.fetchedAt + FRESH_MS <= call.now();
    if (isWanted && known.quietUntil <= call.now()) {
      this.#known.set(id, { ...known, busyUntil: call.now() + 2 * FETCH_TIMEOUT_MS });
      known = await refetch(this.#outbound, call, issuer, known);
      this.#known.set(id, known);
    }
    const { keys, failure, quietUntil } = known;
    if (!keys || keys.fetchedAt + USABLE_MS <= call.now())
      throw new TokenRefused(`oidc: cannot get the issuer's keys: ${failure}`);
    return { resolve: keys.resolve, freshUntil: Math.max(keys.fetchedAt + FRESH_MS, quietUntil) };
  }
}
