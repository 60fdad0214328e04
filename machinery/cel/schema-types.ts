import { own } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { valuesSchema } from "../schema/walk.ts";
import { RESERVED } from "./parse.ts";
import { BOOL, BYTES, DOUBLE, DYN, INT, listOf, mapOf, STRING, type Type } from "./types.ts";
import { DURATION, TIMESTAMP } from "./values.ts";

const ESCAPES: Readonly<Record<string, string>> = {
  __: "__underscores__",
  ".": "__dot__",
  "-": "__dash__",
  "/": "__slash__",
};
const UNESCAPES: Readonly<Record<string, string>> = { underscores: "__", dot: ".", dash: "-", slash: "/" };
const FORMATS: Readonly<Record<string, Type>> = {
  byte: BYTES,
  duration: DURATION,
  date: TIMESTAMP,
  "date-time": TIMESTAMP,
};

/** How an expression spells a property. */
export function escapeName(property: string): string {
  return RESERVED.test(property) ? `__${property}__` : property.replace(/__|[-./]/g, (sign) => ESCAPES[sign] ?? sign);
}

/** The property that an expression means by a field. */
export function unescapeName(field: string): string {
  if (!field.includes("__")) return field;
  const word = field.slice(2, -2);
  if (field === `__${word}__` && RESERVED.test(word)) return word;
  return field.replace(/__(underscores|dot|dash|slash)__/g, (all, name) => UNESCAPES[name] ?? all);
}

const resources = new WeakMap<Schema, Schema>();

/** The schema of a whole object, whose kind and name can be read whether or not it declares them. */
export function asResource(schema: Schema): Schema {
  let resource = resources.get(schema);
  if (!resource) {
    // What is declared stays, with its rules.
    const text = (declared: Schema | undefined): Schema =>
      declared?.type === "string" ? declared : { type: "string" };
    const { kind, apiVersion, metadata } = schema.properties ?? {};
    const { name, generateName } = metadata?.properties ?? {};
    const isComplete =
      metadata?.type === "object" && [kind, apiVersion, name, generateName].every((field) => field?.type === "string");
    const implied = {
      kind: text(kind),
      apiVersion: text(apiVersion),
      metadata: {
        type: "object",
        properties: { name: text(name), generateName: text(generateName) },
      },
    } as const;
    resource = isComplete ? schema : { ...schema, properties: { ...schema.properties, ...implied } };
    resources.set(schema, resource).set(resource, resource);
  }
  return resource;
}

/** The schema as expressions see it. */
export function visible(schema: Schema): Schema {
  return schema["x-kubernetes-embedded-resource"] ? asResource(schema) : schema;
}

export function fieldSchema(schema: Schema, field: string): Schema | undefined {
  const property = unescapeName(field);
  return field === property || field === escapeName(property) ? own(visible(schema).properties, property) : undefined;
}

const objectTypes = new WeakMap<Schema, Type>();

function objectTypeOf(schema: Schema): Type {
  const type = objectTypes.get(schema) ?? {
    name: "object",
    params: [],
    field: (name) => typeOfSchema(fieldSchema(schema, name)),
  };
  objectTypes.set(schema, type);
  return type;
}

/** None for a schema that leaves the type open: expressions cannot reach such a value. */
export function typeOfSchema(schema: Schema | undefined): Type | undefined {
  if (schema?.["x-kubernetes-int-or-string"]) return DYN;
  // A built-in kind's Quantity.
  if (schema?.oneOf && !schema.type && !schema["x-kubernetes-preserve-unknown-fields"]) return DYN;
  switch (schema?.type) {
    case "string":
      return own(FORMATS, schema.format ?? "") ?? STRING;
    case "integer":
      return INT;
    case "number":
      return DOUBLE;
    case "boolean":
      return BOOL;
    case "array": {
      const item = typeOfSchema(schema.items);
      return item && listOf(item);
    }
    case "object": {
      if (!valuesSchema(schema)) return objectTypeOf(schema);
      const value = typeOfSchema(valuesSchema(schema));
      return value && mapOf(STRING, value);
    }
    default:
      return undefined;
  }
}
