import type { OwnerReference } from "../../machinery/generated/meta.v1.ts";
import { deepEqual, type Json } from "../../machinery/json.ts";
import type { Client } from "../client.ts";
import type { ApiObject, Input, ResourceRef } from "../ref.ts";
import type { EventRecorder, EventType } from "./event-recorder.ts";
import type { Informers } from "./informer.ts";

export type WithStatus = ApiObject & { status?: unknown };

/** What a reconcile function may do about its object. */
export type Reconciliation<T extends WithStatus> = {
  /** For the controller of an export: the consumer that the object is in, at which all the rest is aimed. */
  tenant?: string;
  client: Client;
  informers: Informers;
  /** Aborts when the controller stops or loses the lead. */
  signal: AbortSignal;
  /** Applies a dependent, in this object's namespace and controlled by it. */
  own<Owned extends ApiObject>(ref: ResourceRef<Owned>, dependent: Input<Owned>): Promise<Owned>;
  /** Replaces the status, unless it is this already. Fails with a conflict if the object has changed since. */
  setStatus(status: Input<T["status"]>): Promise<void>;
  record(type: EventType, reason: string, message: string): Promise<void>;
};

export type Tools = Pick<Reconciliation<WithStatus>, "tenant" | "client" | "informers" | "signal"> & {
  name: string;
  recorder: EventRecorder;
};

/** The reference that makes `owner` a dependent's controller. */
export function controlledBy({ apiVersion = "", kind = "", metadata }: ApiObject): OwnerReference {
  const { name = "", uid = "" } = metadata;
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

export function controllerOf({ metadata }: ApiObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller);
}

export function reconciliationOf<T extends WithStatus>(
  ref: ResourceRef<T>,
  object: T,
  { tenant, client, informers, signal, name: fieldManager, recorder }: Tools,
): Reconciliation<T> {
  let latest = object;
  return {
    tenant,
    client,
    informers,
    signal,
    async own<Owned extends ApiObject>(ownedRef: ResourceRef<Owned>, dependent: Input<Owned>): Promise<Owned> {
      const { metadata } = dependent as Partial<ApiObject>;
      const { namespace } = object.metadata;
      // The garbage collector would find no such owner.
      if (namespace && (!ownedRef.isNamespaced || (metadata?.namespace ?? namespace) !== namespace))
        throw new TypeError(`a ${ref.kind} in the namespace ${namespace} can own nothing outside it`);
      const ownerReferences = [...(metadata?.ownerReferences ?? []), controlledBy(object)];
      const owned = { ...dependent, metadata: { ...metadata, ownerReferences } };
      return client.resource(ownedRef, namespace).apply(owned, { fieldManager, force: true, signal });
    },
    async setStatus(status: Input<T["status"]>): Promise<void> {
      if (deepEqual(latest.status as Json, status as Json)) return;
      latest = await client.resource(ref).updateStatus({ ...latest, status }, { fieldManager, signal });
    },
    record: (type, reason, message) => recorder.record(object, type, reason, message),
  };
}
