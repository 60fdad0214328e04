import type { Budget } from "../budget.ts";
import { compare, equals, includes } from "../compare.ts";
import { fail, noOverload } from "../errors.ts";
import { func, method, type Overload, type Pricing, scan, times } from "../overloads.ts";
import { A, BOOL, BYTES, DOUBLE, INT, listOf, STRING } from "../types.ts";
import { checkedInt, checkedUint, costSize, DURATION, type List, UINT, type Value } from "../values.ts";
import { ORDERED } from "./operators.ts";

const WALKS: Pricing = {
  cost: (size) => size,
  estimate({ type, size, itemSize }) {
    const [item] = type.params;
    if (!item) return { cost: scan(size) };
    return { cost: times(size, 1 + (item === STRING || item === BYTES ? scan(itemSize) : 0)) };
  },
};

function pairs(passes: number): Pricing {
  return { cost: (a, b) => 1 + passes * times(a, b) };
}

function order(a: Value, b: Value, budget: Budget): number {
  budget.step(2 + costSize(a) / 8);
  return compare(a, b);
}

function extreme(name: string, sign: number): (list: List, budget: Budget) => Value {
  return (list, budget) => {
    if (!list.length) fail(`${name} called on empty list`);
    return list.reduce((best, item) => (order(best, item, budget) === -sign ? item : best));
  };
}

function isSorted(list: List, budget: Budget): boolean {
  return list.every((item, i) => !i || order(list[i - 1] ?? null, item, budget) !== 1);
}

function sum(list: List, amount: (item: Value) => bigint | undefined): bigint {
  return list.reduce<bigint>((total, item) => total + (amount(item) ?? noOverload()), 0n);
}

function containsAll(list: List, items: List, budget: Budget): boolean {
  return items.every((item) => includes(list, item, budget));
}

export function lists(): Overload[] {
  const any = listOf(A);
  return [
    ...ORDERED.flatMap((type) => [
      method("isSorted", [listOf(type)], BOOL, isSorted, WALKS),
      method("min", [listOf(type)], type, extreme("min", -1), WALKS),
      method("max", [listOf(type)], type, extreme("max", 1), WALKS),
    ]),
    method(
      "sum",
      [listOf(INT)],
      INT,
      (list) => checkedInt(sum(list, (item) => (typeof item === "bigint" ? item : undefined))),
      WALKS,
    ),
    method(
      "sum",
      [listOf(UINT)],
      UINT,
      (list) => checkedUint(sum(list, (item) => (UINT.has(item) ? item.value : undefined))),
      WALKS,
    ),
    method(
      "sum",
      [listOf(DURATION)],
      DURATION,
      (list) => DURATION.of(checkedInt(sum(list, (item) => (DURATION.has(item) ? item.value : undefined)))),
      WALKS,
    ),
    method(
      "sum",
      [listOf(DOUBLE)],
      DOUBLE,
      (list) => list.reduce<number>((total, item) => total + (typeof item === "number" ? item : noOverload()), 0),
      WALKS,
    ),
    method(
      "indexOf",
      [any, A],
      INT,
      (list, value, budget) => BigInt(list.findIndex((item) => equals(item, value, budget))),
      WALKS,
    ),
    method(
      "lastIndexOf",
      [any, A],
      INT,
      (list, value, budget) => BigInt(list.findLastIndex((item) => equals(item, value, budget))),
      WALKS,
    ),
    func("sets.contains", [any, any], BOOL, containsAll, pairs(1)),
    func(
      "sets.equivalent",
      [any, any],
      BOOL,
      (a, b, budget) => containsAll(a, b, budget) && containsAll(b, a, budget),
      pairs(2),
    ),
    func("sets.intersects", [any, any], BOOL, (a, b, budget) => a.some((item) => includes(b, item, budget)), pairs(1)),
  ];
}
