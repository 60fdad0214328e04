import { duplicate, type FieldErrors, invalid, required } from "../field-errors.ts";
import type { ObjectMeta } from "../generated/meta.v1.ts";
import { isObject, type Json, type JsonObject } from "../json.ts";
import { validateMetadata } from "../metadata.ts";
import { kindRule, pathSegment } from "../names.ts";
import { fingerprint } from "../sorted-json.ts";
import type { Schema } from "./schema.ts";
import { anywhere, fieldOf, listKey, partsOf } from "./walk.ts";

function isUniqueList(schema: Schema): boolean {
  return schema["x-kubernetes-list-type"] === "set" || schema["x-kubernetes-list-type"] === "map";
}

const hasUniqueLists = anywhere(isUniqueList);
export const embedsResource: (schema: Schema) => boolean = anywhere(
  (schema) => schema["x-kubernetes-embedded-resource"],
);

function* duplicatesIn(schema: Schema, list: Json[], field: string): FieldErrors {
  const isMap = schema["x-kubernetes-list-type"] === "map";
  const stray = isMap ? list.findIndex((item) => item !== null && !isObject(item)) : -1;
  if (stray >= 0) {
    yield invalid(`${field}[${stray}]`, list[stray], "must be an object for an array of list-type map");
    return;
  }
  if (list.length < 2) return;
  const counts = new Map<string, number>();
  for (const [i, item] of list.entries()) {
    if (isMap && item === null) continue;
    const identity = isMap && isObject(item) ? listKey(schema, item) : item;
    const print = fingerprint(identity);
    const count = (counts.get(print) ?? 0) + 1;
    counts.set(print, count);
    if (count === 2) yield duplicate(`${field}[${i}]`, identity);
  }
}

/** Finds equal items in sets, and equal keys in list-maps. */
export function* validateListTypes(root: Schema, object: Json): FieldErrors {
  if (!hasUniqueLists(root)) return;
  for (const { schema, value, field } of partsOf({ schema: root, value: object, field: "" }, hasUniqueLists))
    if (Array.isArray(value) && isUniqueList(schema)) yield* duplicatesIn(schema, value, field);
}

function apiVersionRule(apiVersion: string): string[] {
  return apiVersion.split("/", 3).length > 2 ? [`unexpected GroupVersion string: ${apiVersion}`] : [];
}

function* validateResource(resource: JsonObject, field: string): FieldErrors {
  for (const [key, rule] of [
    ["apiVersion", apiVersionRule],
    ["kind", kindRule],
  ] as const) {
    const value = resource[key];
    const path = fieldOf(field, key);
    if (value === undefined) yield required(path);
    else if (typeof value !== "string") yield invalid(path, value, "must be a string");
    else for (const fault of value ? rule(value) : ["must not be empty"]) yield invalid(path, value, fault);
  }
  if (!isObject(resource.metadata)) return;
  const metadata: ObjectMeta = resource.metadata;
  // Unlike a stored object, an embedded one may go without a name.
  const named = { ...metadata, name: metadata.name || "unnamed" };
  yield* validateMetadata(named, Boolean(metadata.namespace), pathSegment, fieldOf(field, "metadata"));
}

/** Checks the type and metadata of every embedded resource in a pruned value. */
export function* validateEmbedded(root: Schema, whole: Json, at = ""): FieldErrors {
  if (!embedsResource(root)) return;
  for (const { schema, value, field } of partsOf({ schema: root, value: whole, field: at }, embedsResource))
    if (field && isObject(value) && schema["x-kubernetes-embedded-resource"]) yield* validateResource(value, field);
}
