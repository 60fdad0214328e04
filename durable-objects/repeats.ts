import type { Clock } from "../machinery/clock.ts";
import type { Transaction } from "../machinery/store/rpc.ts";

type Repeat = { readonly sequence: number; readonly time: number };

const KEY = "repeats";
/** Far longer than a call can be under way. */
const KEPT_MS = 30 * 60_000;
/** More than can be under way when a store moves, and few enough for one row. */
const MAX_KEPT = 4000;

/**
 * The commits that a worker has sent again. The call that it gave up on may still arrive, and must then do nothing, since
 * the client has been told what became of the repeat. They are stored, because the store may move in between.
 */
export class Repeats {
  readonly #kv: SyncKvStorage;
  readonly #now: Clock;
  #byId: ReadonlyMap<string, Repeat>;

  constructor(kv: SyncKvStorage, now: Clock) {
    this.#now = now;
    this.#kv = kv;
    this.#byId = kv.get(KEY) ?? new Map();
  }

  note(transaction: Transaction): void {
    const now = this.#now();
    const { id, sequence = 0 } = transaction;
    if (this.isSuperseded(transaction)) return;
    const recent = [...this.#byId].filter(([, { time }]) => time > now - KEPT_MS).slice(1 - MAX_KEPT);
    this.#byId = new Map([...recent, [id, { sequence, time: now }]]);
    this.#kv.put(KEY, this.#byId);
  }

  isSuperseded({ id, sequence = 0 }: Transaction): boolean {
    return sequence < (this.#byId.get(id)?.sequence ?? 0);
  }
}
