import type { Json } from "./json.ts";
import type { Resource } from "./resource.ts";
import type { GroupResource } from "./status.ts";
import type { Key } from "./store/keys.ts";
import type { ConfigurationRevision } from "./store/rpc.ts";

export type Named<T> = { readonly name: string; readonly view: T };

/** The configuration views of one resource. It stays the same object until one of them changes. */
export interface ViewTable<T = Json> extends Iterable<readonly [Key, T]> {
  get(key: Key): T | undefined;
  has(key: Key): boolean;
  values(): Iterable<T>;
  /** In order of name. */
  inNamespace(namespace: string): readonly Named<T>[];
}

/** A kind that has a `configurationView`, or a record of the server's own. */
export type Source = GroupResource | Resource;

/** What judging a request needs to know of a tenant, at one revision. Requests share it, so it never changes. */
export interface Configuration {
  readonly revision: ConfigurationRevision;
  /** Of the configuration views as text. */
  readonly bytes: number;
  /** False once its request has ended. It then has only what it takes to read objects. */
  readonly isWhole: boolean;
  /** Whether the resource's bootstrap objects have been written. Until then, they stand in for its objects. */
  isBootstrapped(source: Source): boolean;
  table<T = Json>(source: Source): ViewTable<T>;
  get<T = Json>(source: Source, namespace: string, name: string): T | undefined;
}
