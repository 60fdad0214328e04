/** A whole number; a `bigint` only where a `number` would round it. */
export type Int64 = number | bigint;
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
/** A key whose value is `undefined` counts as absent. */
export type JsonObject = { [key: string]: Json | undefined };

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads a key that a user chose: `constructor` and the like are data, never inherited. */
export function own<T>(object: Readonly<Record<string, T>> | null | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Sets a key that a user chose, on an object still being built: `__proto__` is data too. */
export function put<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value at a path of keys, if all of it exists. */
export function valueAt(value: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((parent, key) => (isObject(parent) ? own(parent, key) : undefined), value);
}

export function deepEqual(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => deepEqual(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (!deepEqual(a[key], own(b, key))) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

const LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;

function exactInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value) || !/^-?\d{16,19}$/.test(context?.source ?? ""))
    return value;
  const exact = BigInt(context?.source ?? 0);
  return BigInt.asIntN(64, exact) === exact ? exact : value;
}

/** `JSON.parse` with exact 64-bit integers. A reviver is 11 times slower, so only long numbers pay for it. */
export function parseJson<T = Json>(text: string): T {
  return LONG_NUMBER.test(text) ? JSON.parse(text, exactInteger) : JSON.parse(text);
}

/** `JSON.stringify` with exact 64-bit integers. They are rare, so the plain call goes first. */
export function printJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    return JSON.stringify(
      value,
      (_key, item) => (typeof item === "bigint" ? JSON.rawJSON(String(item)) : item),
      indent,
    );
  }
}

/** A value as it reads in a message or a selector. `String` would throw on an object with a key `toString`. */
export function textOf(value: Json | undefined): string {
  return typeof value === "object" && value !== null ? printJson(value) : String(value ?? "");
}
