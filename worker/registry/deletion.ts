// What a DELETE does to an object, decided without touching a store.
import type { DeleteOptions } from "../../machinery/generated/meta.v1.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { type KubeObject, timestamp, withMetadata } from "../../machinery/object.ts";
import type { Resource, WriteContext } from "../../machinery/resource.ts";
import { conflict } from "../../machinery/status.ts";

/** `marked` is the object with the marks of its deletion, if it gets any. */
type Deletion = { readonly marked?: KubeObject; readonly isRemoved: boolean };

/** Some 6,000 years: the end of a longer grace would not fit a timestamp. */
const MAX_GRACE_SECONDS = 2e11;

function assertPreconditions(
  { group, kind, plural, prepareDelete }: Resource,
  { metadata }: KubeObject,
  { preconditions }: DeleteOptions,
): void {
  for (const [field, label] of [
    ["uid", "UID"],
    ["resourceVersion", "ResourceVersion"],
  ] as const) {
    const wanted = preconditions?.[field];
    if (wanted === undefined || wanted === metadata[field]) continue;
    const why = `the ${label} in the precondition (${wanted}) does not match the ${label} in record (${metadata[field]}). The object might have been ${field === "uid" ? "deleted and then recreated" : "modified"}`;
    // Kubernetes names the kind here, unless the resource has a deletion of its own.
    throw conflict({ group, plural: prepareDelete ? plural : kind }, metadata.name ?? "", why);
  }
}

/** The request's word on dependents wins over the object's finalizers, and those over the kind's default. */
function finalizersFor(
  resource: Resource,
  { metadata: { finalizers = [] } }: KubeObject,
  options: DeleteOptions,
): string[] {
  if (resource.propagation === "Unsupported") return finalizers;
  const { orphanDependents, propagationPolicy } = options;
  const asked = orphanDependents === undefined ? propagationPolicy : orphanDependents ? "Orphan" : "Background";
  const isCollectors = (finalizer: string): boolean =>
    finalizer === ORPHAN_FINALIZER || finalizer === FOREGROUND_FINALIZER;
  if (!asked && finalizers.some(isCollectors)) return finalizers;
  const policy = asked ?? resource.propagation;
  const wanted = policy === "Orphan" ? ORPHAN_FINALIZER : policy === "Foreground" ? FOREGROUND_FINALIZER : undefined;
  if (wanted && finalizers.includes(wanted)) return finalizers;
  return [...finalizers.filter((finalizer) => !isCollectors(finalizer)), ...(wanted ? [wanted] : [])];
}

export function planDeletion(
  resource: Resource,
  object: KubeObject,
  options: DeleteOptions,
  context: WriteContext,
): Deletion {
  resource.assertDeletable?.(object);
  assertPreconditions(resource, object, options);
  const { deletionTimestamp, deletionGracePeriodSeconds, generation } = object.metadata;
  const finalizers = finalizersFor(resource, object, options);
  const requested =
    options.gracePeriodSeconds !== undefined && options.gracePeriodSeconds < 0 ? 1 : options.gracePeriodSeconds;

  if (resource.prepareDelete && !deletionTimestamp) {
    const begun = withMetadata(object, { finalizers, deletionTimestamp: timestamp(context.now) });
    return { marked: resource.prepareDelete(begun, context), isRemoved: false };
  }
  if (resource.isHeld?.(object)) return { marked: object, isRemoved: false };

  const granted = Number(deletionGracePeriodSeconds ?? 0);
  // A grace that is running can only be shortened.
  if (granted > 0 && (requested === undefined || requested >= granted)) return { marked: object, isRemoved: false };
  const grace = deletionTimestamp
    ? granted > 0
      ? (requested ?? 0)
      : 0
    : (resource.gracePeriod?.(object, requested) ?? 0);
  const isRemoved = Number(grace) === 0 && finalizers.length === 0;
  if (isRemoved && !(resource.gracePeriod && (granted > 0 || !deletionTimestamp))) return { isRemoved };

  const began = deletionTimestamp
    ? Date.parse(deletionTimestamp) - Math.min(granted, MAX_GRACE_SECONDS) * 1000
    : context.now;
  const marked = withMetadata(object, {
    finalizers,
    deletionTimestamp: timestamp(began + Math.min(Number(grace), MAX_GRACE_SECONDS) * 1000),
    deletionGracePeriodSeconds: grace,
    generation: generation && !deletionTimestamp ? Number(generation) + 1 : generation,
  });
  return { marked, isRemoved };
}
