import type { Column } from "./columns.ts";
import type { FieldErrors, TextRule } from "./field-errors.ts";
import type { Int64, Json } from "./json.ts";
import type { KubeObject, User } from "./object.ts";
import type { Writer } from "./ownership/index.ts";
import type { ObjectType } from "./schema/object-type.ts";
import type { Key } from "./store/keys.ts";

export type Verb = "create" | "delete" | "deletecollection" | "get" | "list" | "patch" | "update" | "watch";

/** What a kind's functions may know of the request. */
export interface WriteContext {
  /** Milliseconds since 1970. */
  readonly now: number;
  readonly user: User;
}

/** Takes a fault that an update is let off, because the object had it already. */
export type Warn = (text: string) => void;

/** How one endpoint, the object's own or a subresource, changes an object that exists. */
interface UpdateStrategy<T> {
  /** Takes back what this endpoint may not change. */
  prepareUpdate?(next: T, previous: T, context: WriteContext): T;
  validateUpdate?(next: T, previous: T, warn?: Warn): FieldErrors;
  warnings?(object: T, previous: T | undefined): Iterable<string>;
}

/**
 * A subresource that reads and writes the whole object, such as `status` or `finalize`. Only its own functions and the
 * rules for metadata run. One named `status` that has no `prepareUpdate` keeps all but `status` and `metadata`.
 */
export interface PartSubresource<T> extends UpdateStrategy<T> {
  /** Default: get, patch, update. */
  readonly verbs?: readonly Verb[];
  /** Paths that a write here never owns. Default for `status`: `spec`. */
  readonly resetFields?: readonly (readonly string[])[];
}

/** Where a kind keeps what `autoscaling/v1` Scale shows. A write runs the object's own update strategy. */
export interface ScaleSubresource<T> {
  readonly specReplicas: readonly string[];
  readonly statusReplicas: readonly string[];
  selector(object: T): string | undefined;
  /** Refuses a GET of an object that lacks what a Scale shows. A write may supply it. */
  assertReadable?(object: T): void;
}

/** A subresource that does something, such as `eviction`. The server has a handler for each. */
export interface ActionSubresource {
  readonly apiVersion: string;
  readonly kind: string;
  readonly verbs: readonly Verb[];
}

/** Values of which each has at most one holder in a tenant, such as node ports. They commit with the object. */
export interface Allocation<T> {
  claims(object: T): readonly string[];
  /**
   * Runs after `prepareCreate` or `prepareUpdate`: fills in what is missing, and throws if what was asked for is taken.
   * `taken` holds other objects' claims. It is empty at the first attempt, and complete after a collision.
   */
  allocate(next: T, previous: T | undefined, taken: ReadonlySet<string>, random: () => number): T;
}

/** Joins the versions and groups that are views of one stored object. */
export interface Conversion {
  /** The `group` and `plural` under which all views are stored. */
  readonly home: { readonly group: string; readonly plural: string };
  readonly storageApiVersion: string;
  /** Then a field of one version may be anywhere in another, or nowhere. */
  readonly isByWebhook?: boolean;
  /** Prunes and defaults a stored object in its own version. Without it, that is done in the served version. */
  revive?(stored: KubeObject): KubeObject;
  /** Converts without pruning, to any version that is defined, served or not. Without it, ownership uses `convert`. */
  readonly inVersion?: Writer["inVersion"];
  /** Each object names its own `apiVersion`; those already in the wanted one pass through. */
  convert(objects: readonly KubeObject[], apiVersion: string): KubeObject[] | Promise<KubeObject[]>;
}

/** Declared as a method, so that a `Resource<Pod>` is also a `Resource`. */
type FieldReader<T> = { read(object: T): string }["read"];

