import { printEvent } from "../machinery/store/frames.ts";
import { Candidate } from "../machinery/store/matching.ts";
import type { Range, Revision, Stored } from "../machinery/store/rpc.ts";
import type { Log, LoggedChange } from "./log.ts";

/** One change of the log, as the event that each watcher sees. A body is read once, and only if someone wants it. */
export class ChangeEvents {
  readonly #log: Log;
  readonly #change: LoggedChange;
  readonly #now: Candidate | undefined;
  readonly #before: Candidate | undefined;
  readonly #bodies = new Map<Revision, Stored>();
  /** How much has been read for it. */
  bytes = 0;

  constructor(log: Log, change: LoggedChange) {
    const { key, revision, previous, attributes, before } = change;
    this.#log = log;
    this.#change = change;
    const stateAt = (at: Revision, brief: string | null): Candidate | undefined =>
      brief === null
        ? undefined
        : new Candidate(
            key,
            () => brief || log.attributesAt(at),
            () => this.#stored(at).body,
          );
    this.#now = stateAt(revision, attributes);
    this.#before = stateAt(previous, before);
  }

  /** The object before and after, as far as it existed. */
  get states(): Candidate[] {
    return [this.#before, this.#now].filter((state) => state !== undefined);
  }

  /** Empty if the change is none of this range's business. An object that leaves the range is deleted from it. */
  printedFor(range: Range): string {
    const isIn = this.#now?.isIn(range);
    const wasIn = this.#before?.isIn(range);
    if (!isIn && !wasIn) return "";
    const { revision, previous } = this.#change;
    const { form, body } = this.#stored(isIn ? revision : previous);
    return printEvent(isIn ? (wasIn ? "MODIFIED" : "ADDED") : "DELETED", revision, form, body);
  }

  #stored(revision: Revision): Stored {
    const known = this.#bodies.get(revision);
    if (known) return known;
    const stored = this.#log.at(revision);
    this.#bodies.set(revision, stored);
    this.bytes += stored.body.length;
    return stored;
  }
}
