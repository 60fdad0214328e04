import type { Budget } from "../../machinery/cel/index.ts";
import { type FieldError, type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { isObject, type Json, type JsonObject } from "../../machinery/json.ts";
import type { SchemaBudget } from "../../machinery/schema/budget.ts";
import { prune } from "../../machinery/schema/custom-type.ts";
import { validateEmbedded } from "../../machinery/schema/extensions.ts";
import { evaluateDefault } from "../../machinery/schema/rules/index.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { validateValue } from "../../machinery/schema/validate-value.ts";
import { hasReason } from "../../machinery/status.ts";
import { objectMetaType } from "../types.ts";
import { descend, fieldsOf, isHeader, itemsOf, type Node } from "./subschemas.ts";

const ANY_RESOURCE: Schema = { "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true };

/** All schemas of a CRD share these, or many small ones could each take the whole of them. */
export type Budgets = { readonly steps: SchemaBudget; readonly rules: Budget };

type Placed = Node & {
  readonly isResource?: boolean;
  /** For a part of `apiVersion`, `kind` or `metadata`: makes a resource that has a value in this place. */
  readonly enclose?: (value: Json) => JsonObject;
};

function placedBelow(parent: Placed): Placed[] {
  const { enclose, isResource = parent.schema["x-kubernetes-embedded-resource"] } = parent;
  const fields = fieldsOf(parent).map(({ key = "", ...child }): Placed => {
    if (enclose) return { ...child, enclose: (value) => enclose({ [key]: value }) };
    if (!isResource || !isHeader(key)) return child;
    return { ...child, enclose: (value) => ({ apiVersion: "v1", kind: "Any", [key]: value }) };
  });
  const items = itemsOf(parent).map(
    (child): Placed => ({ ...child, enclose: enclose && ((value) => enclose([value])) }),
  );
  return [...fields, ...items];
}

/** Whether decoding a value under a schema would prune it, and the faults of the resources inside it. */
function decode(schema: Schema, value: Json, field: string): { hasUnknown: boolean; errors: FieldError[] } {
  let hasUnknown = false;
  const onUnknown = (): void => {
    hasUnknown = true;
  };
  // Unknown fields of metadata are let through.
  const metadata = { schema: {}, conform: (fields: Json) => objectMetaType.conform(fields) };
  try {
    const errors = [...validateEmbedded(schema, prune(schema, value, field, { metadata, onUnknown }), field)];
    return { hasUnknown, errors };
  } catch (error) {
    if (!hasReason(error, "BadRequest")) throw error;
    const at = isObject(value) && value.metadata ? `${field}.metadata` : field;
    return { hasUnknown, errors: [invalid(at, value, error.message)] };
  }
}

function* validateDefault({ enclose, isResource, ...node }: Placed, value: Json, budgets: Budgets): FieldErrors {
  const field = `${node.field}.default`;
  const schema = node.schema as Schema;
  const { hasUnknown, errors } = enclose
    ? decode(ANY_RESOURCE, enclose(value), "default")
    : decode(isResource ? { ...schema, "x-kubernetes-embedded-resource": true } : schema, value, field);
  if (hasUnknown) yield invalid(field, value, "must not have unknown fields");
  for (const error of errors)
    yield enclose ? invalid(field, value, `must result in valid metadata: ${error.field}: ${error.message}`) : error;
  if (errors.length) return;
  const faults = validateValue(schema, value, { field, budget: budgets.steps });
  yield* faults.length ? faults : evaluateDefault(schema, value, field, budgets.rules);
}

/** Checks that each default of a structural schema is itself valid. As in Kubernetes, those of map values are not. */
export function* validateDefaults(root: Node, budgets: Budgets): FieldErrors {
  for (const node of descend<Placed>({ ...root, isResource: true }, placedBelow))
    if (node.schema.default != null) yield* validateDefault(node, node.schema.default, budgets);
}
