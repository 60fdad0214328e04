import { type FieldError, invalid } from "../field-errors.ts";
import type { KubeObject } from "../object.ts";
import type { Warn } from "../resource.ts";
import { validateEmbedded, validateListTypes } from "./extensions.ts";
import { hasRules } from "./rules/compile.ts";
import { evaluateRules } from "./rules/index.ts";
import type { Schema } from "./schema.ts";
import { NO_FIELD, validateValue } from "./validate-value.ts";

/** Rules count on the types, presence and sizes that the schema states: their cost was estimated from them. */
const BLOCKS_RULES = /^FieldValue(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/;

function isEmpty(errors: Iterable<FieldError>): boolean {
  for (const _ of errors) return false;
  return true;
}

function withExtensions(
  root: Schema,
  object: KubeObject,
  previous: KubeObject | undefined,
  found: FieldError[],
  warn: Warn | undefined,
): FieldError[] {
  const duplicates = [...validateListTypes(root, object)];
  // An object that had duplicates before its lists were given a type may keep them.
  const isExcused = duplicates.length > 0 && previous !== undefined && !isEmpty(validateListTypes(root, previous));
  const errors = [...found, ...validateEmbedded(root, object), ...(isExcused ? [] : duplicates)];
  if (!hasRules(root)) return errors;
  if (!errors.some(({ reason }) => BLOCKS_RULES.test(reason)))
    return [...errors, ...evaluateRules(root, object, previous, warn)];
  const detail =
    "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";
  return [...errors, invalid(NO_FIELD, null, detail)];
}

/** Checks a pruned and defaulted object against all of its schema: keywords, list types, embedded resources, rules. */
export function validateObject(
  root: Schema,
  object: KubeObject,
  previous: KubeObject | undefined,
  warn?: Warn,
): FieldError[] {
  // The previous object was converted to this version, so it cannot vouch for the version's name.
  const options = { previous: previous && { ...previous, apiVersion: undefined, kind: undefined } };
  return withExtensions(root, object, previous, validateValue(root, object, options), warn);
}

/** The same for a write to `status`, which no keyword outside `status` can refuse. */
export function validateStatus(root: Schema, object: KubeObject, previous: KubeObject, warn?: Warn): FieldError[] {
  const schema = root.properties?.status;
  const options = { previous: previous.status };
  const found = schema && object.status !== undefined ? validateValue(schema, object.status, options) : [];
  // The words of a fault name its place within the status.
  const placed = found.map(({ field, ...rest }) => ({
    ...rest,
    field: field && field !== NO_FIELD ? `status.${field}` : "status",
  }));
  return withExtensions(root, object, previous, placed, warn);
}
