import { Budget, CostError, typeOfSchema } from "../../cel/index.ts";
import { asResource, visible } from "../../cel/schema-types.ts";
import { disallowed, type FieldError, type FieldErrors, invalid, oneOf, required } from "../../field-errors.ts";
import type { Json } from "../../json.ts";
import type { Schema, ValidationRule } from "../schema.ts";
import { valuesSchema } from "../walk.ts";
import { compileMessage, compileRule, hasRules, type Site } from "./compile.ts";
import { resolveFieldPath } from "./field-path.ts";
import { asBound, mostPerRequest } from "./sizes.ts";

/** Kubernetes' limits on the estimated cost of one expression, and of all in one schema. */
const EXPRESSION_LIMIT = 10_000_000;
const SCHEMA_LIMIT = 100_000_000;
const COSTLIEST_NAMED = 4;

const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const LINE_BREAK = /[\r\n]/;

interface Place {
  readonly schema: Schema;
  readonly field: string;
  /** How many values of this schema an object can hold, if that is bounded. */
  readonly count: number | undefined;
  /** The outermost list above whose items cannot be matched with their old selves. */
  readonly uncorrelated?: string;
}

type Tally = { readonly budget: Budget; readonly costs: { field: string; cost: number }[] };

function* checkForm(rule: ValidationRule, schema: Schema, field: string): FieldErrors {
  const { message = "", messageExpression, fieldPath } = rule;
  const source = rule.rule?.trim();
  if (!source) yield required(`${field}.rule`, "rule is not specified");
  else if (message && !message.trim()) yield invalid(`${field}.message`, message, "must be non-empty if specified");
  else if (LINE_BREAK.test(message.trim())) yield invalid(`${field}.message`, message, "must not contain line breaks");
  else if (LINE_BREAK.test(source) && !message)
    yield required(`${field}.message`, "message must be specified if rule contains line breaks");
  if (messageExpression && !messageExpression.trim())
    yield required(`${field}.messageExpression`, "messageExpression must be non-empty if specified");
  yield* oneOf(rule.reason, REASONS, `${field}.reason`);
  if (!fieldPath) return;
  if (!fieldPath.trim()) yield invalid(`${field}.fieldPath`, fieldPath, "must be non-empty if specified");
  if (LINE_BREAK.test(fieldPath)) yield invalid(`${field}.fieldPath`, fieldPath, "must not contain line breaks");
  if (resolveFieldPath(schema, fieldPath) === undefined)
    yield invalid(`${field}.fieldPath`, fieldPath, "must be a valid path");
}

function overBudget(field: string, what: string, cost: number, limit: number): FieldError {
  const factor = cost / limit;
  const shown = factor > 100 ? "more than 100" : factor.toFixed(factor < 1.5 ? 6 : 1);
  return disallowed(
    field,
    `${what} exceeds budget by factor of ${shown}x (try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared)`,
  );
}

function* charge(tally: Tally, field: string, part: "rule" | "messageExpression", cost: number): FieldErrors {
  tally.costs.push({ field: `${field}.${part}`, cost });
  if (cost > EXPRESSION_LIMIT) yield overBudget(`${field}.${part}`, `estimated ${part} cost`, cost, EXPRESSION_LIMIT);
}

/** A rule as Kubernetes quotes it. */
function quoted({
  rule,
  message = "",
  messageExpression = "",
  reason,
  fieldPath = "",
  optionalOldSelf,
}: ValidationRule): Json {
  return {
    Rule: rule,
    Message: message,
    MessageExpression: messageExpression,
    Reason: reason ?? null,
    FieldPath: fieldPath,
    OptionalOldSelf: optionalOldSelf ?? null,
  };
}

