// What becomes of one dependent. Every write names the revision that was judged, so a change in between fails it.
import { ignoreNotFound, type ObjectMeta } from "../../client/index.ts";
import type { OwnerReference } from "../../machinery/generated/meta.v1.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import type { ControllerContext, Located } from "../context.ts";
import { type Owners, stateOf } from "./owners.ts";

export async function amend(
  { client }: ControllerContext,
  { ref, metadata }: Located,
  changes: ObjectMeta,
): Promise<void> {
  const patch = { metadata: { ...changes, resourceVersion: metadata.resourceVersion } };
  await client.resource(ref).mergePatch({ metadata }, patch).catch(ignoreNotFound);
}

export function disown(context: ControllerContext, dependent: Located, uid: string): Promise<void> {
  return amend(context, dependent, {
    ownerReferences: dependent.metadata.ownerReferences?.filter((owner) => owner.uid !== uid),
  });
}

async function ownDependents(
  { inventory }: ControllerContext,
  { uid = "" }: ObjectMeta,
): Promise<"none" | "some" | "waiting"> {
  let found: "none" | "some" = "none";
  for await (const { metadata } of inventory.dependentsOf(uid)) {
    if (stateOf(metadata) === "waiting") return "waiting";
    found = "some";
  }
  return found;
}

function policyOf({ finalizers }: ObjectMeta): "Orphan" | "Foreground" | "Background" {
  return finalizers?.includes(ORPHAN_FINALIZER)
    ? "Orphan"
    : finalizers?.includes(FOREGROUND_FINALIZER)
      ? "Foreground"
      : "Background";
}

/** Deletes a dependent that has no owner left, or else drops its references to those that are going. Says if it wrote. */
export async function collect(context: ControllerContext, dependent: Located, owners: Owners): Promise<boolean> {
  const { ref, metadata } = dependent;
  const { namespace, uid, resourceVersion, ownerReferences = [] } = metadata;
  // A pod is marked and then removed, and a crash may have come in between.
  const isHalfDeleted = metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers?.length;
  if (metadata.deletionTimestamp && !isHalfDeleted) return false;
  const solid: OwnerReference[] = [];
  let isAwaited = false;
  for (const reference of ownerReferences) {
    const { state } = await owners.find({ ...reference, namespace });
    if (state === "waiting") isAwaited = true;
    else if (state !== "absent") solid.push(reference);
  }
  if (solid.length === ownerReferences.length) return false;
  if (solid.length) {
    await amend(context, dependent, { ownerReferences: solid });
    return true;
  }

  const below = isAwaited ? await ownDependents(context, metadata) : "none";
  // One that waits below as well as above may be a ring, in which all would wait for ever.
  if (below === "waiting" && ownerReferences.some(({ blockOwnerDeletion }) => blockOwnerDeletion)) {
    await amend(context, dependent, {
      ownerReferences: ownerReferences.map((owner) => ({ ...owner, blockOwnerDeletion: false })),
    });
    return true;
  }
  const propagationPolicy = below === "none" ? policyOf(metadata) : "Foreground";
  await context.client
    .resource(ref)
    .delete({ metadata }, { propagationPolicy, preconditions: { uid, resourceVersion } })
    .catch(ignoreNotFound);
  return true;
}
