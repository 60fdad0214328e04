import { Budget } from "../../cel/index.ts";
import { asResource, visible } from "../../cel/schema-types.ts";
import type { FieldError, FieldErrors } from "../../field-errors.ts";
import { isObject, type Json, own } from "../../json.ts";
import { isSame, oldItems } from "../correlate.ts";
import type { Schema } from "../schema.ts";
import { fieldOf, fieldSchema } from "../walk.ts";
import { hasRules } from "./compile.ts";
import { runRules, type Subject } from "./run.ts";

/** The previous object was converted to this version, so it cannot vouch for these. */
const TYPE_FIELDS = ["apiVersion", "kind"];

class Evaluation {
  readonly errors: FieldError[] = [];
  readonly #budget: Budget;
  readonly #tolerate: ((error: FieldError) => void) | undefined;
  #unchanged: Map<Subject, boolean> | undefined;
  #stopped = false;

  constructor(budget: Budget, tolerate?: (error: FieldError) => void) {
    this.#budget = budget;
    this.#tolerate = tolerate;
  }

  #isUnchanged(subject: Subject | undefined): boolean {
    if (!subject) return false;
    this.#unchanged ??= new Map();
    const unchanged = this.#unchanged.get(subject) ?? isSame(subject.schema, subject.value, subject.old);
    this.#unchanged.set(subject, unchanged);
    return unchanged;
  }

  /** `anchor` is the nearest value above that has an old self. */
  visit(subject: Subject, anchor?: Subject): void {
    const { schema, value, old, field } = subject;
    if (value === null || this.#stopped) return;
    const nearest = old === undefined ? anchor : subject;
    if (schema["x-kubernetes-validations"])
      for (const { error, effect } of runRules(subject, this.#budget)) {
        if (effect === "ratchets" && !TYPE_FIELDS.includes(field) && this.#tolerate && this.#isUnchanged(nearest))
          this.#tolerate(error);
        else this.errors.push(error);
        if (effect === "stops") this.#stopped = true;
      }

    if (Array.isArray(value) && schema.items && hasRules(schema.items)) {
      const items = visible(schema.items);
      const oldSelf = oldItems(schema, old);
      for (const [i, item] of value.entries())
        this.visit({ schema: items, value: item, old: oldSelf(item), field: `${field}[${i}]` }, nearest);
    } else if (isObject(value)) {
      for (const key of Object.keys(value)) {
        const child = fieldSchema(schema, key);
        if (!child || !hasRules(child)) continue;
        const path = child === schema.additionalProperties ? `${field}[${key}]` : fieldOf(field, key);
        const before = isObject(old) ? own(old, key) : undefined;
        this.visit({ schema: visible(child), value: value[key] ?? null, old: before, field: path }, nearest);
      }
    }
  }
}

/**
 * Runs a schema's rules on a whole object. A rule that fails on a value that is as it was in `previous` is no error:
 * Kubernetes answers with a warning, whose text goes to `warn`.
 */
export function evaluateRules(
  root: Schema,
  object: Json,
  previous: Json | undefined,
  warn?: (text: string) => void,
): FieldErrors {
  if (!hasRules(root)) return [];
  const evaluation = new Evaluation(new Budget(), ({ field, message }) => warn?.(`${field}: ${message}`));
  evaluation.visit({ schema: asResource(root), value: object, old: previous, field: "" });
  return evaluation.errors;
}

/** Runs a schema's rules on its own default, which must pass both when it is kept and when it is new. */
export function evaluateDefault(schema: Schema, value: Json, field: string, budget = new Budget()): FieldErrors {
  for (const old of hasRules(schema) ? [value, undefined] : []) {
    const evaluation = new Evaluation(budget);
    evaluation.visit({ schema: visible(schema), value, old, field });
    if (evaluation.errors.length) return evaluation.errors;
  }
  return [];
}
