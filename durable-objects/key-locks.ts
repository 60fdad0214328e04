import type { Key } from "../machinery/store/keys.ts";

type Turn = { timer: ReturnType<typeof setTimeout>; waiting: { writer: string; begin: () => void }[] };

/** How long a writer that vanished holds up the others. */
const LOCK_MS = 1000;

/** Writers that lose on one key take turns. Otherwise the nearest would always win, and a distant one starve. */
export class KeyLocks {
  readonly #turns = new Map<Key, Turn>();
  readonly #heldBy = new Map<string, Key>();

  isContested(key: Key): boolean {
    return this.#turns.has(key);
  }

  /** Settles when it is this writer's turn. A writer holds one key at most, so none can wait on another in a ring. */
  async take(key: Key, writer: string): Promise<void> {
    if (this.#heldBy.get(writer) === key) return;
    this.release(writer);
    const turn = this.#turns.get(key);
    if (turn) await new Promise<void>((begin) => turn.waiting.push({ writer, begin }));
    else this.#grant(key, writer, []);
  }

  release(writer: string): void {
    const key = this.#heldBy.get(writer);
    const turn = key === undefined ? undefined : this.#turns.get(key);
    if (key === undefined || !turn) return;
    clearTimeout(turn.timer);
    this.#heldBy.delete(writer);
    this.#turns.delete(key);
    const next = turn.waiting.shift();
    if (!next) return;
    this.#grant(key, next.writer, turn.waiting);
    next.begin();
  }

  #grant(key: Key, holder: string, waiting: Turn["waiting"]): void {
    this.#heldBy.set(holder, key);
    this.#turns.set(key, { waiting, timer: setTimeout(() => this.release(holder), LOCK_MS) });
  }
}
