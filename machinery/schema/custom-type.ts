import { Mismatch } from "../codecs/mismatch.ts";
import { describeErrors, invalid } from "../field-errors.ts";
import type { ObjectMeta } from "../generated/meta.v1.ts";
import { isObject, type Json, type JsonObject, own, printJson, put } from "../json.ts";
import type { KubeObject } from "../object.ts";
import { sortedKeys, withSortedKeys } from "../sorted-json.ts";
import { badRequest } from "../status.ts";
import { embedsResource } from "./extensions.ts";
import type { ObjectType } from "./object-type.ts";
import type { Schema } from "./schema.ts";
import { fieldOf, fieldSchema, valuesSchema } from "./walk.ts";

type OnUnknown = (path: string) => void;
type Pruning = {
  readonly metadata: ObjectType<ObjectMeta>;
  readonly onUnknown?: OnUnknown;
  /** Default: `onUnknown`. */
  readonly onUnknownMetadata?: OnUnknown;
};

/** Knows no field, so an object under it loses them all. */
const NOTHING: Schema = {};
const TEXT: Schema = { type: "string" };

function conformMetadata(value: Json, path: string, pruning: Pruning): ObjectMeta {
  const onUnknown = pruning.onUnknownMetadata ?? pruning.onUnknown;
  try {
    return pruning.metadata.conform(value ?? {}, onUnknown && ((field) => onUnknown(`${path}.${field}`)));
  } catch (error) {
    if (!(error instanceof Mismatch) || path === "metadata") throw error;
    throw new Mismatch(describeErrors([invalid(path, value, error.fault)]));
  }
}

/** The fields that every resource has follow Kubernetes' types, whatever the schema says of them. */
function conformHeader(key: string, value: Json, path: string, pruning: Pruning): Json {
  if (key !== "metadata") {
    if (typeof value === "string") return value;
    throw new Mismatch(`${path}: Invalid value: ${printJson(value)}: must be a string`);
  }
  const fields: JsonObject = conformMetadata(value, path, pruning);
  const sorted: JsonObject = {};
  for (const field of sortedKeys(fields)) sorted[field] = fields[field];
  return sorted;
}

function pruneObject(
  schema: Schema,
  object: JsonObject,
  path: string,
  pruning: Pruning,
  keepsUnknown: boolean,
): JsonObject {
  const isResource = schema["x-kubernetes-embedded-resource"];
  const kept: JsonObject = {};
  for (const key of sortedKeys(object)) {
    const value = object[key];
    if (value === undefined) continue;
    if (isResource && (key === "apiVersion" || key === "kind" || key === "metadata")) {
      kept[key] = conformHeader(key, value, fieldOf(path, key), pruning);
      continue;
    }
    const child = fieldSchema(schema, key);
    if (!child && schema.additionalProperties === undefined) {
      if (keepsUnknown) put(kept, key, withSortedKeys(value));
      else pruning.onUnknown?.(fieldOf(path, key));
    } else if (typeof value !== "object") put(kept, key, value);
    else if (value !== null) put(kept, key, prune(child ?? NOTHING, value, fieldOf(path, key), pruning));
    // A null that has a default stays until the default replaces it.
    else if (!child || child.nullable || child.default != null) put(kept, key, null);
  }
  return kept;
}

/** A value without the fields that its schema does not know. Their paths go to `onUnknown`. */
export function prune(schema: Schema, value: Json, path: string, pruning: Pruning, isInPreservedList = false): Json {
  if (typeof value !== "object" || value === null) return value;
  const keepsUnknown = isInPreservedList || schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (!Array.isArray(value)) return pruneObject(schema, value, path, pruning, keepsUnknown);
  const items = schema.items ?? NOTHING;
  return value.map((item, i) => prune(items, item, `${path}[${i}]`, pruning, keepsUnknown));
}

/** Spells out `apiVersion`, `kind` and `metadata` wherever a resource has them without saying so. */
function withHeaders(schema: Schema, metadata: Schema, isResource = schema["x-kubernetes-embedded-resource"]): Schema {
  if (!isResource && !embedsResource(schema)) return schema;
  const values = valuesSchema(schema);
  const fields = Object.entries(schema.properties ?? {}).map(([key, child]) => [key, withHeaders(child, metadata)]);
  const properties = Object.fromEntries(fields);
  const headers = isResource && { apiVersion: properties.apiVersion ?? TEXT, kind: properties.kind ?? TEXT, metadata };
  return {
    ...schema,
    ...((schema.properties || headers) && { properties: { ...properties, ...headers } }),
    ...(values && { additionalProperties: withHeaders(values, metadata) }),
    ...(schema.items && { items: withHeaders(schema.items, metadata) }),
  };
}

/** The type of a kind that a structural schema describes. Its canonical form is pruned, with sorted keys. */
export function customType<T = KubeObject>(root: Schema, metadata: ObjectType<ObjectMeta>): ObjectType<T> {
  const resource: Schema = { ...root, "x-kubernetes-embedded-resource": true };
  let whole: Schema | undefined;
  return {
    get schema(): Schema {
      whole ??= withHeaders(root, metadata.schema, true);
      return whole;
    },
    conform(value: Json, onUnknown?: (path: string) => void): T {
      if (!isObject(value)) throw badRequest("the object must be a JSON object");
      const object = own(value, "metadata") === undefined ? { ...value, metadata: {} } : value;
      if (!onUnknown) return prune(resource, object, "", { metadata }) as T;
      // Kubernetes tells of the object's own metadata first, and of embedded metadata last.
      const [fields, embedded]: [string[], string[]] = [[], []];
      const pruned = prune(resource, object, "", {
        metadata,
        onUnknown: (path) => fields.push(path),
        onUnknownMetadata: (path) => (path.startsWith("metadata.") ? onUnknown(path) : embedded.push(path)),
      });
      for (const path of fields.concat(embedded)) onUnknown(path);
      return pruned as T;
    },
  };
}
