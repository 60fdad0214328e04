// The two things that a controller writes to a parent: its finalizer and the status.

import type { Client, KubeObject } from "../../client/index.ts";
import { deepEqual, type JsonObject } from "../../machinery/json.ts";
import { withMetadata } from "../../machinery/object.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import type { ControllerId } from "./context.ts";
import { finalizerOf } from "./identity.ts";

type Writer = { readonly id: ControllerId; readonly client: Client; readonly parents: ResourceSummary };

/** The parent without what a write of its status changes. */
export function intentOf(parent: KubeObject): KubeObject {
  const volatile = { resourceVersion: undefined, generation: undefined, managedFields: undefined };
  return { ...withMetadata(parent, volatile), status: undefined };
}

export function hasFinalizer(id: ControllerId, { metadata }: KubeObject): boolean {
  return metadata.finalizers?.includes(finalizerOf(id)) ?? false;
}

/** Fails with a conflict if the parent has changed. One that is being deleted can get no new finalizer. */
export async function setFinalizer(
  { id, client, parents }: Writer,
  parent: KubeObject,
  isWanted: boolean,
): Promise<KubeObject> {
  const { resourceVersion, deletionTimestamp, finalizers: present } = parent.metadata;
  if (hasFinalizer(id, parent) === isWanted || (isWanted && deletionTimestamp)) return parent;
  const others = (present ?? []).filter((finalizer) => finalizer !== finalizerOf(id));
  const finalizers = isWanted ? [...others, finalizerOf(id)] : others;
  return client.resource(parents).mergePatch(parent, { metadata: { resourceVersion, finalizers } });
}

/** It names no revision, or a parent that keeps changing would never get a status. */
export async function setStatus(
  { client, parents }: Writer,
  parent: KubeObject,
  status: JsonObject | undefined,
): Promise<KubeObject> {
  if (!status || deepEqual(status, parent.status ?? {})) return parent;
  const patch = [
    { op: "test", path: "/metadata/uid", value: parent.metadata.uid ?? "" },
    { op: "add", path: "/status", value: status },
  ] as const;
  return client.resource(parents).jsonPatch(parent, patch, { subresource: parents.subresources?.status && "status" });
}
