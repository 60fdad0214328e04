import { isObject, type Json, type JsonObject, own } from "../json.ts";
import type { Schema } from "./schema.ts";

export function fieldOf(parent: string, key: string): string {
  return parent ? `${parent}.${key}` : key;
}

/** The schema of every value of a map. */
export function valuesSchema({ additionalProperties }: Schema): Schema | undefined {
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}

/** The schema of one field of an object, or of one value of a map. */
export function fieldSchema(schema: Schema | undefined, key: string): Schema | undefined {
  return schema && (own(schema.properties, key) ?? valuesSchema(schema));
}

/** The schemas of a value's fields and items. */
function childSchemas(schema: Schema): Schema[] {
  return [...Object.values(schema.properties ?? {}), valuesSchema(schema), schema.items].filter((child) => !!child);
}

/** Tells whether a schema, or any below it, has a trait. Walks of values skip the parts that have none. */
export function anywhere(hasTrait: (schema: Schema) => unknown): (schema: Schema) => boolean {
  const known = new WeakMap<Schema, boolean>();
  return function holds(schema: Schema): boolean {
    let answer = known.get(schema);
    if (answer === undefined) {
      answer = Boolean(hasTrait(schema)) || childSchemas(schema).some(holds);
      known.set(schema, answer);
    }
    return answer;
  };
}

export type Located = { readonly schema: Schema; readonly value: Json; readonly field: string };

/** Every part of a value whose schema `leadsOn` accepts, the value itself first. Map keys print as `[key]`. */
export function* partsOf(whole: Located, leadsOn: (schema: Schema) => boolean): Generator<Located> {
  const { schema, value, field } = whole;
  yield whole;
  if (Array.isArray(value) && schema.items && leadsOn(schema.items)) {
    for (const [i, item] of value.entries())
      yield* partsOf({ schema: schema.items, value: item, field: `${field}[${i}]` }, leadsOn);
  } else if (isObject(value)) {
    for (const key of Object.keys(value)) {
      const child = fieldSchema(schema, key);
      const item = value[key];
      if (!child || item === undefined || !leadsOn(child)) continue;
      const path = child === schema.additionalProperties ? `${field}[${key}]` : fieldOf(field, key);
      yield* partsOf({ schema: child, value: item, field: path }, leadsOn);
    }
  }
}

/** The fields that tell an item of a list-map from the others. */
export function listKey(list: Schema, item: JsonObject): JsonObject {
  return Object.fromEntries((list["x-kubernetes-list-map-keys"] ?? []).map((key) => [key, own(item, key)]));
}
