import { countValues } from "../../machinery/codecs/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { Entries } from "../../machinery/store/rpc.ts";
import { footprintOf } from "../../machinery/work.ts";
import type { Call } from "../contracts/call.ts";
import type { Store } from "../contracts/store.ts";

/** A store hands over this much to a request that holds no room for it. */
export const UNANNOUNCED_BYTES = 32 * 1024;
/** Below this, an object's values are not worth counting. */
const SMALL_BYTES = 2048;
const BYTES_PER_MICROSECOND = 200;

/** Reads one key once the request has room for its object. A large object costs a second call. */
export async function readWithRoom({ cluster, memory }: Call, store: Store, key: Key): Promise<Entries> {
  if (!memory) return store.read([key]);
  const { share } = cluster;
  for (let maxBytes = UNANNOUNCED_BYTES; ; ) {
    const wanted = await store.read([key], maxBytes).then((read) => {
      const body = read.entries[0]?.body ?? "";
      const characters = read.withheld ?? body.length;
      if (characters < SMALL_BYTES) return read;
      share.charge(body.length / BYTES_PER_MICROSECOND);
      const room = footprintOf({ characters, values: countValues(body) });
      maxBytes = Math.max(maxBytes, 2 * characters);
      return !read.withheld && memory.tryHold(share, room) ? read : room;
    });
    if (typeof wanted !== "number") return wanted;
    await memory.hold(share, wanted);
  }
}
