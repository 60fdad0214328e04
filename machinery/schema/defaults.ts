import { isObject, type Json, type JsonObject, own, printJson, put } from "../json.ts";
import { tooLarge } from "../status.ts";
import type { Schema } from "./schema.ts";
import { anywhere, fieldSchema } from "./walk.ts";

/** Defaults apply inside defaults and in every item, so a small schema could otherwise make a vast object. */
const MAX_DEFAULTED_BYTES = 3 * 1024 * 1024;

type Allowance = { bytes: number };
type Plan = { readonly bytes: number; readonly defaulted: readonly string[] };

const hasDefaults = anywhere((schema) => schema.default != null);
const plans = new WeakMap<Schema, Plan>();

function planOf(schema: Schema): Plan {
  let plan = plans.get(schema);
  if (!plan) {
    const defaulted = Object.entries(schema.properties ?? {}).filter(([, child]) => child.default != null);
    plan = { bytes: printJson(schema.default ?? null).length + 1, defaulted: defaulted.map(([key]) => key) };
    plans.set(schema, plan);
  }
  return plan;
}

function fillObject(schema: Schema, object: JsonObject, allowance: Allowance): JsonObject {
  let filled = object;
  const absent = planOf(schema).defaulted.filter((key) => own(object, key) === undefined);
  for (const key of absent.length ? [...Object.keys(object), ...absent] : Object.keys(object)) {
    const child = fieldSchema(schema, key);
    if (!child) continue;
    const value = own(object, key);
    const next = fill(child, value, allowance);
    if (next === value) continue;
    if (value === undefined) allowance.bytes -= key.length + 3;
    if (filled === object) filled = { ...object };
    put(filled, key, next);
  }
  return filled;
}

function fill(schema: Schema, given: Json | undefined, allowance: Allowance): Json | undefined {
  let value = given;
  if (schema.default != null && (value === undefined || (value === null && !schema.nullable))) {
    allowance.bytes -= planOf(schema).bytes;
    if (allowance.bytes < 0) throw tooLarge(`the schema's defaults add more than ${MAX_DEFAULTED_BYTES} bytes`);
    value = schema.default;
  }
  if (typeof value !== "object" || value === null || !hasDefaults(schema)) return value;
  if (isObject(value)) return fillObject(schema, value, allowance);
  const { items } = schema;
  return items ? value.map((item) => fill(items, item, allowance) ?? null) : value;
}

/** Fills absent fields from the top down. The result shares what did not change, and its keys may be out of order. */
export function withDefaults<T extends Json>(schema: Schema, value: T): T {
  return fill(schema, value, { bytes: MAX_DEFAULTED_BYTES }) as T;
}
