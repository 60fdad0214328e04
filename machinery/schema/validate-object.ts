import type { FieldError } from "../field-errors.ts";
import type { KubeObject } from "../object.ts";
import { validateEmbedded, validateListTypes } from "./extensions.ts";
import type { Schema } from "./schema.ts";
import { validateValue } from "./validate-value.ts";

function isEmpty(errors: Iterable<FieldError>): boolean {
  for (const _ of errors) return false;
  return true;
}

function withExtensions(
  root: Schema,
  object: KubeObject,
  previous: KubeObject | undefined,
  found: FieldError[],
): FieldError[] {
  const duplicates = [...validateListTypes(root, object)];
  // An object that had duplicates before its lists were given a type may keep them.
  const isExcused = duplicates.length > 0 && previous !== undefined && !isEmpty(validateListTypes(root, previous));
  const errors = [...found, ...validateEmbedded(root, object), ...(isExcused ? [] : duplicates)];
  return errors;
}

/** Checks a pruned and defaulted object against all of its schema: keywords, list types, embedded resources, rules. */
export function validateObject(root: Schema, object: KubeObject, previous: KubeObject | undefined): FieldError[] {
  return withExtensions(root, object, previous, validateValue(root, object, { previous }));
}

/** The same for a write to `status`, which no keyword outside `status` can refuse. */
export function validateStatus(root: Schema, object: KubeObject, previous: KubeObject): FieldError[] {
  const schema = root.properties?.status;
  const options = { field: "status", previous: previous.status };
  const found = schema && object.status !== undefined ? validateValue(schema, object.status, options) : [];
  return withExtensions(root, object, previous, found);
}
