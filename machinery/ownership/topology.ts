import { withGoEscapes } from "../codecs/json.ts";
import { isObject, type Json, type JsonObject, own, parseJson, printJson } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { fingerprint } from "../sorted-json.ts";

// How a schema divides a value into parts that are owned apart. Where there is no schema, objects divide and lists do not.

/** The fields that identify a list's items: none in a set, and `undefined` in an atomic list. */
export function listKeys(schema: Schema | undefined): readonly string[] | undefined {
  const type = schema?.["x-kubernetes-list-type"];
  if (type) return type === "atomic" ? undefined : (schema["x-kubernetes-list-map-keys"] ?? []);
  if (!schema?.["x-kubernetes-patch-strategy"]?.includes("merge")) return undefined;
  const mergeKey = schema["x-kubernetes-patch-merge-key"];
  return mergeKey ? [mergeKey] : [];
}

export function isAtomic(schema: Schema | undefined): boolean {
  return schema?.type === "array" ? !listKeys(schema) : schema?.["x-kubernetes-map-type"] === "atomic";
}

export function hasFields(value: Json | undefined, schema: Schema | undefined): value is JsonObject {
  if (!isObject(value) || isAtomic(schema)) return false;
  for (const name in value) if (value[name] !== undefined) return true;
  return false;
}

export function hasItems(value: Json | undefined, schema: Schema | undefined): value is Json[] {
  return Array.isArray(value) && value.length > 0 && listKeys(schema) !== undefined;
}

/** Whether the name is a field of a struct, rather than a key of a map. */
export function isDeclared(schema: Schema | undefined, name: string): boolean {
  return own(schema?.properties, name) !== undefined;
}

export function stepSchema(schema: Schema | undefined, step: string): Schema | undefined {
  return step.startsWith("f:") ? fieldSchema(schema, step.slice(2)) : schema?.items;
}

const PLAIN_TEXT = /^[\w./-]*$/;

/** JSON as Go prints it, with sorted keys and HTML's characters escaped. Clients compare steps as text. */
export function printAsGo(value: Json): string {
  if (typeof value === "string" && PLAIN_TEXT.test(value)) return `"${value}"`;
  return withGoEscapes(fingerprint(value));
}

/** A key field that the item omits takes the schema's default. This runs for every item of every write. */
export function itemStep(item: Json, schema: Schema | undefined): string {
  const keys = listKeys(schema);
  if (!isObject(item) || !keys?.length) return `v:${printAsGo(item)}`;
  let fields = "";
  for (const name of keys.length > 1 ? keys.toSorted() : keys) {
    const given = own(item, name);
    const value = given === undefined ? own(schema?.items?.properties, name)?.default : given;
    if (value !== undefined) fields += `${fields && ","}${printAsGo(name)}:${printAsGo(value)}`;
  }
  return `k:{${fields}}`;
}

/** A list's items by their step. Updates may store several under one key, which are then owned as one whole. */
export function itemsByStep(list: readonly Json[], schema: Schema | undefined): Map<string, Json[]> {
  return Map.groupBy(list, (item) => itemStep(item, schema));
}

/** A step as messages print it: `.name`, `[name="main"]`, `[="value"]` or `[0]`. */
export function describeStep(step: string): string {
  const text = step.slice(2);
  if (step.startsWith("f:")) return `.${text}`;
  if (step.startsWith("i:")) return `[${text}]`;
  const value = parseJson(text);
  if (step.startsWith("v:") || !isObject(value)) return `[=${printJson(value)}]`;
  return `[${Object.entries(value).map(([name, field]) => `${name}=${printJson(field)}`)}]`;
}
