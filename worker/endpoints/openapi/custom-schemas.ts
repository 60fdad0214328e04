import { builtinStruct } from "../../../apis/types.ts";
import { isObject, type Json, type JsonObject, own } from "../../../machinery/json.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { NamedSchema, Schemas } from "./schemas.ts";

const GVK = "x-kubernetes-group-version-kind";
const PRESERVES = "x-kubernetes-preserve-unknown-fields";

const NEVER_PUBLISHED = ["example", "externalDocs"];
const NOT_IN_V2 = [...NEVER_PUBLISHED, "allOf", "anyOf", "oneOf", "not", "nullable", "default"];

/** `com.example.v1.Widget`. */
export function customName({ group, version }: Resource, kind: string): string {
  return [...group.split(".").reverse(), version, kind].join(".");
}

/** The schemas of a kind that Kubernetes does not define, and of its list. */
export function customSchemas(resource: Resource, schemas: Schemas): NamedSchema[] {
  const { group, version, kind, listKind, plural } = resource;
  const fieldPaths = Object.keys(resource.fields ?? {}).map((fieldPath) => ({ fieldPath }));
  const selectable = { "x-kubernetes-selectable-fields": fieldPaths.length ? fieldPaths : undefined };
  const declared = resource.type.schema as JsonObject;
  const isOpaque = schemas.dialect === "v2" && declared[PRESERVES];
  const object = isOpaque ? { type: "object" } : withTypeAndMetadata(publish(ownFields(declared), schemas), schemas);

  const list = {
    description: `${listKind} is a list of ${kind}`,
    type: "object",
    required: ["items"],
    properties: {
      ...typeAndMetadata("ConfigMapList", schemas),
      items: { description: `List of ${plural}.`, type: "array", items: schemas.refer(customName(resource, kind)) },
    },
  };
  return [
    [customName(resource, kind), { ...object, [GVK]: [{ group, kind, version }], ...selectable }],
    [customName(resource, listKind), { ...list, [GVK]: [{ group, kind: listKind, version }], ...selectable }],
  ];
}

/** These three fields are the same in every kind, so any built-in one can lend them. */
function typeAndMetadata(lender: string, schemas: Schemas): JsonObject {
  const struct = builtinStruct("v1", lender);
  const names = ["apiVersion", "kind", "metadata"];
  return Object.fromEntries(names.map((name) => [name, { ...schemas.property(struct, name), default: undefined }]));
}

function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

function withTypeAndMetadata(schema: JsonObject, schemas: Schemas): JsonObject {
  return { ...schema, properties: { ...propertiesOf(schema), ...typeAndMetadata("ConfigMap", schemas) } };
}

function ownFields(schema: JsonObject): JsonObject {
  const { metadata: _replaced, ...properties } = propertiesOf(schema);
  return { ...schema, properties };
}

function publish(declared: JsonObject, schemas: Schemas): JsonObject {
  const isV2 = schemas.dialect === "v2";
  const dropped = isV2 ? NOT_IN_V2 : NEVER_PUBLISHED;
  const kept = Object.entries(isV2 ? downgrade(declared) : withIntOrString(declared));
  const schema: JsonObject = Object.fromEntries(kept.filter(([key]) => !dropped.includes(key)));

  const child = (value: Json | undefined): Json | undefined => (isObject(value) ? publish(value, schemas) : value);
  const properties = Object.entries(propertiesOf(schema)).map(([name, property]) => [name, child(property)]);
  schema.properties = properties.length ? Object.fromEntries(properties) : undefined;
  schema.items = child(schema.items);
  schema.additionalProperties = child(schema.additionalProperties);

  if (!schema["x-kubernetes-embedded-resource"] || (isV2 && schema[PRESERVES])) return schema;
  const required = new Set([...(Array.isArray(schema.required) ? schema.required : []), "kind", "apiVersion"]);
  return withTypeAndMetadata({ ...schema, required: [...required] }, schemas);
}

function withIntOrString(schema: JsonObject): JsonObject {
  if (!schema["x-kubernetes-int-or-string"] || schema.anyOf) return schema;
  return { ...schema, anyOf: [{ type: "integer" }, { type: "string" }] };
}

/** v2 cannot say "or null" or "and more". kubectl validates against it, so it must say nothing in their place. */
function downgrade(schema: JsonObject): JsonObject {
  const isNullable = (value: Json | undefined): boolean => isObject(value) && value.nullable === true;
  const required = (Array.isArray(schema.required) ? schema.required : []).filter(
    (name) => !isNullable(schema.additionalProperties) && !isNullable(own(propertiesOf(schema), String(name))),
  );
  const loosened: JsonObject = { ...schema, required: required.length ? required : undefined };
  if (!schema.nullable && !schema[PRESERVES]) return loosened;
  const keepsType = !schema.nullable && schema.type !== "object" && schema.type !== "array";
  return { ...loosened, type: keepsType ? schema.type : undefined, items: undefined, properties: undefined };
}
