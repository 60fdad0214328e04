import type { Budget } from "./budget.ts";
import { fail } from "./errors.ts";
import { namedType, type Type } from "./types.ts";

/** An `int` is a `bigint` and a `double` is a `number`. */
export type Value = null | boolean | bigint | number | string | Uint8Array | List | Mapping | Boxed<unknown>;

export interface List extends ReadonlyArray<Value> {
  /** Set on a list whose order means nothing: tells which items are the same item. */
  readonly identify?: (item: Value, budget: Budget) => string;
}

/** A map or an object. */
export abstract class Mapping {
  abstract get(key: Value): Value | undefined;
  abstract keys(): List;

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }
}

/** A type that JavaScript has no primitive for. Two of its values are equal when their identities are. */
export interface Kind<T> extends Type<Boxed<T>> {
  of(value: T): Boxed<T>;
  has(value: Value | undefined): value is Boxed<T>;
  identity(value: T): unknown;
}

export class Boxed<T> {
  readonly kind: Kind<T>;
  readonly value: T;

  constructor(kind: Kind<T>, value: T) {
    this.kind = kind;
    this.value = value;
  }
}

export function defineKind<T>(name: string, identity: (value: T) => unknown = (value) => value): Kind<T> {
  const kind: Kind<T> = {
    ...namedType<Boxed<T>>(name),
    identity,
    of: (value) => new Boxed(kind, value),
    has: (value): value is Boxed<T> => value instanceof Boxed && value.kind === kind,
  };
  return kind;
}

export const UINT: Kind<bigint> = defineKind("uint");
/** Nanoseconds since 1970. */
export const TIMESTAMP: Kind<bigint> = defineKind("google.protobuf.Timestamp");
/** Nanoseconds. */
export const DURATION: Kind<bigint> = defineKind("google.protobuf.Duration");
export const OPTIONAL: Kind<Value | undefined> = defineKind("optional_type");
export const TYPE: Kind<string> = defineKind("type");

export function isList(value: Value | undefined): value is List {
  return Array.isArray(value);
}

export function typeName(value: Value): string {
  switch (typeof value) {
    case "string":
      return "string";
    case "bigint":
      return "int";
    case "boolean":
      return "bool";
    case "number":
      return "double";
  }
  if (value === null) return "null_type";
  if (isList(value)) return "list";
  if (value instanceof Mapping) return "map";
  return value instanceof Boxed ? value.kind.name : "bytes";
}

/** The number that an int, a uint or a double holds. */
export function numeric(value: Value): bigint | number | undefined {
  if (typeof value === "bigint" || typeof value === "number") return value;
  return UINT.has(value) ? value.value : undefined;
}

/** The whole number that a value of any numeric type equals. */
export function whole(value: Value): bigint | undefined {
  const number = numeric(value);
  if (typeof number !== "number") return number;
  return Number.isInteger(number) ? BigInt(number) : undefined;
}

export function checkedInt(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

export function checkedUint(value: bigint): Boxed<bigint> {
  return BigInt.asUintN(64, value) === value ? UINT.of(value) : fail("unsigned integer overflow");
}

/** A map built by an expression. Numbers that are equal are one key, whatever their types. */
export class BuiltMap extends Mapping {
  readonly #values = new Map<Value, Value>();
  readonly #keys: Value[] = [];
  /** Set if it was written as an object. */
  readonly typeName: string | undefined;

  constructor(entries: Iterable<readonly [Value, Value]> = [], typeName?: string) {
    super();
    this.typeName = typeName;
    for (const [key, value] of entries) this.set(key, value);
  }

  set(key: Value, value: Value): void {
    const size = this.#values.size;
    if (this.#values.set(whole(key) ?? key, value).size > size) this.#keys.push(key);
  }

  get(key: Value): Value | undefined {
    return this.#values.get(whole(key) ?? key);
  }

  keys(): List {
    return this.#keys;
  }
}

/** Fields that are computed when first read, and only once. */
export class LazyMap extends Mapping {
  readonly #list: () => readonly string[];
  readonly #read: (key: string) => Value | undefined;
  #keys: List | undefined;
  #known: Map<string, Value> | undefined;

  constructor(list: () => readonly string[], read: (key: string) => Value | undefined) {
    super();
    this.#list = list;
    this.#read = read;
  }

  get(key: Value): Value | undefined {
    if (typeof key !== "string") return undefined;
    this.#known ??= new Map();
    let value = this.#known.get(key);
    if (value === undefined) {
      value = this.#read(key);
      if (value !== undefined) this.#known.set(key, value);
    }
    return value;
  }

  keys(): List {
    this.#keys ??= this.#list();
    return this.#keys;
  }
}

/** The size that costs are reckoned by. */
export function costSize(value: Value): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object") return 1;
  if (isList(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Mapping) return value.keys().length;
  return OPTIONAL.has(value) ? costSize(value.value ?? null) : 1;
}

const SURROGATE = /[\ud800-\udfff]/;

/** A text indexed as CEL indexes it. Most texts are that already. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}
