import type { DeleteOptions } from "../../machinery/generated/meta.v1.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Writer } from "../../machinery/ownership/writer.ts";
import type { Shape } from "../../machinery/shape.ts";
import type { Entry } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import type { Storage } from "../storage/storage.ts";
import { createObject } from "./create.ts";
import type { Deleted } from "./delete.ts";
import { deleteObject, deletePage } from "./delete.ts";
import { fieldWriter } from "./ownership.ts";
import type { RegistryParts } from "./parts.ts";
import type { Rewrite } from "./rewrite.ts";
import { rewriteObject } from "./rewrite.ts";
import type { Target, WriteOptions } from "./target.ts";
import type { Proposal, Updated } from "./update.ts";
import { updateObject } from "./update.ts";

/** The verbs that change objects, for every kind alike. A kind supplies only its strategy. */
export interface Registry {
  create(call: Call, target: Target, sent: KubeObject, options: WriteOptions): Promise<KubeObject>;
  /** A PUT, a patch or an apply. */
  update(call: Call, target: Target, proposal: Proposal, options: WriteOptions): Promise<Updated>;
  delete(call: Call, target: Target, options: DeleteOptions): Promise<Deleted>;
  /** Deletes a page's objects in few commits. Where another writer interferes, it goes one by one. */
  deletePage(storage: Storage, entries: readonly Entry[], options: DeleteOptions): Promise<void>;
  /** Commits the writes that `plan` makes of an object as it is, and plans again if another writer wins. No admission. */
  rewrite<T extends KubeObject>(call: Call, target: Omit<Target<T>, "subresource">, plan: Rewrite<T>): Promise<void>;
  /** Who is writing, and through which endpoint, as field ownership records it. */
  fieldWriter(call: Call, target: Target, shape: Shape, manager: string): Writer;
}

export function createRegistry(parts: RegistryParts): Registry {
  return {
    create: (...args) => createObject(parts, ...args),
    update: (...args) => updateObject(parts, ...args),
    delete: (...args) => deleteObject(parts, ...args),
    deletePage: (...args) => deletePage(parts, ...args),
    rewrite: (...args) => rewriteObject(parts, ...args),
    fieldWriter: (...args) => fieldWriter(parts.catalog, ...args),
  };
}
