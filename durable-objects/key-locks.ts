import type { Key } from "../machinery/store/keys.ts";

type Lock = { timer: ReturnType<typeof setTimeout>; waiting: { writer: string; begin: () => void }[] };

/** How long a writer that vanished holds up the others. */
const LOCK_MS = 1000;

/** Writers that lose on one key are queued for it. Otherwise the nearest would always win, and a distant one starve. */
export class KeyLocks {
  readonly #locks = new Map<Key, Lock>();
  readonly #heldBy = new Map<string, Key>();

  isContested(key: Key): boolean {
    return this.#locks.has(key);
  }

  /** Settles when this writer has the lock. A writer holds one key at most, so none can wait on another in a ring. */
  async take(key: Key, writer: string): Promise<void> {
    if (this.#heldBy.get(writer) === key) return;
    this.release(writer);
    const lock = this.#locks.get(key);
    if (lock) await new Promise<void>((begin) => lock.waiting.push({ writer, begin }));
    else this.#grant(key, writer, []);
  }

  release(writer: string): void {
    const key = this.#heldBy.get(writer);
    const lock = key === undefined ? undefined : this.#locks.get(key);
    if (key === undefined || !lock) return;
    clearTimeout(lock.timer);
    this.#heldBy.delete(writer);
    this.#locks.delete(key);
    const next = lock.waiting.shift();
    if (!next) return;
    this.#grant(key, next.writer, lock.waiting);
    next.begin();
  }

  #grant(key: Key, holder: string, waiting: Lock["waiting"]): void {
    this.#heldBy.set(holder, key);
    this.#locks.set(key, { waiting, timer: setTimeout(() => this.release(holder), LOCK_MS) });
  }
}
