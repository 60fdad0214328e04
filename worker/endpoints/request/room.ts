import { countWork, footprintOf, passOver, sizeOf } from "../../../machinery/work.ts";
import type { Call } from "../../contracts/call.ts";

/** How many times the work of going over the decoded value once. */
export const DECODING = { json: 2, yaml: 8 };

/**
 * Decodes a body in its tenant's turn. What it takes in memory shows only then, so a value for which there is no room is
 * dropped, and decoded again when there is.
 */
export async function decodeWithRoom<T>(
  { cluster, memory }: Call,
  bytes: number,
  passes: number,
  decode: () => T,
): Promise<T> {
  const { share } = cluster;
  const attempt = (): { value: T } | number => {
    // A body that is refused costs, too.
    countWork(passes * passOver({ values: 0, characters: bytes }));
    const value = decode();
    const size = sizeOf(value);
    countWork(passes * passOver({ values: size.values, characters: 0 }));
    const room = footprintOf(size);
    return memory?.tryHold(share, room) === false ? room : { value };
  };
  await memory?.hold(share, footprintOf({ values: 0, characters: bytes }));
  for (;;) {
    const decoded = await share.step(attempt);
    if (typeof decoded !== "number") return decoded.value;
    await memory?.hold(share, decoded);
  }
}