/** What sets a kind apart. Every function is pure, and takes objects in canonical form, with defaults applied. */
export interface Strategy<T> extends UpdateStrategy<T> {
  /** Default: a DNS subdomain. */
  readonly nameRule?: TextRule;
  defaults?(object: T): T;
  /** A kind with a `status` subresource has lost its status by now, unless it says `keepsStatusOnCreate`. */
  prepareCreate?(object: T, context: WriteContext): T;
  readonly keepsStatusOnCreate?: boolean;
  /** Paths that a write to the object itself never owns. Default: `status`, if that is a subresource. */
  readonly resetFields?: readonly (readonly string[])[];
  /** Runs on create and, before `validateUpdate`, on update. The registry validates `metadata`. */
  validate?(object: T, previous: T | undefined, warn?: Warn): FieldErrors;
  /** The part whose change raises `metadata.generation`. A kind without it has no generation. */
  generationOf?(object: T): Json | undefined;
  readonly allocation?: Allocation<T>;

  /** A PUT of a missing object creates it. */
  readonly createsOnUpdate?: boolean;
  /** A PUT without a resourceVersion is refused. */
  readonly requiresResourceVersion?: boolean;
  /** A DELETE answers with the object instead of a Status. */
  readonly returnsDeleted?: boolean;
  /** What becomes of dependents when a DELETE does not say. `Unsupported` ignores what it says. Default: Background. */
  readonly propagation?: "Orphan" | "Unsupported";
  /** Sent when a DELETE does not say. */
  readonly propagationWarning?: string;
  /** Throws if this object may never be deleted. */
  assertDeletable?(object: T): void;
  /** Seconds for which a deleted object stays. A kind without it is deleted at once. */
  gracePeriod?(object: T, requested: Int64 | undefined): Int64;
  /** Marks an object whose deletion has just begun, beyond its `deletionTimestamp`. */
  prepareDelete?(object: T, context: WriteContext): T;
  /** Whether something besides `metadata.finalizers` keeps a deleted object. */
  isHeld?(object: T): boolean;

  /** Selectable fields beyond name and namespace. */
  readonly fields?: Readonly<Record<string, FieldReader<T>>>;
  /** Selectable fields that are another field, of this kind or of the stored view, under a second name. */
  readonly fieldAliases?: Readonly<Record<string, string>>;
  /** The name comes first by itself, unless one of these has the format `name`. */
  readonly columns?: readonly Column<T>[];

  readonly subresources?: Readonly<Record<string, PartSubresource<T>>>;
  readonly scale?: ScaleSubresource<T>;
  readonly actions?: Readonly<Record<string, ActionSubresource>>;
  readonly conversion?: Conversion;
  /** The version in which a built-in kind is stored, if it is another. Its fields are the ones that are indexed. */
  readonly storedAs?: Resource;
  /** Objects are encrypted before they reach a store, so that neither its tables nor its log show them. */
  readonly isEncrypted?: boolean;
  /** Finalizers need no domain in front. */
  readonly allowsBareFinalizers?: boolean;

  /** Makes the kind part of the tenant's configuration: this much of each object is at hand for every request. */
  configurationView?(object: T): Json;
  /** Objects that every tenant starts with. They are written when the resource is first used. */
  bootstrapObjects?(): readonly T[];
}

/** One resource in one group and version, built-in or custom. */
export interface Resource<T extends KubeObject = KubeObject> extends Strategy<T> {
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly listKind: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly isNamespaced: boolean;
  /** Without `watch` nothing is stored, and the server has a handler for the resource. */
  readonly verbs: readonly Verb[];
  readonly type: ObjectType<T>;
  /** Sent as a warning with every request. */
  readonly deprecation?: string;
  /** For a custom resource, its CRD or its `PROVIDER.EXPORT`. Kubernetes answers for these in slightly different words. */
  readonly definedBy?: { readonly name: string; readonly isTerminating: boolean; readonly export?: string };
  /** Below an export's `clusters/*`: where the copies lie that stand for the objects. */
  readonly copies?: { readonly group: string; readonly plural: string };
  /** For a kind whose schema can change. Objects stored under another are pruned and defaulted when they are read. */
  readonly schemaVersion?: string;
  /** Keys of configuration, such as its CRD's, that must not change while an object is being created. */
  readonly preconditions?: readonly Key[];
  /** Why no object may be created at present. */
  readonly createRefusal?: string;
}

export const ALL_VERBS: readonly Verb[] = [
  "create",
  "delete",
  "deletecollection",
  "get",
  "list",
  "patch",
  "update",
  "watch",
];
