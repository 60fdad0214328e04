import { isObject, type Json } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";

/** Whether a field of a custom object is null, though its schema neither allows that nor has a default for it. */
export function hasForbiddenNull(value: Json | undefined, schema: Schema | undefined, isRoot = true): boolean {
  if (!schema) return false;
  if (value === null) return Boolean(schema.type) && !schema.nullable && schema.default == null;
  if (Array.isArray(value)) return value.some((item) => item !== null && hasForbiddenNull(item, schema.items, false));
  if (!isObject(value)) return false;
  const isResource = isRoot || schema["x-kubernetes-embedded-resource"];
  return Object.keys(value).some(
    (name) => !(isResource && name === "metadata") && hasForbiddenNull(value[name], fieldSchema(schema, name), false),
  );
}
