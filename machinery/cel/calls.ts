import type { Budget } from "./budget.ts";
import { equals } from "./compare.ts";
import { noOverload } from "./errors.ts";
import { type Overload, scan } from "./overloads.ts";
import type { Step } from "./steps.ts";
import { DYN, type Type } from "./types.ts";
import { costSize, isList, OPTIONAL, typeName, type Value } from "./values.ts";

/** Even a checked argument may be a null, or data that has not passed its schema. */
function admits(type: Type, value: Value): boolean {
  if (type.variable || type === DYN) return true;
  if (typeName(value) !== type.name) return false;
  // As in Kubernetes, the first item speaks for a list.
  return !isList(value) || !value.length || admits(type.params[0] ?? DYN, value[0] ?? null);
}

function choose(overloads: readonly Overload[], args: readonly Value[]): Overload {
  for (const overload of overloads) {
    let fits = true;
    for (let i = 0; fits && i < args.length; i++) fits = admits(overload.params[i] ?? DYN, args[i] ?? null);
    if (fits) return overload;
  }
  return noOverload();
}

function invoke({ cost, steps = 0, run }: Overload, args: readonly Value[], budget: Budget): Value {
  let read = steps;
  for (const arg of args) if (typeof arg === "string" || arg instanceof Uint8Array) read += arg.length >> 2;
  const price = cost ? cost(...args.map(costSize)) : 1;
  budget.spend(price, read + price);
  return run(...args, budget);
}

export function planCall(name: string, overloads: readonly Overload[], args: readonly Step[]): Step {
  const [left, right] = args;
  if (left && right && (name === "_==_" || name === "_!=_")) {
    const wanted = name === "_==_";
    return (frame) => {
      const a = left(frame);
      const b = right(frame);
      frame.budget.cost += scan(Math.min(costSize(a), costSize(b)));
      return equals(a, b, frame.budget) === wanted;
    };
  }
  // The fallback of an optional is computed only when it is needed.
  if (left && right && (name === "or" || name === "orValue"))
    return (frame) => {
      const optional = left(frame);
      if (!OPTIONAL.has(optional)) return noOverload();
      if (optional.value === undefined) return right(frame);
      return name === "or" ? optional : optional.value;
    };
  return (frame) => {
    const values = args.map((arg) => arg(frame));
    return invoke(choose(overloads, values), values, frame.budget);
  };
}
