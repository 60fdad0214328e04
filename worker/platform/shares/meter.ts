import type { Clock } from "../../../machinery/clock.ts";

const HALF_LIFE_MS = 1000;
/** A tenant with less recent work than this, in microseconds, waits for no other. */
const LIGHT = 25_000;
/** How many seconds of its limit a tenant may use at once. */
const BURST_SECONDS = 60;

/** The work that one isolate has done for one tenant, in microseconds. */
export class Meter {
  readonly #now: Clock;
  #recent = 0;
  #decayedAt = 0;
  /** What the tenant's limit has yet to pay off. */
  #debt = 0;
  #paidAt = 0;
  #unreported = 0;

  constructor(now: Clock) {
    this.#now = now;
  }

  get recent(): number {
    const now = this.#now();
    if (now > this.#decayedAt) this.#recent *= 2 ** ((this.#decayedAt - now) / HALF_LIFE_MS);
    this.#decayedAt = now;
    return this.#recent;
  }

  get isLight(): boolean {
    return this.recent < LIGHT;
  }

  add(microseconds: number): void {
    this.#recent = this.recent + microseconds;
    this.#debt += microseconds;
    this.#unreported += microseconds;
  }

  /** How many seconds must pass until the tenant is within its limit again. */
  secondsOver(millisecondsPerSecond: number): number {
    const now = this.#now();
    this.#debt = Math.max(0, this.#debt - Math.max(0, now - this.#paidAt) * millisecondsPerSecond);
    this.#paidAt = now;
    return Math.max(0, this.#debt / 1000 / millisecondsPerSecond - BURST_SECONDS);
  }

  get unreportedMs(): number {
    return this.#unreported / 1000;
  }

  /** The whole milliseconds since the last call. */
  takeUnreported(): number {
    const milliseconds = Math.floor(this.#unreported / 1000);
    this.#unreported -= milliseconds * 1000;
    return milliseconds;
  }
}
