import { disallowed, type FieldError, invalid, required } from "../field-errors.ts";
import { isObject, type Json, type JsonObject, own } from "../json.ts";
import { BudgetSpent, SchemaBudget } from "./budget.ts";
import { isSame, oldItems } from "./correlate.ts";
import { checkKeywords, type Findings } from "./keywords.ts";
import type { Schema } from "./schema.ts";
import { fieldOf, fieldSchema } from "./walk.ts";

/** What Kubernetes calls the field of an error that has none. */
export const NO_FIELD = "<nil>";

const STEPS_PER_ERROR = 20;

/** One pass of a schema over a value. */
class Validation implements Findings {
  readonly errors: FieldError[] = [];
  readonly budget: SchemaBudget;
  /** Faults of `allOf`, `anyOf`, `oneOf` and `not` are laid on the whole value. */
  readonly #wholeField: string;
  /** How many values it looked at. Of several alternatives that fail, the one that got furthest is told. */
  #visits = 0;

  constructor(wholeField: string, budget: SchemaBudget) {
    this.#wholeField = wholeField;
    this.budget = budget;
  }

  readonly report = (error: FieldError): void => {
    this.errors.push(error);
    this.budget.spend(STEPS_PER_ERROR + error.message.length / 4);
  };

  /** A value that equals the previous one is not held to the schema, which may have tightened since. */
  visit(schema: Schema, value: Json, field: string, previous?: Json): this {
    const before = this.errors.length;
    this.#visits++;
    this.budget.spend(1);
    checkKeywords(schema, value, field, this);
    if (Array.isArray(value)) this.#visitItems(schema, value, field, previous);
    else if (isObject(value)) this.#visitFields(schema, value, field, previous);
    if (value !== null && (schema.allOf || schema.anyOf || schema.oneOf || schema.not))
      this.#visitJunctors(schema, value, field);
    if (this.errors.length > before && isSame(schema, value, previous)) this.errors.length = before;
    return this;
  }

  #visitItems(schema: Schema, list: Json[], field: string, previous: Json | undefined): void {
    const { items } = schema;
    if (!items) return;
    const oldSelf = oldItems(schema, previous);
    for (const [i, item] of list.entries()) this.visit(items, item, `${field}[${i}]`, oldSelf(item));
  }

  #visitFields(schema: Schema, object: JsonObject, field: string, previous: Json | undefined): void {
    const keys = Object.keys(object);
    this.budget.spend(keys.length + (schema.required?.length ?? 0));
    for (const key of keys) {
      const value = object[key];
      if (value === undefined) continue;
      const child = fieldSchema(schema, key);
      if (child) this.visit(child, value, fieldOf(field, key), isObject(previous) ? own(previous, key) : undefined);
      else if (schema.additionalProperties === false)
        this.report(invalid(field, key, `${fieldOf(field, key)} in body is a forbidden property`));
    }
    for (const key of schema.required ?? [])
      if (own(object, key) === undefined) this.report(required(fieldOf(field, key)));
  }

  #visitJunctors({ allOf, anyOf, oneOf, not }: Schema, value: Json, field: string): void {
    const attempt = (schema: Schema): Validation =>
      new Validation(this.#wholeField, this.budget).visit(schema, value, field);
    const passes = ({ errors }: Validation): boolean => errors.length === 0;
    const refuse = (must: string, failures: readonly Validation[]): void => {
      this.report(invalid(this.#wholeField, "", `${JSON.stringify(field)} must ${must}`));
      for (const { errors } of failures) for (const error of errors) this.report(error);
    };
    const furthest = (failures: Validation[]): Validation[] =>
      failures.sort((a, b) => b.#visits - a.#visits).slice(0, 1);

    if (anyOf?.length) {
      const failures: Validation[] = [];
      for (const schema of anyOf) {
        const outcome = attempt(schema);
        if (passes(outcome)) break;
        failures.push(outcome);
      }
      if (failures.length === anyOf.length) refuse("validate at least one schema (anyOf)", furthest(failures));
    }
    if (oneOf?.length) {
      const outcomes = oneOf.map(attempt);
      const valid = outcomes.filter(passes).length;
      const must = "validate one and only one schema (oneOf). Found";
      if (valid === 0) refuse(`${must} none valid`, furthest(outcomes));
      else if (valid > 1) refuse(`${must} ${valid} valid alternatives`, []);
    }
    const unmet = allOf?.map(attempt).filter((outcome) => !passes(outcome));
    if (unmet?.length) refuse("validate all the schemas (allOf)", unmet);
    if (not && passes(attempt(not))) refuse("not validate the schema (not)", []);
  }
}

interface ValueOptions {
  /** Where the value is, unless it is a whole object. */
  readonly field?: string;
  /** What it replaces. */
  readonly previous?: Json;
  readonly budget?: SchemaBudget;
}

/** Checks a value against a schema's OpenAPI keywords. */
export function validateValue(schema: Schema, value: Json, options: ValueOptions = {}): FieldError[] {
  const { field = "", previous, budget = new SchemaBudget() } = options;
  const run = (earlier?: Json): FieldError[] =>
    new Validation(field || NO_FIELD, budget).visit(schema, value, field, earlier).errors;
  try {
    // Pairing values with their predecessors is only worth it once something is wrong.
    const errors = run();
    return errors.length && previous !== undefined ? run(previous) : errors;
  } catch (error) {
    if (error instanceof BudgetSpent) return [disallowed(field || NO_FIELD, error.message)];
    throw error;
  }
}
