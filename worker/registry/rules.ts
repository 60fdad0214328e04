// What the registry does to every object on its way to the store, around its kind's own strategy.

import { validateFinalizerPrefixes } from "../../apis/shared/finalizers.ts";
import { type FieldErrors, matches, tooLong } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { validateMetadata, validateMetadataUpdate } from "../../machinery/metadata.ts";
import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import { type KubeObject, timestamp, withMetadata } from "../../machinery/object.ts";
import { validateManagedFields } from "../../machinery/ownership/index.ts";
import type { Resource, Warn, WriteContext } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import type { Call } from "../contracts/call.ts";

/** Kubernetes sets no bound on the names of some kinds, but a name is part of a key and of a URL. */
const MAX_NAME_LENGTH = 512;

/** A kind whose schema can change is defaulted whenever it is read, so a default status comes straight back. */
function withoutStatus(resource: Resource, object: KubeObject): KubeObject {
  const bare = { ...object, status: undefined };
  return resource.schemaVersion ? canonical(resource, bare) : resource.type.conform(bare);
}

/** References to an owner that repeat an earlier one exactly are dropped, with a warning. */
export function withDistinctOwners(object: KubeObject, call: Pick<Call, "warn">): KubeObject {
  const { ownerReferences: all } = object.metadata;
  if (!all || all.length < 2) return object;
  const groups = [...Map.groupBy(all, (owner) => JSON.stringify(owner)).values()];
  const repeated = groups.flatMap((same) => same.slice(1)).map(({ uid }) => uid);
  if (repeated.length === 0) return object;
  call.warn(
    `.metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(", ")}`,
  );
  return withMetadata(object, { ownerReferences: groups.flatMap((same) => same.slice(0, 1)) });
}

export function prepareCreate(
  resource: Resource,
  object: KubeObject,
  name: string | undefined,
  context: WriteContext,
): KubeObject {
  const stamped = withMetadata(object, {
    name,
    uid: crypto.randomUUID(),
    creationTimestamp: timestamp(context.now),
    generation: resource.generationOf ? 1 : object.metadata.generation,
  });
  const losesStatus = resource.subresources?.status && !resource.keepsStatusOnCreate;
  const fresh = losesStatus ? withoutStatus(resource, stamped) : stamped;
  return resource.prepareCreate?.(fresh, context) ?? fresh;
}

export function prepareUpdate(
  resource: Resource,
  subresource: string,
  sent: KubeObject,
  previous: KubeObject,
  context: WriteContext,
): KubeObject {
  const { uid, generation, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds, resourceVersion } =
    previous.metadata;
  const next = withMetadata(sent, {
    uid: sent.metadata.uid || uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp: deletionTimestamp ?? sent.metadata.deletionTimestamp,
    deletionGracePeriodSeconds: sent.metadata.deletionGracePeriodSeconds ?? deletionGracePeriodSeconds,
    selfLink: undefined,
  });
  const part = resource.subresources?.[subresource];
  if (part?.prepareUpdate) return part.prepareUpdate(next, previous, context);
  if (part) return subresource === "status" ? { ...previous, metadata: next.metadata, status: next.status } : next;
  const kept = resource.subresources?.status ? { ...next, status: previous.status } : next;
  return resource.prepareUpdate?.(kept, previous, context) ?? kept;
}

/** `next` is in canonical form, or an unchanged part could look changed. */
export function withGeneration(resource: Resource, next: KubeObject, previous: KubeObject): KubeObject {
  if (!resource.generationOf || deepEqual(resource.generationOf(next), resource.generationOf(previous))) return next;
  return withMetadata(next, { generation: Number(previous.metadata.generation ?? 0) + 1 });
}

export function* validateObject(
  resource: Resource,
  subresource: string,
  object: KubeObject,
  previous: KubeObject | undefined,
  warn?: Warn,
): FieldErrors {
  const { metadata } = object;
  yield* validateMetadata(metadata, resource.isNamespaced, resource.nameRule ?? dnsSubdomain);
  // Whatever a kind allows, a name is part of a key.
  if (resource.nameRule && metadata.name && resource.nameRule(metadata.name).length === 0) {
    yield* matches(metadata.name, pathSegment, "metadata.name");
    if (metadata.name.length > MAX_NAME_LENGTH) yield tooLong("metadata.name", MAX_NAME_LENGTH);
  }
  if (!resource.allowsBareFinalizers) yield* validateFinalizerPrefixes(resource, object);
  if (metadata.managedFields) yield* validateManagedFields(metadata.managedFields, "metadata.managedFields");
  if (previous) yield* validateMetadataUpdate(metadata, previous.metadata);
  const part = resource.subresources?.[subresource];
  if (!part) yield* resource.validate?.(object, previous, warn) ?? [];
  if (previous) yield* (part ?? resource).validateUpdate?.(object, previous, warn) ?? [];
}
