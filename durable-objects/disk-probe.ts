import type { Clock } from "../machinery/clock.ts";

const PROBE_BYTES = 256 * 1024;
/** Anyone may ask whether the server is ready, and a write is billed. */
const VALID_MS = 1000;

/** Finds out whether the disk has room, by taking some and giving it back. The store must hold nothing else. */
export class DiskProbe {
  readonly #storage: DurableObjectStorage;
  readonly #now: Clock;
  #last: { readonly at: number; readonly result: Promise<void> } | undefined;

  constructor(storage: DurableObjectStorage, now: Clock) {
    this.#storage = storage;
    this.#now = now;
  }

  run(): Promise<void> {
    const at = this.#now();
    if (!this.#last || Math.abs(at - this.#last.at) >= VALID_MS) this.#last = { at, result: this.#write() };
    return this.#last.result;
  }

  /** Pages that stayed allocated could be written again on a full disk. */
  async #write(): Promise<void> {
    this.#storage.kv.put("probe", new Uint8Array(PROBE_BYTES));
    await this.#storage.sync();
    await this.#storage.deleteAll();
  }
}
