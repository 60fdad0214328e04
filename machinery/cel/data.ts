import { decodeBase64 } from "../codecs/base64.ts";
import { isObject, type Json, type JsonObject, own } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { valuesSchema } from "../schema/walk.ts";
import type { Budget } from "./budget.ts";
import { fail } from "./errors.ts";
import { parseLooseDuration, parseTimestamp } from "./library/time.ts";
import { escapeName, unescapeName, visible } from "./schema-types.ts";
import { Boxed, isList, LazyMap, type List, Mapping, type Value } from "./values.ts";

/** A text that equal values share. */
function fingerprint(value: Value | undefined, budget: Budget): string {
  budget.step(typeof value === "string" ? 20 + (value.length >> 2) : 20);
  if (typeof value === "string") return JSON.stringify(value);
  if (isList(value)) return `[${value.map((item) => fingerprint(item, budget))}]`;
  if (value instanceof Mapping)
    return `{${value
      .keys()
      .map((key) => fingerprint([key, value.get(key) ?? null], budget))
      .sort()}}`;
  if (value instanceof Uint8Array) budget.step(2 * value.length);
  return String(value instanceof Boxed ? value.kind.identity(value.value) : value);
}

function fromArray(array: readonly Json[], schema: Schema | undefined, budget?: Budget): List {
  budget?.step(4 * array.length);
  const items = array.map((item) => fromJson(item, schema?.items, budget));
  const listType = schema?.["x-kubernetes-list-type"];
  if (listType === "set") return Object.assign(items, { identify: fingerprint });
  if (listType !== "map") return items;
  const keys = (schema?.["x-kubernetes-list-map-keys"] ?? []).map(escapeName);
  const identify = (item: Value, budget: Budget): string =>
    keys.map((key) => fingerprint(item instanceof Mapping ? item.get(key) : item, budget)).join();
  return Object.assign(items, { identify });
}

function fromMap(object: JsonObject, values: Schema | undefined, budget?: Budget): Mapping {
  const read = (key: string): Value | undefined => {
    const value = own(object, key);
    return value === undefined ? undefined : fromJson(value, values, budget);
  };
  return new LazyMap(() => Object.keys(object).filter((key) => object[key] !== undefined), read);
}

/** A null field is absent. Undeclared ones, which no expression can name, still count when objects are compared. */
function fromObject(object: JsonObject, { properties }: Schema, budget?: Budget): Mapping {
  const read = (field: string): Value | undefined => {
    const property = unescapeName(field);
    const value = own(object, property);
    return value == null ? undefined : fromJson(value, own(properties, property), budget);
  };
  const list = (): string[] => Object.keys(object).flatMap((key) => (object[key] == null ? [] : escapeName(key)));
  return new LazyMap(list, read);
}

function fromBase64(text: string): Uint8Array {
  return decodeBase64(text.replaceAll("-", "+").replaceAll("_", "/")) ?? fail(`Invalid byte formatted string ${text}`);
}

function fromText(text: string, format: string | undefined, budget?: Budget): Value {
  if (format) budget?.step(50 + 2 * text.length);
  switch (format) {
    case "duration":
      return parseLooseDuration(text);
    case "date":
      return parseTimestamp(`${text}T00:00:00Z`);
    case "date-time":
      return parseTimestamp(text.toUpperCase());
    case "byte":
      return fromBase64(text);
    default:
      return text;
  }
}

/**
 * JSON as a CEL value, converted as it is read. Without a schema, objects are maps and whole numbers are ints.
 * Whoever may convert the same data many times over pays for it from a `budget`.
 */
export function fromJson(json: Json, schema?: Schema, budget?: Budget): Value {
  if (typeof json === "string") return schema?.type === "string" ? fromText(json, schema.format, budget) : json;
  if (typeof json === "number" || typeof json === "bigint") {
    const isInt = typeof json === "bigint" || (Number.isInteger(json) && Math.abs(json) < 2 ** 63);
    return isInt && schema?.type !== "number" ? BigInt(json) : Number(json);
  }
  if (Array.isArray(json)) return fromArray(json, schema, budget);
  if (!isObject(json)) return json;
  const values = schema && valuesSchema(schema);
  return schema?.type === "object" && !values
    ? fromObject(json, visible(schema), budget)
    : fromMap(json, values, budget);
}
