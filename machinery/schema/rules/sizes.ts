import { fieldSchema, typeOfSchema, visible } from "../../cel/schema-types.ts";
import type { Int64 } from "../../json.ts";
import { byteLength } from "../../text.ts";
import type { Schema } from "../schema.ts";
import { valuesSchema } from "../walk.ts";

/** Where a schema sets no bound, Kubernetes takes what fits in the largest request. */
const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - 2;

/** The shortest JSON, and the greatest size, of strings that CEL reads as times. */
const TIME_SIZES = new Map([
  ["duration", [3, 32]],
  ["date", [12, 12]],
  ["date-time", [21, 32]],
]);

const shortest = new WeakMap<Schema, number>();

function shortestObject(schema: Schema): number {
  const required = new Set(schema.required);
  let length = 2;
  for (const [name, property] of Object.entries(visible(schema).properties ?? {}))
    if (required.has(name) && property.default === undefined && typeOfSchema(property))
      length += name.length + 4 + shortestJson(property);
  return length;
}

function shortestJson(schema: Schema): number {
  if (schema.type === "string") return TIME_SIZES.get(schema.format ?? "")?.[0] ?? 2;
  if (schema.type === "boolean") return 4;
  if (schema.type !== "object") return schema.type === "array" ? 2 : 1;
  const length = shortest.get(schema) ?? shortestObject(schema);
  shortest.set(schema, length);
  return length;
}

export function asBound(limit: Int64 | undefined): number | undefined {
  return limit === undefined ? undefined : Math.max(0, Number(limit));
}

function longestString({ format = "", maxLength, enum: choices }: Schema): number {
  const length = asBound(maxLength);
  if (format === "byte") return length ?? MAX_CONTENT_BYTES;
  // A character takes up to four bytes.
  const declared = TIME_SIZES.get(format)?.[1] ?? (length === undefined ? undefined : 4 * length);
  if (declared !== undefined || !choices?.length) return declared ?? MAX_CONTENT_BYTES;
  const bytes = choices.map((choice) => (typeof choice === "string" ? byteLength(choice) : 0));
  return bytes.reduce((a, b) => Math.max(a, b));
}

const greatest = new WeakMap<Schema, number>();

function greatestSize(schema: Schema): number {
  if (schema["x-kubernetes-int-or-string"]) return longestString({ maxLength: schema.maxLength });
  if (schema.type === "string") return longestString(schema);
  if (schema.items) return asBound(schema.maxItems) ?? Math.floor(MAX_CONTENT_BYTES / (shortestJson(schema.items) + 1));
  const values = valuesSchema(schema);
  return values ? (asBound(schema.maxProperties) ?? Math.floor(MAX_CONTENT_BYTES / (shortestJson(values) + 6))) : 0;
}

/** The greatest size of the value at a path below `self` or `oldSelf`. */
export function sizeAt(self: Schema, [, ...path]: readonly string[]): number | undefined {
  let schema: Schema | undefined = self;
  for (const step of path) {
    if (!schema) return undefined;
    const values = valuesSchema(schema);
    // Kubernetes reckons the keys of a map to be empty.
    if (step === "@keys") schema = values && {};
    else schema = step === "@items" || step === "@values" ? (schema.items ?? values) : fieldSchema(schema, step);
  }
  if (!schema) return undefined;
  const size = greatest.get(schema) ?? greatestSize(schema);
  greatest.set(schema, size);
  return size;
}

/** How many values of a schema one request can hold. */
export function mostPerRequest(schema: Schema): number {
  return Math.floor(MAX_REQUEST_BYTES / (shortestJson(schema) + 1));
}
