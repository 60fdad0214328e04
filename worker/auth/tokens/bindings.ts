import { nodes } from "../../../apis/core/nodes.ts";
import { pods } from "../../../apis/core/pods.ts";
import { secrets } from "../../../apis/core/secrets.ts";
import type { ObjectMeta } from "../../../machinery/generated/meta.v1.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { Call } from "../../contracts/call.ts";
import { getObject } from "../../storage/objects.ts";
import type { Binding, Reference } from "./credential.ts";

export const BINDABLE: Readonly<Record<Binding["kind"], Resource>> = { Pod: pods, Secret: secrets, Node: nodes };

/** An object that a finalizer holds keeps its tokens good for this long after its deletion. */
const DELETION_LEEWAY_MS = 60_000;

/** Until when an object vouches for the tokens that refer to it. */
export function vouchesUntil(metadata: ObjectMeta | undefined, { uid }: Reference): number {
  if (!metadata || metadata.uid !== uid) return 0;
  const { deletionTimestamp } = metadata;
  return deletionTimestamp ? Date.parse(deletionTimestamp) + DELETION_LEEWAY_MS : Number.POSITIVE_INFINITY;
}

/** These kinds are not configuration, so this costs a read. */
export async function boundUntil(call: Call, binding: Binding): Promise<number> {
  const object = await getObject(call, BINDABLE[binding.kind], binding.namespace, binding.name);
  return vouchesUntil(object?.metadata, binding);
}
