import type { Json } from "../json.ts";
import type { KubeObject } from "../object.ts";
import type { Schema } from "./schema.ts";

/** What the server needs in order to read and write objects of one kind. */
export interface ObjectType<T = KubeObject> {
  /** Covers the whole object, `metadata` included. */
  readonly schema: Schema;

  /**
   * A new value in canonical form: what Kubernetes would print after decoding this one. Equal objects print as equal
   * text. The paths of dropped fields go to `onUnknown`; a value of the wrong type throws a 400.
   * An empty list in a field that is always printed is stored as null, but its writer owns it: see `keepsEmptyLists`.
   */
  conform(value: Json, onUnknown?: (path: string) => void, keepsEmptyLists?: boolean): T;

  /** `object`, with each quantity spelled as in `model` if the two have the same amount there. */
  spelledLike?(object: T, model: T): T;

  /** The kind's message, without the envelope. Custom kinds have none. */
  readonly protobuf?: {
    decode(message: Uint8Array): Json;
    encode(object: T): Uint8Array;
  };
}