function* checkRule(rule: ValidationRule, site: Site, place: Place, field: string, tally: Tally): FieldErrors {
  const program = compileRule(site, rule, tally.budget);
  if (typeof program === "string") yield invalid(`${field}.rule`, quoted(rule), program);
  else {
    yield* charge(tally, field, "rule", (program.cost ?? 0) * (place.count ?? mostPerRequest(site.schema)));
    const message = compileMessage(site, rule, tally.budget);
    if (typeof message === "string") yield invalid(`${field}.messageExpression`, quoted(rule), message);
    else if (message) yield* charge(tally, field, "messageExpression", message.cost ?? 0);
  }
  const isTransition = typeof program !== "string" && program.used.has("oldSelf");
  if (isTransition && place.uncorrelated) {
    const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${place.uncorrelated}`;
    yield invalid(`${field}.rule`, rule.rule, detail);
  }
  if (!isTransition && rule.optionalOldSelf !== undefined)
    yield invalid(`${field}.optionalOldSelf`, rule.optionalOldSelf, "may not be set if oldSelf is not used in rule");
}

function* placesBelow({ schema, field, count, uncorrelated }: Place): Generator<Place> {
  const within = (limit: number | undefined): number | undefined =>
    count === undefined || limit === undefined ? undefined : count * limit;
  const values = valuesSchema(schema);
  if (values)
    yield {
      schema: values,
      field: `${field}.additionalProperties`,
      count: within(asBound(schema.maxProperties)),
      uncorrelated,
    };
  for (const [name, property] of Object.entries(schema.properties ?? {}))
    yield {
      schema: property,
      field: `${field}.properties[${name}]`,
      count: schema.additionalProperties ? within(asBound(schema.maxProperties)) : count,
      uncorrelated,
    };
  if (schema.items)
    yield {
      schema: schema.items,
      field: `${field}.items`,
      count: within(asBound(schema.maxItems)),
      uncorrelated: uncorrelated ?? (schema["x-kubernetes-list-type"] === "map" ? undefined : field),
    };
}

/** Tells whether all rules here and below are well formed. Kubernetes compiles a rule only then. */
function* checkPlace(place: Place, self: Schema, tally: Tally): Generator<FieldError, boolean> {
  let isWellFormed = true;
  for (const below of placesBelow(place))
    if (hasRules(below.schema) && !(yield* checkPlace(below, visible(below.schema), tally))) isWellFormed = false;

  const field = `${place.field}.x-kubernetes-validations`;
  const rules = place.schema["x-kubernetes-validations"] ?? [];
  const malformed = rules.flatMap((rule, i) => [...checkForm(rule, place.schema, `${field}[${i}]`)]);
  yield* malformed;
  if (malformed.length || !isWellFormed) return false;

  const type = typeOfSchema(self);
  if (type)
    for (const [i, rule] of rules.entries())
      yield* checkRule(rule, { schema: self, type }, place, `${field}[${i}]`, tally);
  else if (rules.length)
    yield {
      reason: "InternalError",
      field,
      message:
        "Internal error: internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations",
    };
  return true;
}

/** What is wrong with the `x-kubernetes-validations` of a structural schema, which is at `field` of its CRD. */
export function* checkRules(root: Schema, field: string): FieldErrors {
  if (!hasRules(root)) return;
  const tally: Tally = { budget: new Budget(), costs: [] };
  try {
    yield* checkPlace({ schema: root, field, count: 1 }, asResource(root), tally);
  } catch (error) {
    if (!(error instanceof CostError)) throw error;
    yield disallowed(field, "x-kubernetes-validations rules take too long to compile; use fewer or simpler ones");
  }
  const total = tally.costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= SCHEMA_LIMIT) return;
  const costliest = tally.costs.filter(({ cost }) => cost >= SCHEMA_LIMIT / 100).sort((a, b) => b.cost - a.cost);
  for (const culprit of costliest.slice(0, COSTLIEST_NAMED))
    yield disallowed(
      culprit.field,
      "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema",
    );
  yield overBudget(
    field,
    "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema",
    total,
    SCHEMA_LIMIT,
  );
}
