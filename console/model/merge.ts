import type { KubeObject } from "../../client/index.ts";
import { deepEqual, isObject, type Json, type JsonObject, own, put } from "../../machinery/json.ts";
import { withoutBookkeeping } from "../../machinery/object-diff.ts";

/** A field that both sides changed, each in its own way. */
export type Clash = { readonly path: readonly string[]; readonly theirs: Json | undefined };

type Value = Json | undefined;

export function differOnlyInStatus(a: KubeObject, b: KubeObject): boolean {
  const [first, second] = [a, b].map((object) => ({ ...withoutBookkeeping(object), status: undefined }));
  return deepEqual(first as Json, second as Json);
}

/** Joins two edits of `base`. A list is one value, and in a clash `mine` wins. */
export function mergeEdits(
  base: KubeObject,
  mine: KubeObject,
  theirs: KubeObject,
): { merged: KubeObject; clashes: Clash[] } {
  const clashes: Clash[] = [];
  function merge(base: Value, mine: Value, theirs: Value, path: readonly string[]): Value {
    if (deepEqual(mine, base) || deepEqual(mine, theirs)) return theirs;
    if (deepEqual(theirs, base)) return mine;
    if (!isObject(mine) || !isObject(theirs)) {
      clashes.push({ path, theirs });
      return mine;
    }
    const merged: JsonObject = {};
    for (const key of new Set([...Object.keys(mine), ...Object.keys(theirs)])) {
      const value = merge(isObject(base) ? own(base, key) : undefined, own(mine, key), own(theirs, key), [
        ...path,
        key,
      ]);
      if (value !== undefined) put(merged, key, value);
    }
    return merged;
  }
  return { merged: merge(base as Json, mine as Json, theirs as Json, []) as KubeObject, clashes };
}
