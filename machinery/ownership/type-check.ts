import { isObject, type Json, type JsonObject, printJson } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { describeStep, itemStep, listKeys } from "./topology.ts";

const EXPECTED = {
  object: "map",
  array: "list",
  string: "string",
  integer: "numeric",
  number: "numeric",
  boolean: "boolean",
};

function typeOf(value: Json): string {
  if (typeof value === "object") return Array.isArray(value) ? "list" : "map";
  return typeof value === "number" || typeof value === "bigint" ? "numeric" : typeof value;
}

/** Why a configuration cannot be merged under a schema. Null fits everywhere, and values are validated later. */
export function* typeErrors(value: Json, schema: Schema | undefined, path = "", open = false): Iterable<string> {
  if (value === null || !schema) return;
  const expected = schema.type && EXPECTED[schema.type];
  // Times and other formatted strings may have a form of their own, so any scalar passes here.
  const anyScalar = expected === "string" && schema.format && schema.format !== "byte" && typeof value !== "object";
  const keepsUnknown = open || schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (expected && expected !== typeOf(value) && !anyScalar) yield `${path}: expected ${expected}, got ${typeOf(value)}`;
  else if (Array.isArray(value)) yield* itemErrors(value, schema, path, keepsUnknown);
  else if (isObject(value)) yield* fieldErrors(value, schema, path, keepsUnknown);
}

function* fieldErrors(object: JsonObject, schema: Schema, path: string, open: boolean): Iterable<string> {
  const closed = !open && !schema.additionalProperties && Object.keys(schema.properties ?? {}).length > 0;
  for (const [name, value = null] of Object.entries(object)) {
    const field = fieldSchema(schema, name);
    if (field) yield* typeErrors(value, field, `${path}.${name}`, open);
    else if (closed) yield `${path}.${name}: field not declared in schema`;
  }
}

function* itemErrors(list: Json[], schema: Schema, path: string, open: boolean): Iterable<string> {
  const keys = listKeys(schema);
  const seen = new Set<string>();
  for (const [index, item] of list.entries()) {
    const fault = keys && identityFault(item, keys, schema);
    if (fault) {
      yield `${path}: element ${index}: associative list ${fault}`;
      continue;
    }
    const step = keys ? itemStep(item, schema) : `i:${index}`;
    if (seen.has(step)) yield `${path}: duplicate entries for key ${describeStep(step)}`;
    seen.add(step);
    yield* typeErrors(item, schema.items, path + describeStep(step), open);
  }
}

function identityFault(item: Json, keys: readonly string[], schema: Schema): string | undefined {
  if (item === null) return "may not have a null element";
  if (!keys.length)
    return typeof item === "object" ? `without keys has an element that's a ${typeOf(item)} type` : undefined;
  if (!isObject(item)) return "with keys may not have non-map elements";
  if (itemStep(item, schema) !== "k:{}") return undefined;
  return `with keys has an element that omits all key fields ${printJson(keys)} (and doesn't have default values for any key fields)`;
}
