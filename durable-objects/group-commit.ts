import { Crowding } from "../machinery/store/crowding.ts";

/**
 * What is written in one turn of the event loop shares one flush to disk, which costs more than all else in a commit.
 * So writers that are queued wait for each other.
 */
export class GroupCommit {
  readonly #crowding = new Crowding();
  #gathering: Promise<void> | undefined;
  #members = 0;

  /** Nothing, if the caller should go ahead at once. */
  join(): Promise<void> | undefined {
    if (!this.#gathering && !this.#crowding.isWorthWaiting()) return undefined;
    this.#members++;
    this.#gathering ??= scheduler.wait(0).then(() => {
      this.#crowding.gathered(this.#members);
      this.#gathering = undefined;
      this.#members = 0;
    });
    return this.#gathering;
  }
}
