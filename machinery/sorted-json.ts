import { type Json, type JsonObject, printJson, put } from "./json.ts";

/** Most objects arrive sorted, and looking is cheaper than sorting. */
export function sortedKeys(object: JsonObject): string[] {
  const keys = Object.keys(object);
  for (let i = 1; i < keys.length; i++) if ((keys[i - 1] as string) > (keys[i] as string)) return keys.sort();
  return keys;
}

export function withSortedKeys(value: Json): Json {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const sorted: JsonObject = {};
  for (const key of sortedKeys(value)) {
    const item = value[key];
    if (item !== undefined) put(sorted, key, withSortedKeys(item));
  }
  return sorted;
}

/** Text that is equal exactly when the values are. */
export function fingerprint(value: Json): string {
  return printJson(withSortedKeys(value));
}
