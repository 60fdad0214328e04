import type { Clock } from "../../../machinery/clock.ts";
import { tooManyRequests } from "../../../machinery/status.ts";
import type { Stream, StreamKind } from "../../contracts/share.ts";

type Open = { readonly end: () => void; readonly isWatch: boolean; bytes: number; renewedAt: number };
type Holdings = { readonly open: Set<Open>; bytes: number; watches: number };

/** The part of the bytes that streams may use to go faster than they could with one slice each. */
const SPARE_PART = 0.25;
const CROWD = 32;
const LASTS_MS = 120_000;
const SWEEP_MS = 10_000;

function largest<T>(items: Iterable<T>, sizeOf: (item: T) => number): T | undefined {
  let found: T | undefined;
  for (const item of items) if (found === undefined || sizeOf(item) >= sizeOf(found)) found = item;
  return found;
}

/**
 * The answers that an isolate is still sending, and the bytes that their clients have yet to take. A client decides how
 * long those are held, so nobody waits for them: past either limit, the tenant that has the most loses a stream.
 */
export class Streams {
  readonly #maxWatches: number;
  readonly #maxBytes: number;
  readonly #byTenant = new Map<string, Holdings>();
  readonly #now: Clock;
  #sweptAt = 0;
  #watches = 0;
  #bytes = 0;
  /** How many have bytes waiting. */
  #sending = 0;

  constructor(maxWatches: number, maxBytes: number, now: Clock) {
    this.#now = now;
    this.#maxWatches = maxWatches;
    this.#maxBytes = maxBytes;
  }

  get watches(): number {
    return this.#watches;
  }

  /** Throws if the isolate is full and no other tenant has more to give. */
  admit(tenant: string): void {
    this.#sweep();
    if (this.#watches < this.#maxWatches) return;
    const own = this.#byTenant.get(tenant)?.watches ?? 0;
    if (this.#byTenant.values().some(({ watches }) => watches > own + 1)) return;
    throw tooManyRequests(`the server has ${this.#maxWatches} watches open, and the tenant has its share of them`, 5);
  }

  open(tenant: string, kind: StreamKind): Stream {
    const { promise: evicted, resolve: end } = Promise.withResolvers<void>();
    const holdings = this.#byTenant.get(tenant) ?? { open: new Set<Open>(), bytes: 0, watches: 0 };
    const stream: Open = { end, isWatch: kind === "watch", bytes: 0, renewedAt: this.#now() };
    if (stream.isWatch && this.#watches >= this.#maxWatches) this.#endOne("watches");
    this.#byTenant.set(tenant, holdings);
    holdings.open.add(stream);
    holdings.watches += Number(stream.isWatch);
    this.#watches += Number(stream.isWatch);
    const add = (bytes: number): void => {
      if (!holdings.open.has(stream)) return;
      this.#add(holdings, stream, bytes);
      while (this.#bytes > this.#maxBytes) this.#endOne("bytes");
    };
    const hasSpare = (bytes: number): boolean =>
      holdings.bytes + bytes <= 2 * (this.#maxBytes * SPARE_PART - this.#bytes - bytes);
    return {
      evicted,
      renew: () => {
        stream.renewedAt = this.#now();
      },
      add,
      hasSpare,
      isInCrowd: () => this.#sending > CROWD,
      tryAdd: (bytes) => {
        const isSpare = hasSpare(bytes);
        if (isSpare) add(bytes);
        return isSpare;
      },
      [Symbol.dispose]: () => this.#remove(tenant, holdings, stream),
    };
  }

  #add(holdings: Holdings, stream: Open, bytes: number): void {
    this.#sending += Number(stream.bytes + bytes > 0) - Number(stream.bytes > 0);
    stream.bytes += bytes;
    holdings.bytes += bytes;
    this.#bytes += bytes;
  }

  #remove(tenant: string, holdings: Holdings, stream: Open): void {
    if (!holdings.open.delete(stream)) return;
    this.#add(holdings, stream, -stream.bytes);
    holdings.watches -= Number(stream.isWatch);
    this.#watches -= Number(stream.isWatch);
    if (holdings.open.size === 0) this.#byTenant.delete(tenant);
  }

  #sweep(): void {
    const now = this.#now();
    if (Math.abs(now - this.#sweptAt) < SWEEP_MS) return;
    this.#sweptAt = now;
    for (const [tenant, holdings] of this.#byTenant) {
      for (const stream of holdings.open) {
        if (now - stream.renewedAt < LASTS_MS) continue;
        this.#remove(tenant, holdings, stream);
        stream.end();
      }
    }
  }

  /** Ends the stream that is furthest behind, or else the newest. */
  #endOne(tooMany: "watches" | "bytes"): void {
    const [tenant, holdings] = largest(this.#byTenant, ([, one]) => one[tooMany]) ?? [];
    const stream = largest(holdings?.open ?? [], ({ bytes, isWatch }) => (isWatch || tooMany === "bytes" ? bytes : -1));
    if (tenant === undefined || !holdings || !stream) return;
    this.#remove(tenant, holdings, stream);
    stream.end();
  }
}
