import { type EvaluationError, fail, noOverload } from "./errors.ts";
import { attempt, type Frame, type Step, truth } from "./steps.ts";
import type { Macro } from "./syntax.ts";
import { BuiltMap, isList, Mapping, OPTIONAL, typeName, type Value } from "./values.ts";

export interface Loop {
  readonly macro: Macro;
  readonly range: Step;
  readonly filter?: Step;
  readonly body: Step;
  /** Where its variables live, and whether there are two. */
  readonly slot: number;
  readonly paired: boolean;
  /** The number of nodes that one turn may run. */
  readonly weight: number;
}

/** Kubernetes expands a macro into a fold, and charges for the fold's own operations: once, each turn, each result. */
export const LOOP_COSTS: Readonly<Record<Macro, readonly [once: number, turn: number, result: number]>> = {
  all: [1, 3, 0],
  exists: [1, 4, 0],
  existsOne: [2, 1, 1],
  filter: [11, 1, 12],
  transformList: [11, 1, 11],
  transformMap: [31, 1, 2],
  transformMapEntry: [31, 1, 1],
  optMap: [13, 0, 0],
  optFlatMap: [12, 0, 0],
};

/** Binds each item in turn and calls `visit` with the first variable, until it gives true. */
function each(loop: Loop, frame: Frame, visit: (first: Value) => unknown): void {
  const { slot, paired, filter, weight } = loop;
  const { slots, budget } = frame;
  const [once, turn] = LOOP_COSTS[loop.macro];
  const range = loop.range(frame);
  const map = range instanceof Mapping ? range : undefined;
  const items = map ? map.keys() : range;
  if (!isList(items)) fail(`got '${typeName(range)}', expected iterable type`);
  budget.cost += once;
  for (let i = 0; i < items.length; i++) {
    budget.spend(turn, weight);
    const item = items[i] ?? null;
    const first = paired && !map ? BigInt(i) : item;
    slots[slot] = first;
    if (paired) slots[slot + 1] = map ? (map.get(item) ?? null) : item;
    if ((!filter || truth(filter(frame))) && visit(first) === true) return;
  }
}

/** `all` and `exists`: one decisive item outweighs errors in the others. */
function quantify(loop: Loop, decisive: boolean): Step {
  return (frame) => {
    let outcome = !decisive as boolean | EvaluationError;
    each(loop, frame, () => {
      const result = attempt(loop.body, frame);
      if (result === decisive || outcome === !decisive) outcome = result;
      return result === decisive;
    });
    if (typeof outcome !== "boolean") throw outcome;
    return outcome;
  };
}

function collect(loop: Loop): Step {
  const keeps = loop.macro !== "transformList";
  const [, , cost] = LOOP_COSTS[loop.macro];
  return (frame) => {
    const items: Value[] = [];
    each(loop, frame, (first) => {
      const value = loop.body(frame);
      if (keeps && !truth(value)) return;
      frame.budget.cost += cost;
      items.push(keeps ? first : value);
    });
    return loop.macro === "existsOne" ? items.length === 1 : items;
  };
}

function collectMap(loop: Loop): Step {
  const [, , cost] = LOOP_COSTS[loop.macro];
  return (frame) => {
    const map = new BuiltMap();
    const insert = (key: Value, value: Value): void => {
      frame.budget.step(20);
      if (map.has(key)) fail(`insert failed: key ${key} already exists`);
      map.set(key, value);
    };
    each(loop, frame, (first) => {
      const value = loop.body(frame);
      frame.budget.cost += cost;
      if (loop.macro === "transformMap") insert(first, value);
      else if (value instanceof Mapping) for (const key of value.keys()) insert(key, value.get(key) ?? null);
      else noOverload();
    });
    return map;
  };
}

function mapOptional({ macro, range, body, slot }: Loop): Step {
  return (frame) => {
    const optional = range(frame);
    if (!OPTIONAL.has(optional)) return noOverload();
    frame.budget.cost += 2;
    if (optional.value === undefined) return optional;
    frame.slots[slot] = optional.value;
    return macro === "optMap" ? OPTIONAL.of(body(frame)) : body(frame);
  };
}

export function planLoop(loop: Loop): Step {
  switch (loop.macro) {
    case "all":
    case "exists":
      return quantify(loop, loop.macro === "exists");
    case "transformMap":
    case "transformMapEntry":
      return collectMap(loop);
    case "optMap":
    case "optFlatMap":
      return mapOptional(loop);
    default:
      return collect(loop);
  }
}
