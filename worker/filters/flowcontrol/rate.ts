import type { Elsewhere } from "../../../machinery/store/reports.ts";

/** What a level, or a flow in it, may spend at once of its reserve. */
const RESERVE_BURST = 5;
/** How far, beyond a second's worth, reserves may overdraw the tenant's bucket. */
const OVERDRAFT = 4 * RESERVE_BURST;
const MAX_FLOWS = 256;
const FLOW_IDLE_MS = 10_000;
const NEWS_LASTS_MS = 15_000;
const UNAUTHENTICATED_RATE = { part: 0.1, leastPerSecond: 10, burstSeconds: 5 };

/** Starts full. Its rate comes with each use, since a tenant's configuration may change at any time. */
export class Bucket {
  tokens = Number.POSITIVE_INFINITY;
  filledAt = 0;

  fill(perSecond: number, size: number, now: number): this {
    this.tokens = Math.min(size, this.tokens + (Math.max(0, now - this.filledAt) * perSecond) / 1000);
    this.filledAt = now;
    return this;
  }

  take(): boolean {
    if (this.tokens < 1) return false;
    this.tokens--;
    return true;
  }
}

/** The part of a tenant's rate that one priority level can count on, split among the flows that need it. */
class Reserve {
  readonly #level = new Bucket();
  /** The least recently used first. */
  readonly #flows = new Map<string, Bucket>();

  take(flow: string, perSecond: number, now: number): boolean {
    const bucket = this.#flows.get(flow) ?? new Bucket();
    this.#flows.delete(flow);
    for (const [other, { filledAt }] of this.#flows) {
      if (filledAt > now - FLOW_IDLE_MS && this.#flows.size < MAX_FLOWS) break;
      this.#flows.delete(other);
    }
    this.#flows.set(flow, bucket);
    // One part is always left over, for a flow that has yet to come.
    bucket.fill(perSecond / (this.#flows.size + 1), RESERVE_BURST, now);
    return this.#level.fill(perSecond, 2 * RESERVE_BURST, now).tokens >= 1 && bucket.take() && this.#level.take();
  }
}

/**
 * One tenant's requests per second, in one isolate. Anyone may take from the tenant's bucket. Once it is empty, a request
 * can still draw on its level's reserve, which puts the bucket into debt: so a flood pays for those whom it crowds out.
 */
export class Rate {
  readonly #tenant = new Bucket();
  readonly #unauthenticated = new Bucket();
  readonly reserves = new Map<string, Reserve>();
  #elsewhere: Elsewhere = { isolates: 0, requestsPerSecond: 0 };
  #learntAt = 0;

  learn(elsewhere: Elsewhere, now: number): void {
    this.#elsewhere = elsewhere;
    this.#learntAt = now;
  }

  admits(limit: number, level: { name: string; ratePart: number }, flow: string, now: number): boolean {
    const perSecond = this.#allowance(limit, now);
    if (this.#tenant.fill(perSecond, Math.max(1, perSecond), now).take()) return true;
    if (this.#tenant.tokens < -(perSecond + OVERDRAFT)) return false;
    const reserve = this.reserves.get(level.name) ?? new Reserve();
    this.reserves.set(level.name, reserve);
    if (!reserve.take(flow, perSecond * level.ratePart, now)) return false;
    this.#tenant.tokens--;
    return true;
  }

  /** Those who have not shown who they are get a rate of their own, on top of the tenant's. */
  admitsUnauthenticated(limit: number, now: number): boolean {
    const perSecond = Math.max(UNAUTHENTICATED_RATE.leastPerSecond, limit * UNAUTHENTICATED_RATE.part);
    return this.#unauthenticated.fill(perSecond, perSecond * UNAUTHENTICATED_RATE.burstSeconds, now).take();
  }

  /** What other isolates leave over, and at least an even part. */
  #allowance(limit: number, now: number): number {
    if (now - this.#learntAt > NEWS_LASTS_MS) return limit;
    const { isolates, requestsPerSecond } = this.#elsewhere;
    return Math.max(limit - requestsPerSecond, limit / (isolates + 1));
  }
}
