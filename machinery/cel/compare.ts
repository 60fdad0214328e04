import type { Budget } from "./budget.ts";
import { noOverload } from "./errors.ts";
import { Boxed, isList, type List, Mapping, numeric, OPTIONAL, type Value } from "./values.ts";

function equalLists(a: List, b: List, budget: Budget): boolean {
  if (a.length !== b.length) return false;
  budget.step(a.length);
  const { identify } = a;
  if (!identify) return a.every((item, i) => equals(item, b[i] ?? null, budget));
  const items = new Map(a.map((item) => [identify(item, budget), item]));
  return b.every((item) => {
    const twin = items.get(identify(item, budget));
    return twin !== undefined && equals(twin, item, budget);
  });
}

function equalMaps(a: Mapping, b: Mapping, budget: Budget): boolean {
  const keys = a.keys();
  if (keys.length !== b.keys().length) return false;
  budget.step(4 * keys.length);
  return keys.every((key) => {
    const other = b.get(key);
    return other !== undefined && equals(a.get(key) ?? null, other, budget);
  });
}

/** Values of different types are unequal, except numbers. */
export function equals(a: Value, b: Value, budget: Budget): boolean {
  if (typeof a === "string" && a.length > 64) budget.step(a.length >> 6);
  if (typeof a === typeof b && typeof a !== "object") return a === b;
  if (numeric(a) !== undefined) return numeric(b) !== undefined && compare(a, b) === 0;
  if (isList(a)) return isList(b) && equalLists(a, b, budget);
  if (a instanceof Mapping) return b instanceof Mapping && equalMaps(a, b, budget);
  if (a instanceof Uint8Array) {
    budget.step(a.length >> 3);
    return b instanceof Uint8Array && compare(a, b) === 0;
  }
  if (OPTIONAL.has(a) && OPTIONAL.has(b) && a.value !== undefined && b.value !== undefined)
    return equals(a.value, b.value, budget);
  if (a instanceof Boxed) return a.kind.has(b) && a.kind.identity(a.value) === a.kind.identity(b.value);
  return a === b;
}

export function includes(list: List, value: Value, budget: Budget): boolean {
  return list.some((item) => equals(value, item, budget));
}

function order<T>(a: T, b: T): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return a === b ? 0 : Number.NaN;
}

/** UTF-16 alone would put U+10000 before U+FFFF. */
function compareCodePoints(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return order(a.codePointAt(i) ?? -1, b.codePointAt(i) ?? -1);
}

function compareBytes(a: Uint8Array, b: Uint8Array): number {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return order(a[i] ?? -1, b[i] ?? -1);
}

/** -1, 0 or 1; NaN where a double is. */
export function compare(a: Value, b: Value): number {
  const x = numeric(a);
  const y = numeric(b);
  if (x !== undefined && y !== undefined) return typeof x === typeof y ? order(x, y) : order(Number(x), Number(y));
  if (typeof a === "string" && typeof b === "string") return compareCodePoints(a, b);
  if (typeof a === "boolean" && typeof b === "boolean") return order(a, b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return compareBytes(a, b);
  if (a instanceof Boxed && a.kind.has(b) && typeof a.value === "bigint") return order(a.value, b.value);
  return noOverload();
}

/** Joins lists. Onto an unordered one, an item that is there already replaces it. */
export function concatenate(a: List, b: List, budget: Budget): List {
  budget.step(4 * (a.length + b.length));
  const { identify } = a;
  const all = a.concat(b);
  if (!identify) return all;
  return Object.assign([...new Map(all.map((item) => [identify(item, budget), item])).values()], { identify });
}
