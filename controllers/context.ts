import type { Client, ObjectMeta, ResourceRef } from "../client/index.ts";
import type { Simulation } from "../machinery/simulation.ts";
import type { Aggregation } from "./aggregation/context.ts";

/** An object, as far as housekeeping cares. */
export type Located = { readonly ref: ResourceRef; readonly metadata: ObjectMeta };

/** What kube-controller-manager learns by watching everything. Here the stores' indexes tell it, and nothing is watched. */
interface Inventory {
  resourceOfKind(apiVersion: string, kind: string): ResourceRef | undefined;
  /** The resources that have objects in a namespace. */
  contentsOf(namespace: string): Promise<ResourceRef[]>;
  /** In every store of the tenant. Without `uid`, of all owners. */
  dependentsOf(uid?: string): AsyncIterable<Located>;
  /** Makes an owner's deletion queue a job, though its dependents are in this job's store and it is in another. */
  link(owner: ResourceRef, uid: string): Promise<void>;
  unlink(owner: ResourceRef, uid: string): Promise<void>;
  /** Notes that some owner is of a kind which is not served. After it, `resourceOfKind` is up to date. */
  awaitKind(apiVersion: string, kind: string): Promise<void>;
  isAwaited(apiVersion: string, kind: string): Promise<boolean>;
  stopAwaiting(apiVersion: string, kind: string): Promise<void>;
}

/** What a built-in controller works with. */
export interface ControllerContext {
  /** The tenant's API, in process and with every right. */
  readonly client: Client;
  /** `client` serves what is stored here, whatever the APIServices say. This one follows them. */
  aggregatedClient(): Client;
  readonly inventory: Inventory;
  readonly aggregation: Aggregation;
  readonly simulation: Simulation | undefined;
  /** Queues more jobs of the same controller, in the same store. */
  queue(keys: readonly string[]): Promise<void>;
  /** Milliseconds since 1970. */
  now(): number;
}
