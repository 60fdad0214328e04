import { compare, concatenate, equals, includes } from "../compare.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload, type Pricing, scan } from "../overloads.ts";
import { A, B, BOOL, BYTES, DOUBLE, INT, listOf, mapOf, STRING, type Type } from "../types.ts";
import { checkedInt, checkedUint, codePoints, DURATION, TIMESTAMP, UINT } from "../values.ts";

export const ORDERED: readonly Type[] = [INT, UINT, DOUBLE, BOOL, STRING, BYTES, DURATION, TIMESTAMP];
const NUMBERS: readonly Type[] = [INT, UINT, DOUBLE];

const SCANS_SHORTER: Pricing = { cost: (a, b) => scan(Math.min(a, b)) };
const JOINS: Pricing = { cost: (a, b) => scan(a + b), size: (a, b) => a + b };

/** Kubernetes knows that these compare in constant time. */
const FIXED_SIZE = /^(?:net\.|kubernetes\.(?!URL|NamedFormat))/;

function comparisons(name: string, holds: (order: number) => boolean): Overload[] {
  const pairs = ORDERED.flatMap((a) => (NUMBERS.includes(a) ? NUMBERS : [a]).map((b) => [a, b] as const));
  return pairs.map((pair) =>
    func(
      name,
      pair,
      BOOL,
      (a, b) => {
        const order = compare(a, b);
        return Number.isNaN(order) ? fail("NaN values cannot be ordered") : holds(order);
      },
      pair[0] === STRING || pair[0] === BYTES ? SCANS_SHORTER : undefined,
    ),
  );
}

function arithmetic(
  name: string,
  whole: (a: bigint, b: bigint) => bigint,
  real?: (a: number, b: number) => number,
): Overload[] {
  return [
    func(name, [INT, INT], INT, (a, b) => checkedInt(whole(a, b))),
    func(name, [UINT, UINT], UINT, (a, b) => checkedUint(whole(a.value, b.value))),
    ...(real ? [func(name, [DOUBLE, DOUBLE], DOUBLE, real)] : []),
  ];
}

function remainder(a: bigint, b: bigint): bigint {
  if (b === -1n) checkedInt(-a);
  return b ? a % b : fail("modulus by zero");
}

function joinBytes(a: Uint8Array, b: Uint8Array): Uint8Array {
  const joined = new Uint8Array(a.length + b.length);
  joined.set(a);
  joined.set(b, a.length);
  return joined;
}

export function operators(): Overload[] {
  return [
    func("!_", [BOOL], BOOL, (a) => !a),
    func("-_", [INT], INT, (a) => checkedInt(-a)),
    func("-_", [DOUBLE], DOUBLE, (a) => -a),
    func("_==_", [A, A], BOOL, equals, {
      estimate(a, b) {
        const name = a.type.name === b.type.name ? a.type.name : "";
        if (name === "kubernetes.NamedFormat") return { cost: 7 };
        if (name === "kubernetes.URL") return { cost: Number.isSafeInteger(b.size) ? scan(b.size) : 1 };
        return { cost: FIXED_SIZE.test(name) ? 1 : scan(Math.min(a.size, b.size)) };
      },
    }),
    func("_!=_", [A, A], BOOL, (a, b, budget) => !equals(a, b, budget), SCANS_SHORTER),
    ...comparisons("_<_", (order) => order < 0),
    ...comparisons("_<=_", (order) => order <= 0),
    ...comparisons("_>_", (order) => order > 0),
    ...comparisons("_>=_", (order) => order >= 0),
    ...arithmetic(
      "_+_",
      (a, b) => a + b,
      (a, b) => a + b,
    ),
    ...arithmetic(
      "_-_",
      (a, b) => a - b,
      (a, b) => a - b,
    ),
    ...arithmetic(
      "_*_",
      (a, b) => a * b,
      (a, b) => a * b,
    ),
    ...arithmetic(
      "_/_",
      (a, b) => (b ? a / b : fail("division by zero")),
      (a, b) => a / b,
    ),
    ...arithmetic("_%_", remainder),
    func("_+_", [STRING, STRING], STRING, (a, b) => a + b, JOINS),
    func("_+_", [BYTES, BYTES], BYTES, joinBytes, JOINS),
    func("_+_", [listOf(A), listOf(A)], listOf(A), concatenate, { size: JOINS.size }),
    func("@in", [A, listOf(A)], BOOL, (item, list, budget) => includes(list, item, budget), {
      cost: (_, size) => size,
    }),
    func("@in", [A, mapOf(A, B)], BOOL, (key, map) => map.has(key)),
    ...[func, method].flatMap((declare) => [
      declare("size", [STRING], INT, (text) => BigInt(codePoints(text).length)),
      declare("size", [BYTES], INT, (bytes) => BigInt(bytes.length)),
      declare("size", [listOf(A)], INT, (list) => BigInt(list.length)),
      declare("size", [mapOf(A, B)], INT, (map) => BigInt(map.keys().length)),
    ]),
  ];
}
