// Pairs the parts of a value with those of the value that it replaces, for ratcheting and for `oldSelf`.
import { deepEqual, isObject, type Json, own } from "../json.ts";
import { fingerprint } from "../sorted-json.ts";
import type { Schema } from "./schema.ts";
import { anywhere, fieldSchema, listKey } from "./walk.ts";

/** Finds the old self of an item. Only the items of a list-map have one. */
export function oldItems(list: Schema, old: Json | undefined): (item: Json) => Json | undefined {
  if (list["x-kubernetes-list-type"] !== "map" || !Array.isArray(old)) return () => undefined;
  const keyOf = (item: Json): string => (isObject(item) ? fingerprint(listKey(list, item)) : "");
  const byKey = new Map(old.toReversed().map((item) => [keyOf(item), item]));
  return (item) => byKey.get(keyOf(item));
}

const hasListMaps = anywhere((schema) => schema["x-kubernetes-list-type"] === "map");

/** Equal, but for the order of list-maps. */
export function isSame(schema: Schema | undefined, value: Json | undefined, old: Json | undefined): boolean {
  if (!schema || !hasListMaps(schema)) return deepEqual(value, old);
  if (isObject(value) && isObject(old))
    return Object.keys({ ...value, ...old }).every((key) =>
      isSame(fieldSchema(schema, key), own(value, key), own(old, key)),
    );
  if (!Array.isArray(value) || schema["x-kubernetes-list-type"] !== "map") return deepEqual(value, old);
  const oldSelf = oldItems(schema, old);
  return (
    Array.isArray(old) &&
    value.length === old.length &&
    value.every((item) => isSame(schema.items, item, oldSelf(item)))
  );
}
