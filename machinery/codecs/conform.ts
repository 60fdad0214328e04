import { isObject, type Json, type JsonObject, put } from "../json.ts";
import { conformLeaf } from "./conform-leaf.ts";
import type { Field, Shape, Struct, Union } from "./definitions.ts";
import { mismatch, type Place, printPlace } from "./mismatch.ts";

type Walk = Place & { readonly onUnknown: ((path: string) => void) | undefined; readonly keepsEmptyLists: boolean };

/** What Go prints after decoding `value` into this struct. */
export function conform(
  root: Struct,
  value: Json,
  onUnknown?: (path: string) => void,
  keepsEmptyLists = false,
): JsonObject {
  return conformStruct(root, value ?? {}, { root, path: [], onUnknown, keepsEmptyLists });
}

/** What an unset value prints as. */
function zeroOf(shape: Shape, walk: Walk): Json {
  switch (shape.kind) {
    case "struct":
      return conformStruct(shape, {}, walk);
    case "string":
    case "bytes":
      return "";
    case "bool":
      return false;
    case "int32":
    case "int64":
    case "float64":
    case "IntOrString":
      return 0;
    case "Quantity":
      return "0";
    default:
      return null;
  }
}

function conformValue(shape: Shape, value: Json | undefined, walk: Walk): Json {
  if (value === null || value === undefined) return zeroOf(shape, walk);
  switch (shape.kind) {
    case "string":
      if (typeof value === "string") return value;
      throw mismatch(shape, value, walk);
    case "struct":
      return conformStruct(shape, value, walk);
    case "list":
      if (Array.isArray(value)) return conformList(shape.item, value, walk);
      throw mismatch(shape, value, walk);
    case "map":
      if (isObject(value)) return conformMap(shape.item, value, walk);
      throw mismatch(shape, value, walk);
    case "union":
      return conformUnion(shape, value, walk);
    default: {
      const canonical = conformLeaf(shape, value);
      if (canonical === undefined) throw mismatch(shape, value, walk);
      return canonical;
    }
  }
}

function conformStruct(struct: Struct, value: Json, walk: Walk): JsonObject {
  if (!isObject(value)) throw mismatch(struct, value, walk);
  const { fields, positions } = struct;
  const given = new Array<Json | undefined>(fields.length);
  for (const key in value) {
    const item = value[key];
    if (item === undefined) continue;
    const position = positions.get(key);
    if (position === undefined) walk.onUnknown?.(printPlace(walk, key));
    else if (item !== null) given[position] = conformField(fields[position] as Field, item, walk);
  }

  const result: JsonObject = {};
  for (let position = 0; position < fields.length; position++) {
    const field = fields[position] as Field;
    const item = given[position];
    if (item !== undefined) result[field.name] = item;
    else if (field.isOmitted) continue;
    else result[field.name] = field.isPointer || field.shape.kind === "bytes" ? null : zeroOf(field.shape, walk);
  }
  return result;
}

/** `undefined` where the value is as good as none. */
function conformField(field: Field, value: Json, walk: Walk): Json | undefined {
  walk.path.push(field);
  const canonical = conformValue(field.shape, value, walk);
  walk.path.pop();
  if (field.isPointer || field.keepsEmpty) return canonical ?? undefined;
  if (walk.keepsEmptyLists && !field.isOmitted && field.shape.kind === "list") return canonical;
  return isEmpty(field.shape, canonical) && (field.isOmitted || canonical !== "") ? undefined : canonical;
}

function isEmpty({ kind }: Shape, value: Json): boolean {
  if (typeof value !== "object") return !value && kind !== "RawExtension";
  if (kind === "list") return (value as Json[]).length === 0;
  if (kind !== "map") return value === null;
  for (const _key in value) return false;
  return true;
}

function conformList(item: Shape, values: readonly Json[], walk: Walk): Json[] {
  const depth = walk.path.push(0) - 1;
  const result: Json[] = [];
  for (let index = 0; index < values.length; index++) {
    walk.path[depth] = index;
    result.push(conformValue(item, values[index], walk));
  }
  walk.path.pop();
  return result;
}

function conformMap(item: Shape, values: JsonObject, walk: Walk): JsonObject {
  const depth = walk.path.push("") - 1;
  const result: JsonObject = {};
  for (const key of Object.keys(values).sort()) {
    walk.path[depth] = key;
    if (values[key] !== undefined) put(result, key, conformValue(item, values[key], walk));
  }
  walk.path.pop();
  return result;
}

/** Kubernetes decodes these apart from the rest, and so never reports an unknown field inside one. */
function conformUnion({ schema, other }: Union, value: Json, walk: Walk): Json {
  return conformValue(isObject(value) ? schema : other, value, { ...walk, onUnknown: undefined });
}
