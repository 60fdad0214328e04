import type { Budget } from "../budget.ts";
import { fail, noOverload } from "../errors.ts";
import { func, method, type Overload } from "../overloads.ts";
import { A, BOOL, listOf, optionalOf } from "../types.ts";
import { costSize, DURATION, isList, type List, Mapping, numeric, OPTIONAL, type Value } from "../values.ts";

function isZero(value: Value): boolean {
  if (value instanceof Mapping) return !value.keys().length;
  if (isList(value) || value instanceof Uint8Array) return !costSize(value);
  return DURATION.has(value) ? !value.value : !(numeric(value) ?? value);
}

function present(optionals: List, budget: Budget): List {
  budget.step(4 * optionals.length);
  return optionals.map((item) => (OPTIONAL.has(item) ? item.value : noOverload())).filter((item) => item !== undefined);
}

export function optionals(): Overload[] {
  const maybe = optionalOf(A);
  return [
    func("optional.of", [A], maybe, (value) => OPTIONAL.of(value)),
    func("optional.ofNonZeroValue", [A], maybe, (value) => OPTIONAL.of(isZero(value) ? undefined : value)),
    func("optional.none", [], maybe, () => OPTIONAL.of(undefined)),
    method("hasValue", [maybe], BOOL, ({ value }) => value !== undefined),
    method("value", [maybe], A, ({ value }) => (value === undefined ? fail("optional.none() dereference") : value)),
    method("or", [maybe, maybe], maybe, (first, second) => (first.value === undefined ? second : first)),
    method("orValue", [maybe, A], A, ({ value }, fallback) => (value === undefined ? fallback : value)),
    method("first", [listOf(A)], maybe, (list) => OPTIONAL.of(list[0])),
    method("last", [listOf(A)], maybe, (list) => OPTIONAL.of(list.at(-1))),
    func("optional.unwrap", [listOf(maybe)], listOf(A), present),
    method("unwrapOpt", [listOf(maybe)], listOf(A), present),
  ];
}
