import type { Clock } from "../../../machinery/clock.ts";
import type { Meter } from "./meter.ts";
import { Queues } from "./queues.ts";

/** After this many microseconds of costly steps, the event loop gets to read what has arrived. */
const SLICE = 4000;
/** After this much, the pause is long enough for a neighbour's request to go to its store and back. */
const LONG = 10_000;
/** A step that costs less is not worth a place in a queue. */
const COSTLY = 1000;
/** The slice for such steps, which is longer for a tenant that has had the isolate to itself for a while. */
const CHEAP_SLICE = { shared: 10_000, alone: 50_000 };
const SHARED_FOR_MS = 5000;
const WATCHDOG_MS = 500;

/** Told whether its turn has come. If not, it queues again. */
type Waiter = (isChosen: boolean) => void;

/**
 * Lets tenants take turns at the one thread. A request that has the turn yields to the event loop if the slice is used
 * up, and hands the turn to the tenant with the least recent work. That one wakes only after this step has run.
 */
export class Turns {
  readonly #now: Clock;
  readonly #queues = new Queues<Waiter>();
  #holder: Meter | undefined;
  #handovers = 0;
  #sinceYield = 0;
  #cheapSinceYield = 0;
  #yields = 0;
  #lastCharged: Meter | undefined;
  #sharedUntil = 0;
  #cheapSlice = CHEAP_SLICE.alone;

  constructor(now: Clock) {
    this.#now = now;
  }

  charge(tenant: Meter, microseconds: number): void {
    const now = this.#now();
    if (tenant !== this.#lastCharged) this.#sharedUntil = now + SHARED_FOR_MS;
    this.#lastCharged = tenant;
    this.#cheapSlice = now < this.#sharedUntil ? CHEAP_SLICE.shared : CHEAP_SLICE.alone;
    if (microseconds >= COSTLY) this.#sinceYield += microseconds;
    else this.#cheapSinceYield += microseconds;
  }

  take(tenant: Meter): Promise<void> | undefined {
    const holder = this.#holder;
    const mustQueue = holder !== undefined || this.#sinceYield >= SLICE;
    if (!mustQueue && this.#cheapSinceYield < this.#cheapSlice) return undefined;
    if (tenant.isLight || (holder && 2 * tenant.recent < holder.recent)) return undefined;
    return mustQueue ? this.#wait(tenant) : this.#yield().then(() => this.take(tenant));
  }

  /** Of those that yield together, only the first to wake starts a new slice. */
  async #yield(): Promise<void> {
    const yields = this.#yields;
    await scheduler.wait(0);
    if (yields !== this.#yields) return;
    this.#yields++;
    this.#cheapSinceYield = 0;
  }

  async #wait(tenant: Meter): Promise<void> {
    while (this.#holder && !(await this.#queue(tenant)));
    this.#holder = tenant;
    if (this.#sinceYield >= SLICE || this.#cheapSinceYield >= this.#cheapSlice) {
      await scheduler.wait(this.#sinceYield >= LONG ? 1 : 0);
      this.#sinceYield = 0;
      this.#cheapSinceYield = 0;
    }
    this.#handovers++;
    const [next, wake] = this.#queues.heads()[0] ?? [];
    this.#holder = next;
    if (!next || !wake) return;
    this.#queues.delete(next, wake);
    wake(true);
  }

  /** The runtime can end a request that has the turn. Then all are woken, and those that still live start afresh. */
  async #queue(tenant: Meter): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    let seen = -1;
    const watchdog = setInterval(() => {
      if (seen === this.#handovers) {
        this.#holder = undefined;
        this.#handovers++;
        for (const wake of this.#queues.takeAll()) wake(false);
      }
      seen = this.#handovers;
    }, WATCHDOG_MS);
    this.#queues.add(tenant, resolve);
    const isChosen = await promise;
    clearInterval(watchdog);
    return isChosen;
  }
}
