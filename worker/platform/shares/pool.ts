import type { Clock } from "../../../machinery/clock.ts";
import { tooManyRequests } from "../../../machinery/status.ts";
import type { Lease, Room, WaitOptions } from "../../contracts/share.ts";
import type { Meter } from "./meter.ts";
import { Queues } from "./queues.ts";

const MAX_WAIT_MS = 30_000;
/** The runtime can end a request without running its `finally`. No request that lives holds a lease for this long. */
const LEASE_LASTS_MS = 90_000;
const SWEEP_MS = 2000;
/** A larger claim is counted as this part of the pool, so that it can be met at all, and never twice at once. */
const LARGEST_PART = 0.6;
/** A pool that shrinks is overdrawn for a while. A tenant that wants no more than this does not pay for that. */
const MODEST_PART = 1 / 512;

type Held = { readonly tenant: Meter; expiresAt: number; bytes: number };
type Waiter = { readonly bytes: number; grant(lease: Lease): void };

export function outOfMemory(): Error {
  return tooManyRequests("Too many requests, please try again later: the tenant's share of memory is in use", 1);
}

/**
 * Bytes that all tenants draw on. A tenant may hold twice what is left free, so one alone gets two thirds, several come
 * to equal shares, and a newcomer finds room. Of those that wait, the one with the least recent work goes first.
 */
export class Pool {
  readonly #size: number;
  readonly #part: () => number;
  readonly #now: Clock;
  /** The oldest first. */
  readonly #leases = new Set<Held>();
  readonly #byTenant = new Map<Meter, number>();
  readonly #queues = new Queues<Waiter>();
  #used = 0;
  /** A tenant that holds nothing waits for a large claim, which a stream of small ones must not starve. */
  #isSaving = false;

  /** `part` says how much of the size may be used at the moment. */
  constructor(size: number, now: Clock, part = (): number => 1) {
    this.#part = part;
    this.#size = size;
    this.#now = now;
  }

  roomOf(tenant: Meter): Room {
    return new TenantRoom(this, tenant);
  }

  get used(): number {
    return this.#used;
  }

  get isContended(): boolean {
    return !this.#queues.isEmpty;
  }

  tryHold(tenant: Meter, bytes: number): Lease | undefined {
    if (!this.#fits(tenant, bytes)) this.#dropExpired();
    return !this.#queues.has(tenant) && this.#fits(tenant, bytes) ? this.force(tenant, bytes) : undefined;
  }

  /** Another request only settles the promise; the runtime continues it in this one. */
  async hold(tenant: Meter, bytes: number, { maxWaitMs = MAX_WAIT_MS, signal }: WaitOptions = {}): Promise<Lease> {
    const ready = this.tryHold(tenant, bytes);
    if (ready) return ready;
    const { promise, resolve } = Promise.withResolvers<Lease | undefined>();
    const waiter = { bytes, grant: resolve };
    const giveUp = (): void => {
      this.#queues.delete(tenant, waiter);
      resolve(undefined);
      this.#dispatch();
    };
    let waited = 0;
    const timer = setInterval(() => {
      waited += SWEEP_MS;
      if (waited >= maxWaitMs) giveUp();
      else this.#dropExpired();
    }, SWEEP_MS);
    signal?.addEventListener("abort", giveUp);
    this.#queues.add(tenant, waiter);
    if (signal?.aborted) giveUp();
    else this.#dispatch();
    const lease = await promise;
    clearInterval(timer);
    signal?.removeEventListener("abort", giveUp);
    if (!lease) throw outOfMemory();
    return lease;
  }

  force(tenant: Meter, bytes: number): Lease {
    const held: Held = { tenant, expiresAt: this.#now() + LEASE_LASTS_MS, bytes: 0 };
    this.#leases.add(held);
    this.#set(held, bytes);
    return {
      resize: (size) => {
        if (!this.#leases.has(held)) return;
        this.#set(held, size);
        this.#dispatch();
      },
      renew: () => {
        held.expiresAt = this.#now() + LEASE_LASTS_MS;
        if (this.#leases.delete(held)) this.#leases.add(held);
      },
      [Symbol.dispose]: () => this.#release(held),
    };
  }

  #release(held: Held): void {
    if (!this.#leases.delete(held)) return;
    this.#set(held, 0);
    this.#dispatch();
  }

  #set(held: Held, wanted: number): void {
    const bytes = this.#counted(wanted);
    const total = (this.#byTenant.get(held.tenant) ?? 0) + bytes - held.bytes;
    this.#used += bytes - held.bytes;
    held.bytes = bytes;
    if (total > 0) this.#byTenant.set(held.tenant, total);
    else this.#byTenant.delete(held.tenant);
  }

  #counted(bytes: number): number {
    return Math.ceil(Math.min(bytes, this.#size * LARGEST_PART));
  }

  #fits(tenant: Meter, wanted: number): boolean {
    if (this.#isSaving && !tenant.isLight) return false;
    const own = this.#byTenant.get(tenant);
    const size = this.#size * ((own ?? 0) + wanted <= this.#size * MODEST_PART ? 1 : this.#part());
    const bytes = Math.min(this.#counted(wanted), size * LARGEST_PART);
    const left = size - this.#used - bytes;
    return own ? own + bytes <= 2 * left : left >= 0;
  }

  #dispatch(): void {
    do this.#isSaving = false;
    while (this.isContended && this.#grantOne());
  }

  #grantOne(): boolean {
    for (const [tenant, waiter] of this.#queues.heads()) {
      if (this.#fits(tenant, waiter.bytes)) {
        this.#queues.delete(tenant, waiter);
        waiter.grant(this.force(tenant, waiter.bytes));
        return true;
      }
      this.#isSaving ||= !this.#byTenant.has(tenant);
    }
    return false;
  }

  #dropExpired(): void {
    const now = this.#now();
    for (const held of this.#leases) {
      if (held.expiresAt > now) return;
      this.#release(held);
    }
  }
}

class TenantRoom implements Room {
  readonly #pool: Pool;
  readonly #tenant: Meter;

  constructor(pool: Pool, tenant: Meter) {
    this.#pool = pool;
    this.#tenant = tenant;
  }

  get isContended(): boolean {
    return this.#pool.isContended;
  }

  tryHold(bytes: number): Lease | undefined {
    return this.#pool.tryHold(this.#tenant, bytes);
  }

  hold(bytes: number, options?: WaitOptions): Promise<Lease> {
    return this.#pool.hold(this.#tenant, bytes, options);
  }

  force(bytes: number): Lease {
    return this.#pool.force(this.#tenant, bytes);
  }
}
