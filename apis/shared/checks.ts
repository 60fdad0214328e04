// Checks that a validator calls, as it does those of field-errors.ts. To compose rules instead, see combinators.ts.

import {
  duplicate,
  type FieldError,
  invalid,
  matches,
  oneOf,
  required,
  type TextRule,
} from "../../machinery/field-errors.ts";
import type { Int64, Json } from "../../machinery/json.ts";

/** Validates every item of a list, each under its own index. */
export function* checkEach<T, Finding = FieldError>(
  items: readonly T[] | null | undefined,
  field: string,
  validate: (item: T, field: string, index: number) => Iterable<Finding>,
): Iterable<Finding> {
  for (const [i, item] of (items ?? []).entries()) yield* validate(item, `${field}[${i}]`, i);
}

/** A check that complains of each value that it has been given before. */
export function uniqueness(): (value: Json, field: string) => FieldError[] {
  const seen = new Set<Json>();
  return (value, field) => {
    const key = typeof value === "object" ? JSON.stringify(value) : value;
    if (seen.has(key)) return [duplicate(field, value)];
    seen.add(key);
    return [];
  };
}

export function requiredText(text: string | undefined, rule: TextRule, field: string): FieldError[] {
  return text ? matches(text, rule, field) : [required(field)];
}

export function requiredOneOf(value: string | undefined, supported: readonly string[], field: string): FieldError[] {
  return value ? oneOf(value, supported, field) : [required(field)];
}

/** Passes an absent value. */
export function positive(value: Int64 | undefined, field: string): FieldError[] {
  return (value ?? 1) > 0 ? [] : [invalid(field, value, "must be greater than 0")];
}

/** Holds every text of a list to one rule. */
export function eachMatches(
  texts: readonly string[] | null | undefined,
  rule: TextRule,
  field: string,
): Iterable<FieldError> {
  return checkEach(texts, field, (text, at) => matches(text, rule, at));
}
