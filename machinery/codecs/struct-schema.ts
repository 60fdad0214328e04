import { isObject, type Json } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import type { Leaf, Shape, Struct } from "./definitions.ts";

const ANYTHING: Schema = { "x-kubernetes-preserve-unknown-fields": true };

export const LEAF_SCHEMAS: Readonly<Record<Leaf["kind"], Schema>> = {
  string: { type: "string" },
  bool: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  float64: { type: "number", format: "double" },
  bytes: { type: "string", format: "byte" },
  Time: { type: "string", format: "date-time" },
  MicroTime: { type: "string", format: "date-time" },
  Quantity: { oneOf: [{ type: "string" }, { type: "number" }] },
  IntOrString: { format: "int-or-string", "x-kubernetes-int-or-string": true },
  RawExtension: { type: "object", "x-kubernetes-map-type": "atomic", ...ANYTHING },
  FieldsV1: { type: "object", ...ANYTHING },
  JSON: ANYTHING,
};

const schemas = new WeakMap<Struct, Schema>();

/** The struct's schema with every reference resolved. */
export function structSchema(struct: Struct): Schema {
  const known = schemas.get(struct);
  if (known) return known;
  // Copies share `properties`, so one made while a cycle is still being walked ends up whole.
  const properties: Record<string, Schema> = {};
  const schema: Schema = { type: "object", ...struct.facts, properties };
  schemas.set(struct, schema);
  for (const { name, shape, facts } of struct.fields) properties[name] = shapeSchema(shape, facts);
  return schema;
}

function shapeSchema(shape: Shape, given: Json | undefined): Schema {
  const facts = isObject(given) ? given : undefined;
  switch (shape.kind) {
    case "list":
      return { type: "array", ...facts, items: shapeSchema(shape.item, facts?.items) };
    case "map":
      return { type: "object", ...facts, additionalProperties: shapeSchema(shape.item, facts?.additionalProperties) };
    case "union":
      return ANYTHING;
    default: {
      const schema = shape.kind === "struct" ? structSchema(shape) : LEAF_SCHEMAS[shape.kind];
      return facts ? { ...schema, ...facts } : schema;
    }
  }
}
