import { isObject, type Json, type JsonObject, own, put } from "../json.ts";
import { badRequest } from "../status.ts";

/** RFC 7386, except that Kubernetes also drops the null fields of objects inside a list that replaces no object. */
export function applyMergePatch(target: Json, patch: Json): Json {
  if (!isObject(patch)) throw badRequest("error decoding patch: a merge patch must be a JSON object");
  return merge(target, patch);
}

export function withoutNullFields(value: Json): Json {
  return merge(undefined, value);
}

function merge(target: Json | undefined, patch: Json): Json {
  if (Array.isArray(patch)) return isObject(target) ? patch : patch.map(withoutNullFields);
  if (!isObject(patch)) return patch;
  const merged: JsonObject = isObject(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else if (value !== undefined) put(merged, key, merge(own(merged, key), value));
  }
  return merged;
}
