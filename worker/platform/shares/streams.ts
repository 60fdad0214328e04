import type { Clock } from "../../../machinery/clock.ts";
import { tooManyRequests } from "../../../machinery/status.ts";
import type { Stream } from "../../contracts/share.ts";

type Open = { readonly end: () => void; bytes: number; renewedAt: number };
type Holdings = { readonly open: Set<Open>; bytes: number };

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
  readonly #maxCount: number;
  readonly #maxBytes: number;
  readonly #byTenant = new Map<string, Holdings>();
  readonly #now: Clock;
  #sweptAt = 0;
  #count = 0;
  #bytes = 0;
  /** How many have bytes waiting. */
  #sending = 0;

  constructor(maxCount: number, maxBytes: number, now: Clock) {
    this.#now = now;
    this.#maxCount = maxCount;
    this.#maxBytes = maxBytes;
  }

  /** Throws if the isolate is full and no other tenant has more to give. */
  admit(tenant: string): void {
    this.#sweep();
    if (this.#count < this.#maxCount) return;
    const own = this.#byTenant.get(tenant)?.open.size ?? 0;
    if (this.#byTenant.values().some(({ open }) => open.size > own + 1)) return;
    throw tooManyRequests(`the server has ${this.#maxCount} watches open, and the tenant has its share of them`, 5);
  }

  open(tenant: string): Stream {
    const { promise: evicted, resolve: end } = Promise.withResolvers<void>();
    const holdings = this.#byTenant.get(tenant) ?? { open: new Set<Open>(), bytes: 0 };
    const stream: Open = { end, bytes: 0, renewedAt: this.#now() };
    if (this.#count >= this.#maxCount) this.#endOne(({ open }) => open.size);
    this.#byTenant.set(tenant, holdings);
    holdings.open.add(stream);
    this.#count++;
    const add = (bytes: number): void => {
      if (!holdings.open.has(stream)) return;
      this.#add(holdings, stream, bytes);
      while (this.#bytes > this.#maxBytes) this.#endOne((one) => one.bytes);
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
    this.#count--;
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
  #endOne(sizeOf: (holdings: Holdings) => number): void {
    const [tenant, holdings] = largest(this.#byTenant, ([, one]) => sizeOf(one)) ?? [];
    const stream = largest(holdings?.open ?? [], ({ bytes }) => bytes);
    if (tenant === undefined || !holdings || !stream) return;
    this.#remove(tenant, holdings, stream);
    stream.end();
  }
}
