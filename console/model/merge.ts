import type { KubeObject } from "../../client/index.ts";
import { deepEqual, isObject, type Json, type JsonObject, own, printJson, put, valueAt } from "../../machinery/json.ts";
import { withoutBookkeeping } from "../../machinery/object-diff.ts";
import type { ListKeys } from "./list-keys.ts";

/** A field that both sides changed, each in its own way. */
export type Clash = { readonly path: readonly string[]; readonly theirs: Json | undefined };

type Value = Json | undefined;

export function differOnlyInStatus(a: KubeObject, b: KubeObject): boolean {
  const [first, second] = [a, b].map((object) => ({ ...withoutBookkeeping(object), status: undefined }));
  return deepEqual(first as Json, second as Json);
}

/** A list's items by their keys; nothing if two have the same. */
function byKeys(list: Value, keys: readonly string[]): Map<string, Json> | undefined {
  const items = Array.isArray(list) ? list : [];
  const idOf = (item: Json): string => printJson(keys.length ? keys.map((key) => valueAt(item, [key]) ?? null) : item);
  const map = new Map(items.map((item) => [idOf(item), item]));
  return map.size === items.length ? map : undefined;
}

/** The order of `first`, with each item that only `second` has after the one that it follows there. */
function interleaved(first: readonly string[], second: readonly string[]): string[] {
  const order = [...first];
  for (const [i, id] of second.entries())
    if (!order.includes(id)) order.splice(order.indexOf(second[i - 1] ?? "") + 1, 0, id);
  return order;
}

/** Joins two edits of `base`. In a clash `mine` wins. */
export function mergeEdits(
  base: KubeObject,
  mine: KubeObject,
  theirs: KubeObject,
  listKeys: ListKeys = () => undefined,
): { merged: KubeObject; clashes: Clash[] } {
  const clashes: Clash[] = [];

  /** `fields` is `path` without the indexes of lists. */
  function merge(base: Value, mine: Value, theirs: Value, path: readonly string[], fields: readonly string[]): Value {
    if (deepEqual(mine, base) || deepEqual(mine, theirs)) return theirs;
    if (deepEqual(theirs, base)) return mine;
    if (isObject(mine) && isObject(theirs)) {
      const merged: JsonObject = {};
      for (const key of new Set([...Object.keys(mine), ...Object.keys(theirs)])) {
        const value = merge(valueAt(base, [key]), own(mine, key), own(theirs, key), [...path, key], [...fields, key]);
        if (value !== undefined) put(merged, key, value);
      }
      return merged;
    }
    const keys = Array.isArray(mine) && Array.isArray(theirs) && listKeys(fields);
    const [old, ours, others] = keys ? [base, mine, theirs].map((list) => byKeys(list, keys)) : [];
    if (!old || !ours || !others) {
      clashes.push({ path, theirs });
      return mine;
    }
    const [wasOrder, ourOrder, theirOrder] = [[...old.keys()], [...ours.keys()], [...others.keys()]];
    const didReorder = !deepEqual(
      ourOrder.filter((id) => old.has(id)),
      wasOrder.filter((id) => ours.has(id)),
    );
    const items: Json[] = [];
    for (const id of didReorder ? interleaved(ourOrder, theirOrder) : interleaved(theirOrder, ourOrder)) {
      const item = merge(old.get(id), ours.get(id), others.get(id), [...path, String(items.length)], fields);
      if (item !== undefined) items.push(item);
    }
    return items;
  }

  return { merged: merge(base as Json, mine as Json, theirs as Json, [], []) as KubeObject, clashes };
}
