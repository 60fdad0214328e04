// What the schemas of this group's kinds are made of.

import { type Column, column } from "../../machinery/columns.ts";
import { conditionOf } from "../../machinery/conditions.ts";
import { disallowed, type FieldError, type FieldErrors, matches } from "../../machinery/field-errors.ts";
import type { Json } from "../../machinery/json.ts";
import { dnsLabel, dnsSubdomain } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { fromSchema, type SchemaStrategy } from "../from-schema.ts";
import { requiredText } from "../shared/checks.ts";
import type { Condition, ExportReference } from "./types.ts";

export const text = (description?: string): Schema => ({ type: "string", description });
export const flag = (description?: string): Schema => ({ type: "boolean", description });
export const count = (description?: string): Schema => ({ type: "integer", description });
export const anyObject = (description?: string): Schema => ({
  type: "object",
  description,
  "x-kubernetes-preserve-unknown-fields": true,
});

export function listOf(items: Schema, description?: string): Schema {
  return { type: "array", description, items };
}

export function objectOf(properties: Record<string, Schema>, required?: string[], description?: string): Schema {
  return { type: "object", description, required, properties };
}

export const UNSUPPORTED = "Not supported: a value is refused.";

export const CONDITIONS = listOf(
  objectOf({ type: text(), status: text(), reason: text(), message: text(), lastTransitionTime: text() }),
);

export const EXPORT_REFERENCE = objectOf(
  { path: text("The tenant that has the export. Default: this one."), name: text("The APIExport's name.") },
  ["name"],
);

export function* validateReference({ path, name }: ExportReference, field: string): FieldErrors {
  yield* matches(path || undefined, dnsLabel, `${field}.path`);
  yield* requiredText(name, dnsSubdomain, `${field}.name`);
}

/** One of kcp's fields that this server has no use for. Ignoring it would break what its writer counts on. */
export function unsupported(value: Json | undefined, field: string): FieldError[] {
  return value ? [disallowed(field, "is not supported by this server")] : [];
}

/** `rules` are asked only about an object that has the schema's structure. */
export function structured<T extends KubeObject>(
  schema: Schema,
  rules: (object: T, previous: T | undefined) => FieldErrors,
): SchemaStrategy<T> {
  const structure = fromSchema<T>(schema);
  return {
    ...structure,
    validate(object, previous, warn) {
      const errors = [...structure.validate(object, previous, warn)];
      return errors.length ? errors : rules(object, previous);
    },
  };
}

export const readyColumn: Column<{ status?: { conditions?: Condition[] } }> = column(
  "Ready",
  ({ status }) => conditionOf(status?.conditions, "Ready")?.status ?? "Unknown",
);
