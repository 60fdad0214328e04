import { LRUCache } from "lru-cache";
import type { Key } from "../../machinery/store/keys.ts";
import type { Entry, Revision, Write } from "../../machinery/store/rpc.ts";

/**
 * An object that was updated once is usually updated again, as a Lease or a status is. Starting from what this server
 * last wrote saves that update its read. It is only a guess: the commit checks it, and nothing is answered from it.
 */
export class RecentWrites {
  readonly #entries = new LRUCache<string, Entry>({
    maxSize: 2 * 1024 * 1024,
    maxEntrySize: 64 * 1024,
    sizeCalculation: ({ body }, id) => id.length + body.length + 128,
  });

  get(store: string, key: Key): Entry | undefined {
    return this.#entries.get(`${store} ${key}`);
  }

  /** `last` is the revision of the last of the writes. */
  note(store: string, writes: readonly Write[], last: Revision): void {
    for (const [i, { key, expected, value }] of writes.entries()) {
      if (!expected) continue;
      const revision = last - writes.length + i + 1;
      if (value) this.#entries.set(`${store} ${key}`, { key, revision, form: value.form, body: value.body });
      else this.#entries.delete(`${store} ${key}`);
    }
  }
}
