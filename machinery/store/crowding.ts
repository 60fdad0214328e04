/** A lone caller is made to wait once in this many calls, to see whether others have joined it. */
const PROBE_EVERY = 32;

/**
 * Whether calls should wait for each other, for one tick of the timer. That pays when they are queued, and for a lone
 * caller it is all loss. The runtime does not show its queue, so only waiting tells which it is.
 */
export class Crowding {
  #untilProbe = PROBE_EVERY;

  /** Asked once for each call that finds none waiting. */
  isWorthWaiting(): boolean {
    return this.#untilProbe-- <= 0;
  }

  gathered(calls: number): void {
    this.#untilProbe = calls > 1 ? 0 : PROBE_EVERY;
  }
}
