// An object that was updated once is usually updated again, as a Lease or a status is. Starting from what this isolate
// last wrote saves that update its read. It is only a guess: the commit checks it, and nothing is answered from it.
import { LRUCache } from "lru-cache";
import type { Key } from "../../machinery/store/keys.ts";
import type { Entry, Revision, Write } from "../../machinery/store/rpc.ts";
import type { Storage } from "./storage.ts";

const recent = new LRUCache<string, Entry>({
  maxSize: 2 * 1024 * 1024,
  maxEntrySize: 64 * 1024,
  sizeCalculation: ({ body }, id) => id.length + body.length + 128,
});

function idOf({ call, store }: Storage, key: Key): string {
  return `${call.cluster.address.id} ${store} ${key}`;
}

export function lastUpdated(storage: Storage, key: Key): Entry | undefined {
  return recent.get(idOf(storage, key));
}

/** `revision` is that of the last of the writes. */
export function noteCommitted(storage: Storage, writes: readonly Write[], revision: Revision): void {
  for (const [i, { key, expected, value }] of writes.entries()) {
    if (!expected) continue;
    if (value)
      recent.set(idOf(storage, key), {
        key,
        revision: revision - writes.length + i + 1,
        form: value.form,
        body: value.body,
      });
    else recent.delete(idOf(storage, key));
  }
}
