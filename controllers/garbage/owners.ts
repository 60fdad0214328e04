import { hasReason, type ObjectMeta } from "../../client/index.ts";
import type { Reference } from "../../machinery/controller.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { pathSegment } from "../../machinery/names.ts";
import type { ControllerContext, Located } from "../context.ts";

/** `unknown`: its kind is not served, or a cluster-scoped object names a namespaced one. Such an owner keeps its dependents. */
type OwnerState = "absent" | "unknown" | "alive" | "waiting" | "orphaning";
export type Owner = { readonly state: OwnerState; readonly found?: Located };

export function stateOf({ deletionTimestamp, finalizers }: ObjectMeta): OwnerState {
  if (deletionTimestamp && finalizers?.includes(ORPHAN_FINALIZER)) return "orphaning";
  return deletionTimestamp && finalizers?.includes(FOREGROUND_FINALIZER) ? "waiting" : "alive";
}

/** Looks owners up, each once in a run. */
export class Owners {
  readonly #context: ControllerContext;
  readonly #known = new Map<string, Owner>();
  readonly #goneUid: string | undefined;

  /** `goneUid` is known to have been deleted, even if its kind has gone since. */
  constructor(context: ControllerContext, goneUid?: string) {
    this.#context = context;
    this.#goneUid = goneUid;
  }

  async find(owner: Reference): Promise<Owner> {
    const { apiVersion, kind, namespace, name, uid } = owner;
    const key = JSON.stringify([apiVersion, kind, namespace, name, uid]);
    const known = this.#known.get(key) ?? (await this.#read(owner));
    this.#known.set(key, known);
    return known;
  }

  async #read({ apiVersion, kind, namespace, name, uid }: Reference): Promise<Owner> {
    const { client, inventory } = this.#context;
    const ref = inventory.resourceOfKind(apiVersion, kind);
    if (ref?.isNamespaced && !namespace) return { state: "unknown" };
    if (uid === this.#goneUid) return { state: "absent" };
    if (!ref) return { state: "unknown" };
    if (pathSegment(name).length) return { state: "absent" };
    try {
      const { metadata } = await client.resource(ref, namespace).getMetadata(name);
      return metadata.uid === uid ? { state: stateOf(metadata), found: { ref, metadata } } : { state: "absent" };
    } catch (error) {
      if (hasReason(error, "NotFound")) return { state: "absent" };
      throw error;
    }
  }
}
