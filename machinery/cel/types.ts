import { own } from "../json.ts";
import type { Boxed, List, Mapping, Value } from "./values.ts";

/** A static type. `V` is what holds its values at run time. */
export interface Type<V extends Value = Value> {
  readonly name: string;
  readonly params: readonly Type[];
  /** Makes this an object type, which is the same only as itself. */
  readonly field?: (name: string) => Type | undefined;
  /** Stands for any one type in a signature. */
  readonly variable?: true;
  /** Never set: it carries `V` to the signatures of functions. */
  readonly holds?: V;
}

export function namedType<V extends Value>(name: string, ...params: Type[]): Type<V> {
  return { name, params };
}

export const DYN: Type = namedType("dyn");
export const NULL: Type<null> = namedType("null_type");
export const BOOL: Type<boolean> = namedType("bool");
export const INT: Type<bigint> = namedType("int");
export const DOUBLE: Type<number> = namedType("double");
export const STRING: Type<string> = namedType("string");
export const BYTES: Type<Uint8Array> = namedType("bytes");

export const A: Type = { name: "A", params: [], variable: true };
export const B: Type = { name: "B", params: [], variable: true };

export function listOf(item: Type): Type<List> {
  return namedType("list", item);
}

export function mapOf(key: Type, value: Type): Type<Mapping> {
  return namedType("map", key, value);
}

export function optionalOf(value: Type): Type<Boxed<Value | undefined>> {
  return namedType("optional_type", value);
}

export function typeOfType(type: Type): Type<Boxed<string>> {
  return namedType("type", type);
}

/** An object type with a fixed set of fields. */
export function objectType(name: string, fields: Readonly<Record<string, Type>>): Type<Mapping> {
  return { name, params: [], field: (key) => own(fields, key) };
}

const SHORT_NAMES: Record<string, string> = {
  null_type: "null",
  "google.protobuf.Timestamp": "timestamp",
  "google.protobuf.Duration": "duration",
};

export function describeType({ name, params, variable }: Type): string {
  if (variable) return "dyn";
  return params.length ? `${name}(${params.map(describeType).join(", ")})` : (SHORT_NAMES[name] ?? name);
}
