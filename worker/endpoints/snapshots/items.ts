// A snapshot is untrusted: it supplies objects and nothing else. Keys, indexes, claims, configuration and jobs are
// derived from each object here, by the code that derives them for any other write.

import { namespaces } from "../../../apis/core/namespaces.ts";
import { checkTree, MAX_NESTING } from "../../../machinery/codecs/json.ts";
import { type FieldErrors, required } from "../../../machinery/field-errors.ts";
import { isObject, type JsonObject } from "../../../machinery/json.ts";
import { validateMetadata } from "../../../machinery/metadata.ts";
import { dnsSubdomain } from "../../../machinery/names.ts";
import { type KubeObject, qualified, splitApiVersion } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import { canonical } from "../../../machinery/shape.ts";
import type { Item } from "../../../machinery/snapshot/format.ts";
import { assertValid, badRequest, StatusError } from "../../../machinery/status.ts";
import type { Job, Write } from "../../../machinery/store/rpc.ts";
import type { Call } from "../../contracts/call.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { validateObject } from "../../registry/rules.ts";
import type { JobsFor } from "../../registry/triggers.ts";
import { Storage } from "../../storage/storage.ts";
import type { Current } from "../../storage/writes.ts";

export type Placed = { readonly store: string; readonly write: Write; readonly jobs: readonly Job[] };

/** Nothing, if the tenant stores no such resource. */
export async function storageFor(
  catalog: Catalog,
  call: Call,
  { apiVersion, resource: plural }: Item,
): Promise<Storage | undefined> {
  const { configuration } = call.cluster;
  const { group, version } = splitApiVersion(apiVersion);
  const resource = await catalog.findStored(call, { group, version, plural });
  if (!resource?.verbs.includes("watch")) return undefined;
  // A tenant may have had objects before a release gave their resource bootstrap objects. Those can still be added
  // later, unless they are configuration or need a unique value.
  if (!configuration.isBootstrapped(resource) && (resource.configurationView || resource.allocation))
    throw badRequest(`the snapshot has ${qualified(plural, group)}, which its header does not list as seeded`);
  return Storage.asItIs(call, resource);
}

/** A custom object stays in the version that it was stored in, so a restore calls no conversion webhook. */
function revived(resource: Resource, apiVersion: string, content: JsonObject): KubeObject {
  const revive = resource.conversion?.revive;
  return revive && apiVersion !== resource.apiVersion
    ? revive({ ...content, apiVersion, kind: resource.kind } as KubeObject)
    : canonical(resource, content);
}

/** Judged as an update that changes nothing. A custom object may be older than its schema, and is let off that. */
function* faultsOf(resource: Resource, object: KubeObject): FieldErrors {
  const { metadata } = object;
  if (!metadata.uid) yield required("metadata.uid");
  if (!metadata.creationTimestamp) yield required("metadata.creationTimestamp");
  yield* resource.definedBy
    ? validateMetadata(metadata, resource.isNamespaced, dnsSubdomain)
    : validateObject(resource, "", object, object);
}

/** Throws unless the item holds a valid object. */
export function objectOf(resource: Resource, { apiVersion, object: content }: Item): KubeObject {
  if (!isObject(content) || !isObject(content.metadata)) throw badRequest("it has no metadata");
  // Its managedFields lie deeper than anything that a client may send.
  checkTree(content, -MAX_NESTING);
  const object = revived(resource, apiVersion, content);
  assertValid(resource, object.metadata.name ?? "", faultsOf(resource, object));
  return object;
}

export async function placeOver(
  jobsFor: JobsFor,
  storage: Storage,
  apiVersion: string,
  current: Current | undefined,
  object: KubeObject,
): Promise<Placed> {
  const { call, resource, codec, store } = storage;
  const encoded = await codec.encode(object);
  const form = apiVersion === resource.apiVersion ? encoded.form : apiVersion;
  const { write, change } = await storage.stage(current, object, { ...encoded, form });
  // Due at once: each controller tells from the object itself what is left to do, and when.
  const jobs = jobsFor(call, [change]).queued.map(({ kind, key, ifTerm }) => ({ kind, key, ifTerm }));
  return { store: store.name, write, jobs };
}

export function refusalOf({ group, plural }: Resource, error: unknown): unknown {
  if (!(error instanceof StatusError) || error.code >= 429) return error;
  return badRequest(`one of the snapshot's ${qualified(plural, group)} cannot be restored: ${error.message}`);
}

/** Nothing, if the object's namespace is gone: it was deleted between the moments at which two stores were read. */
export async function place(jobsFor: JobsFor, storage: Storage, item: Item): Promise<Placed | undefined> {
  try {
    const object = objectOf(storage.resource, item);
    const { namespace } = object.metadata;
    if (namespace && !storage.call.cluster.configuration.get(namespaces, "", namespace)) return undefined;
    return await placeOver(jobsFor, storage, item.apiVersion, undefined, object);
  } catch (error) {
    throw refusalOf(storage.resource, error);
  }
}
