import { disallowed, type FieldErrors, invalid, oneOf, required } from "../../machinery/field-errors.ts";
import { own } from "../../machinery/json.ts";
import type { JSONSchemaProps } from "../generated/apiextensions.v1.ts";
import { descend, isHeader, itemsOf, junctorsOf, type Node, partsOf } from "./subschemas.ts";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED = ["id", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies"] as const;

/** Where a schema is, relative to the `apiVersion`, `kind` and `metadata` of a resource. */
type Placed = Node & { readonly isResource?: boolean; readonly isInHeader?: boolean; readonly noDefault?: string };

/** Complains that a keyword is missing, or has another value than the one wanted. */
export function mustBe(value: string | undefined, wanted: string, field: string, why: string): FieldErrors {
  const detail = `must be ${wanted} ${why}`;
  return value === wanted ? [] : [value ? invalid(field, value, detail) : required(field, detail)];
}

function* validateListKeys({ schema, field }: Node, items: JSONSchemaProps): FieldErrors {
  const keys = schema["x-kubernetes-list-map-keys"] ?? [];
  const keysField = `${field}.x-kubernetes-list-map-keys`;
  if (new Set(keys).size < keys.length) yield invalid(keysField, keys, "must not contain duplicate entries");
  if (keys.some((key) => !own(items.properties, key)))
    yield invalid(keysField, keys, "entries must all be names of item properties");
  const demanded = new Set(items.required);
  for (const key of keys) {
    const property = own(items.properties, key);
    if (!property) continue;
    const at = `${field}.items.properties[${key}]`;
    const since = "this property is in x-kubernetes-list-map-keys, so it";
    if (property.type === "array" || property.type === "object")
      yield invalid(
        `${at}.type`,
        property.type,
        "must be a scalar type if parent array's x-kubernetes-list-type is map",
      );
    if (!demanded.has(key) && property.default == null)
      yield required(`${at}.default`, `${since} must have a default or be a required property`);
    if (property.nullable) yield disallowed(`${at}.nullable`, `${since} cannot be nullable`);
  }
}

function* validateSetItems({ schema, field }: Node): FieldErrors {
  const why = "must be atomic as item of a list with x-kubernetes-list-type=set";
  const { type, "x-kubernetes-list-type": listType = "atomic", "x-kubernetes-map-type": mapType } = schema;
  if (type === "array" && listType !== "atomic") yield invalid(`${field}.x-kubernetes-list-type`, listType, why);
  if (type === "object" && mapType !== "atomic") yield invalid(`${field}.x-kubernetes-map-type`, mapType, why);
}

function* validateListType(node: Node): FieldErrors {
  const { schema, field } = node;
  const { "x-kubernetes-list-type": listType, "x-kubernetes-list-map-keys": keys } = schema;
  const typeField = `${field}.x-kubernetes-list-type`;
  if (keys?.length) yield* mustBe(listType, "map", typeField, "if x-kubernetes-list-map-keys is non-empty");
  if (listType === undefined) return;
  yield* oneOf(listType, ["atomic", "set", "map"], typeField);
  yield* mustBe(schema.type, "array", `${field}.type`, "if x-kubernetes-list-type is specified");
  if (listType !== "set" && listType !== "map") return;

  const [items] = itemsOf(node);
  const when = `x-kubernetes-list-type is ${listType}`;
  if (items?.schema.nullable) yield disallowed(`${items.field}.nullable`, `cannot be nullable when ${when}`);
  if (listType === "set") {
    if (items) yield* validateSetItems(items);
    return;
  }
  if (!keys?.length) yield required(`${field}.x-kubernetes-list-map-keys`, `must not be empty if ${when}`);
  if (!schema.items) yield required(`${field}.items`, `must have a schema if ${when}`);
  else if (!items) yield invalid(`${field}.items`, schema.items, `must only have a single schema if ${when}`);
  else if (items.schema.type === "object") yield* validateListKeys(node, items.schema);
  else yield invalid(`${items.field}.type`, items.schema.type ?? "", `must be object if parent array's ${when}`);
}

/** The keywords of JSON Schema that a CRD may not use at all. */
export function* unsupportedKeywords({ schema, field }: Node): FieldErrors {
  for (const keyword of UNSUPPORTED)
    if (schema[keyword] !== undefined) yield disallowed(`${field}.${keyword}`, `${keyword} is not supported`);
  if (Array.isArray(schema.items) && schema.items.length)
    yield disallowed(`${field}.items`, "items must be a schema object and not an array");
  if (schema["x-kubernetes-preserve-unknown-fields"] === false)
    yield invalid(`${field}.x-kubernetes-preserve-unknown-fields`, false, "must be true or undefined");
}

function* validateNode(node: Placed): FieldErrors {
  const { schema, field, noDefault, isInHeader } = node;
  yield* unsupportedKeywords(node);
  yield* oneOf(schema.type, TYPES, `${field}.type`);
  if (schema.type === "null")
    yield disallowed(`${field}.type`, "type cannot be set to null, use nullable as an alternative");
  if (schema.uniqueItems)
    yield disallowed(
      `${field}.uniqueItems`,
      "uniqueItems cannot be set to true since the runtime complexity becomes quadratic",
    );
  if (schema.properties && (schema.additionalProperties ?? true) !== true)
    yield disallowed(`${field}.additionalProperties`, "additionalProperties and properties are mutual exclusive");
  if (noDefault && schema.default != null) yield disallowed(`${field}.default`, `must not be set ${noDefault}`);
  if (isInHeader && schema["x-kubernetes-embedded-resource"])
    yield disallowed(`${field}.x-kubernetes-embedded-resource`, "must not be used inside of resource meta");

  const mapType = schema["x-kubernetes-map-type"];
  if (mapType !== undefined) {
    yield* oneOf(mapType, ["atomic", "granular"], `${field}.x-kubernetes-map-type`);
    yield* mustBe(schema.type, "object", `${field}.type`, "if x-kubernetes-map-type is specified");
  }
  yield* validateListType(node);
}

export function allBelow(node: Node): Node[] {
  return [...partsOf(node), ...junctorsOf(node)];
}

function placedBelow(parent: Placed): Placed[] {
  const { schema, isResource, isInHeader, noDefault } = parent;
  return allBelow(parent).map((child) => {
    if (isHeader(child.key) && (isResource || schema["x-kubernetes-embedded-resource"]))
      return { ...child, isInHeader: true, noDefault: isResource ? `in top-level ${child.key}` : noDefault };
    if (isInHeader && child.schema === schema.additionalProperties)
      return { ...child, isInHeader, noDefault: "inside additionalProperties applying to object metadata" };
    return { ...child, isInHeader, noDefault };
  });
}

/** Checks that each keyword of a schema is supported and fits those beside it. */
export function* validateKeywords(root: Node): FieldErrors {
  for (const node of descend<Placed>({ ...root, isResource: true }, placedBelow)) yield* validateNode(node);
}
