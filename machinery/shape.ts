import type { Json } from "./json.ts";
import type { KubeObject } from "./object.ts";
import type { Resource } from "./resource.ts";

/** What it takes to read and print a kind: a resource's own, or one such as Scale that only passes through. */
export type Shape<T extends KubeObject = KubeObject> = Pick<
  Resource<T>,
  "apiVersion" | "kind" | "type" | "defaults" | "columns" | "definedBy"
> & {
  /** An older version with the same fields, which a body may still name. */
  readonly formerApiVersion?: string;
};

/** A value as an object of this kind, in canonical form and with its defaults. */
export function canonical<T extends KubeObject>(
  shape: Shape<T>,
  value: Json,
  onUnknown?: (path: string) => void,
  keepsEmptyLists?: boolean,
): T {
  const { apiVersion, kind, type } = shape;
  const object: T = { kind, apiVersion, ...type.conform(value, onUnknown, keepsEmptyLists) };
  object.kind = kind;
  object.apiVersion = apiVersion;
  return shape.defaults ? type.conform(shape.defaults(object), undefined, keepsEmptyLists) : object;
}

/** An object of this kind with nothing set, not even defaults. */
export function emptyObject({ apiVersion, kind, type }: Shape, metadata: KubeObject["metadata"] = {}): KubeObject {
  return type.conform({ kind, apiVersion, metadata });
}
