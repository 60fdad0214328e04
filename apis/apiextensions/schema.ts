import { disallowed, type FieldError, type FieldErrors, invalid } from "../../machinery/field-errors.ts";
import { BudgetSpent } from "../../machinery/schema/budget.ts";
import { stringFormat } from "../../machinery/schema/formats.ts";
import { checkRules } from "../../machinery/schema/rules/index.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import type { JSONSchemaProps } from "../generated/apiextensions.v1.ts";
import { allBelow, unsupportedKeywords, validateKeywords } from "./keywords.ts";
import { type Budgets, validateDefaults } from "./schema-defaults.ts";
import { validateStructural } from "./structural.ts";
import { descend, type Node } from "./subschemas.ts";

/** With these alone at the root, the schema of `status` can be checked apart from the rest. */
const ROOT_KEYWORDS_WITH_STATUS =
  "description type format title maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern maxItems minItems uniqueItems multipleOf required items properties externalDocs example x-kubernetes-preserve-unknown-fields x-kubernetes-validations";

/** More than any answer shows. */
const MAX_ERRORS = 1000;

function firstOf(errors: FieldErrors): FieldError[] {
  return Iterator.from(errors).take(MAX_ERRORS).toArray();
}

function* validateRoot({ schema, field }: Node, hasStatus: boolean): FieldErrors {
  if (schema.nullable) yield disallowed(`${field}.nullable`, "nullable cannot be true at the root");
  const allowed = ROOT_KEYWORDS_WITH_STATUS.split(" ");
  const other = Object.entries(schema).find(([keyword, value]) => value !== undefined && !allowed.includes(keyword));
  if (hasStatus && other) {
    const detail = `only [${ROOT_KEYWORDS_WITH_STATUS}] fields are allowed at the root of the schema if the status subresource is enabled`;
    yield invalid(field, other[0], detail);
  }
}

/** Each stage relies on the one before, and so runs only if that found nothing. */
function* validateInStages(root: Node, budgets: Budgets): FieldErrors {
  const misused = firstOf(validateKeywords(root));
  yield* misused;
  for (const node of descend(root, allBelow)) {
    if (node.schema.$schema && !misused.length)
      yield invalid(root.field, "", "OpenAPIV3Schema 'schema' is not supported");
    if (node.schema.$schema || (misused.length && firstOf(unsupportedKeywords(node)).length)) return;
  }

  const unstructured = firstOf(validateStructural(root, budgets.steps));
  yield* unstructured;
  if (unstructured.length) return;

  const badRules = firstOf(checkRules(root.schema as Schema, root.field));
  yield* badRules.length ? badRules : validateDefaults(root, budgets);
}

/** Checks a version's `openAPIV3Schema`. One that passes is a `Schema`. */
export function* validateSchema(root: Node, hasStatus: boolean, budgets: Budgets): FieldErrors {
  yield* validateRoot(root, hasStatus);
  try {
    yield* validateInStages(root, budgets);
  } catch (error) {
    if (!(error instanceof BudgetSpent)) throw error;
    yield disallowed(root.field, error.message);
  }
}

/** The formats of strings that nothing will check. */
export function* unknownFormats(schema: JSONSchemaProps): Generator<string> {
  for (const {
    schema: { type, format },
  } of descend({ schema, field: "" }, allBelow))
    if (type === "string" && format && !stringFormat(format)) yield format;
}
