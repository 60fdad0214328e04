import { fromJson } from "../../cel/data.ts";
import { type Bindings, type Budget, CostError, EvaluationError, type Program, typeOfSchema } from "../../cel/index.ts";
import { OPTIONAL } from "../../cel/values.ts";
import { disallowed, duplicate, type FieldError, invalid, required } from "../../field-errors.ts";
import type { Json } from "../../json.ts";
import type { Schema, ValidationRule } from "../schema.ts";
import { NO_FIELD } from "../validate-value.ts";
import { compileMessage, compileRule } from "./compile.ts";
import { resolveFieldPath } from "./field-path.ts";

const MAX_MESSAGE_LENGTH = 5 * 1024;
const STEPS_PER_RULE = 10;
const STEPS_PER_FAILURE = 1000;

type Compiled = {
  readonly rule: ValidationRule;
  readonly program: Program | string;
  readonly message?: Program | string;
};

/** A value that rules stand on. */
export interface Subject {
  readonly schema: Schema;
  readonly value: Json;
  readonly old: Json | undefined;
  readonly field: string;
}

/** `ratchets`: tolerated while the value stays as it was. `stops`: no further rule is run. */
type Failure = { readonly error: FieldError; readonly effect?: "ratchets" | "stops" };

const compiled = new WeakMap<Schema, readonly Compiled[]>();

function rulesOf(schema: Schema): readonly Compiled[] {
  let rules = compiled.get(schema);
  if (!rules) {
    const type = typeOfSchema(schema);
    rules = (schema["x-kubernetes-validations"] ?? []).flatMap((rule) =>
      type
        ? { rule, program: compileRule({ schema, type }, rule), message: compileMessage({ schema, type }, rule) }
        : [],
    );
    compiled.set(schema, rules);
  }
  return rules;
}

function ruleName({ rule, message }: ValidationRule): string {
  return (message || rule).trim();
}

function messageOf({ rule, message }: Compiled, bindings: Bindings, budget: Budget): string {
  try {
    const computed = typeof message === "object" ? message.evaluate(bindings, budget) : "";
    const text = typeof computed === "string" ? computed.trim() : "";
    if (text && text.length <= MAX_MESSAGE_LENGTH && !text.includes("\n")) return text;
  } catch (error) {
    if (!(error instanceof EvaluationError) || error instanceof CostError) throw error;
  }
  return rule.message ? ruleName(rule) : `failed rule: ${ruleName(rule)}`;
}

function refusal(
  { schema, field: parent }: Subject,
  { reason, fieldPath = "" }: ValidationRule,
  message: string,
): FieldError {
  const below = resolveFieldPath(schema, fieldPath) ?? "";
  const field = (parent ? parent + (below.startsWith("[") ? "." : "") + below : below.replace(/^\./, "")) || NO_FIELD;
  const shown = schema.type ?? "";
  if (reason === "FieldValueRequired") return required(field, message);
  if (reason === "FieldValueForbidden") return disallowed(field, message);
  if (reason === "FieldValueDuplicate") return duplicate(field, shown);
  return invalid(field, shown, message);
}

function explain(error: EvaluationError, rule: ValidationRule): string {
  if (error instanceof CostError)
    return error.limit === "budget"
      ? error.message
      : `'${error.message}': no further validation rules will be run due to call cost exceeds limit for rule: ${ruleName(rule)}`;
  if (error.message.startsWith("no such overload"))
    return `'${error.message}': call arguments did not match a supported operator, function or macro signature for rule: ${ruleName(rule)}`;
  return `${error.message} evaluating rule: ${ruleName(rule)}`;
}

function breakdown({ schema, field }: Subject, detail: string): FieldError {
  return invalid(field || NO_FIELD, schema.type ?? "", detail);
}

/** Runs the rules that stand on one value. */
export function runRules(subject: Subject, budget: Budget): Failure[] {
  const { schema, value, old } = subject;
  const failures: Failure[] = [];
  let self: Bindings[string];
  let oldSelf: Bindings[string];
  for (const entry of rulesOf(schema)) {
    const { rule, program } = entry;
    if (typeof program === "string") {
      failures.push({ error: breakdown(subject, `rule compile error: ${program}`) });
      continue;
    }
    const isTransition = program.used.has("oldSelf");
    try {
      budget.step(STEPS_PER_RULE);
      if (isTransition && old == null && !rule.optionalOldSelf) continue;
      self ??= fromJson(value, schema, budget);
      if (old != null && (isTransition || entry.message)) oldSelf ??= fromJson(old, schema, budget);
      const bindings = { self, oldSelf: rule.optionalOldSelf ? OPTIONAL.of(oldSelf) : oldSelf };
      if (program.evaluate(bindings, budget) === true) continue;
      budget.owe(STEPS_PER_FAILURE);
      const error = refusal(subject, rule, messageOf(entry, bindings, budget));
      failures.push({ error, effect: isTransition ? undefined : "ratchets" });
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
      const stops = error instanceof CostError;
      failures.push({ error: breakdown(subject, explain(error, rule)), effect: stops ? "stops" : undefined });
      if (stops) break;
      budget.owe(STEPS_PER_FAILURE);
    }
  }
  return failures;
}
