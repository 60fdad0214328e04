/** A lone writer is made to wait once in this many commits, to see whether others have joined it. */
const PROBE_EVERY = 32;

/**
 * What is written in one turn of the event loop shares one flush to disk, which costs more than all else in a commit.
 * So writers that are queued wait for each other, for one tick of the timer. For a lone writer that would be all loss.
 */
export class GroupCommit {
  #gathering: Promise<void> | undefined;
  #members = 0;
  #untilProbe = PROBE_EVERY;

  /** Nothing, if the caller should go ahead at once. */
  join(): Promise<void> | undefined {
    if (!this.#gathering && this.#untilProbe-- > 0) return undefined;
    this.#members++;
    this.#gathering ??= scheduler.wait(0).then(() => {
      this.#untilProbe = this.#members > 1 ? 0 : PROBE_EVERY;
      this.#gathering = undefined;
      this.#members = 0;
    });
    return this.#gathering;
  }
}
