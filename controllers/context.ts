import type { DefinitionView } from "../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../apis/generated/apiextensions.v1.ts";
import type { Client, ObjectMeta, ResourceRef } from "../client/index.ts";
import type { Configuration } from "../machinery/configuration.ts";
import type { Json } from "../machinery/json.ts";
import type { Simulation } from "../machinery/simulation.ts";
import type { Key } from "../machinery/store/keys.ts";
import type { Job } from "../machinery/store/rpc.ts";
import type { Aggregation } from "./aggregation/context.ts";
import type { Sharing } from "./sharing/context.ts";
import type { Tenancy } from "./tenancy/context.ts";
import type { UsageAccounts } from "./tenancy/usage.ts";
import type { TrustUpkeep } from "./trust.ts";
import type { Hooks } from "./webhook/context.ts";

/** An object, as far as housekeeping cares. */
export type Located = { readonly ref: ResourceRef; readonly metadata: ObjectMeta };

/** What kube-controller-manager learns by watching everything. Here the stores' indexes tell it, and nothing is watched. */
export interface Inventory {
  resourceOfKind(apiVersion: string, kind: string): ResourceRef | undefined;
  /** The resources that have objects in a namespace. */
  contentsOf(namespace: string): Promise<ResourceRef[]>;
  /** In every store of the tenant. Without `uid`, of all owners. */
  dependentsOf(uid?: string): AsyncIterable<Located>;
  /** Makes an owner's deletion queue a job, though its dependents are in this job's store and it is in another. */
  link(owner: ResourceRef, uid: string): Promise<void>;
  unlink(owner: ResourceRef, uid: string): Promise<void>;
  /** Marks the dependents of an owner whose kind is not served. After it, `resourceOfKind` is up to date. */
  awaitKind(uid: string): Promise<void>;
  /** The dependents that have been marked. */
  awaiting(): AsyncIterable<Located>;
  /** Deletes some of the records that format 1 had instead of marks. Returns whether there are more. */
  dropKindRecords(): Promise<boolean>;
}

/** The records that the server keeps in a tenant's configuration. */
export interface Records {
  /** Returns whether the record is new. */
  create(key: Key, value: Json, jobs?: readonly Job[]): Promise<boolean>;
  /** Returns false if the record has another value by now. */
  delete(key: Key, value: Json): Promise<boolean>;
}

/** What the controllers of CRDs do below the API. */
export interface Definitions {
  /** The whole CRD, unless it has been deleted since the view was made. */
  read(view: DefinitionView): Promise<CustomResourceDefinition | undefined>;
  /** Writes a CRD's status and metadata, if they changed. False if another write, which queues its own jobs, came first. */
  writeStatus(read: CustomResourceDefinition, next: CustomResourceDefinition): Promise<boolean>;
  /** Deletes up to `limit` of its objects, served or not, and tells what it found. */
  deleteObjects(view: DefinitionView, limit: number): Promise<"none" | "deleted" | "held">;
}

/** What a built-in controller works with. */
export interface ControllerContext {
  /** The tenant's API, in process and with every right. */
  readonly client: Client;
  /** `client` serves what is stored here, whatever the APIServices say. This one follows them. */
  aggregatedClient(): Client;
  /** At least as recent as the write that queued the job. */
  readonly configuration: Configuration;
  readonly records: Records;
  readonly definitions: Definitions;
  readonly tenancy: Tenancy;
  readonly trust: TrustUpkeep;
  /** Counts what a namespace's quotas have in use. Returns false if another write came in between. */
  recountQuotas(namespace: string): Promise<boolean>;
  readonly inventory: Inventory;
  readonly aggregation: Aggregation;
  readonly usage: UsageAccounts;
  readonly sharing: Sharing;
  readonly hooks: Hooks;
  readonly simulation: Simulation | undefined;
  /** Queues more jobs of the same controller, in the same store. */
  queue(keys: readonly string[]): Promise<void>;
  /** Should the server crash before this job ends, it does not start again before this time. */
  hold(until: number): void;
  /** Milliseconds since 1970. */
  now(): number;
}
