import { type Backoff, backoffDelay, MAX_TIMER_MS } from "../timing.ts";

const BACKOFF: Backoff = { initialMs: 10, mostMs: 5 * 60_000 };

/** Keys in order of arrival. A key waits at most once, and is never with two workers at a time. */
export class WorkQueue<Key = string> {
  readonly #backoff: Backoff;
  readonly #ready = new Set<Key>();
  /** Kept, because a fresh iterator would step over every key deleted so far. It is never run to its end. */
  readonly #front = this.#ready.values();
  /** The keys being worked on, and whether each has been added again since. */
  readonly #active = new Map<Key, boolean>();
  readonly #delayed = new Map<Key, { dueAt: number; cancel(): void }>();
  readonly #failures = new Map<Key, number>();
  readonly #takers: ((key: Key | undefined) => void)[] = [];
  #isClosed = false;

  constructor(backoff: Backoff = BACKOFF) {
    this.#backoff = backoff;
  }

  /** How many keys are ready to be taken. */
  get size(): number {
    return this.#ready.size;
  }

  add(key: Key): void {
    if (this.#isClosed) return;
    if (this.#active.has(key)) return void this.#active.set(key, true);
    const taker = this.#takers.shift();
    if (!taker) return void this.#ready.add(key);
    this.#active.set(key, false);
    taker(key);
  }

  /** Of two delays for one key, the earlier holds. */
  addAfter(key: Key, milliseconds: number): void {
    const dueAt = Date.now() + milliseconds;
    const earlier = this.#delayed.get(key);
    if (this.#isClosed || (earlier && earlier.dueAt <= dueAt)) return;
    earlier?.cancel();
    const due = (): void => {
      this.#delayed.delete(key);
      if (milliseconds > MAX_TIMER_MS) this.addAfter(key, milliseconds - MAX_TIMER_MS);
      else this.add(key);
    };
    const timer = setTimeout(due, Math.min(milliseconds, MAX_TIMER_MS));
    this.#delayed.set(key, { dueAt, cancel: () => clearTimeout(timer) });
  }

  /** Adds the key after a delay that doubles with each call, until `forget`. */
  retry(key: Key): void {
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    this.addAfter(key, backoffDelay(this.#backoff, failures));
  }

  forget(key: Key): void {
    this.#failures.delete(key);
  }

  /** The next key, which is the caller's until `done`; `undefined` once the queue is closed. */
  async take(): Promise<Key | undefined> {
    if (this.#isClosed) return undefined;
    if (!this.#ready.size) return new Promise((resolve) => this.#takers.push(resolve));
    const key = this.#front.next().value as Key;
    this.#ready.delete(key);
    this.#active.set(key, false);
    return key;
  }

  done(key: Key): void {
    const wasAddedAgain = this.#active.get(key);
    this.#active.delete(key);
    if (wasAddedAgain) this.add(key);
  }

  /** Drops what is waiting, and sends the workers home. */
  close(): void {
    this.#isClosed = true;
    this.#ready.clear();
    for (const { cancel } of this.#delayed.values()) cancel();
    this.#delayed.clear();
    for (const taker of this.#takers.splice(0)) taker(undefined);
  }
}
