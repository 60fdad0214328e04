import { disallowed, type FieldErrors, invalid, matches, required } from "../field-errors.ts";
import type { LabelSelector } from "../generated/meta.v1.ts";
import { own } from "../json.ts";
import { validateLabels } from "../metadata.ts";
import { labelValue, qualifiedName } from "../names.ts";
import { compareTexts } from "../text.ts";

export type Operator = "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
export type Requirement = { readonly key: string; readonly operator: Operator; readonly values: readonly string[] };
/** Label and field selectors alike: every requirement must hold. */
export type Selector = readonly Requirement[];
export type Labels = Readonly<Record<string, string>>;

export const INTEGER = /^[-+]?\d{1,19}$/;

export function satisfies(value: string | undefined, { operator, values }: Requirement): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    default: {
      const [bound = ""] = values;
      if (value === undefined || !INTEGER.test(value) || !INTEGER.test(bound)) return false;
      return operator === "Gt" ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
    }
  }
}

export function selects(selector: Selector, labels: Labels | undefined): boolean {
  return selector.every((requirement) => satisfies(own(labels, requirement.key), requirement));
}

export function toSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Selector {
  return [
    ...Object.entries(matchLabels).map(([key, value]): Requirement => ({ key, operator: "In", values: [value] })),
    ...matchExpressions.map(({ key, operator, values = [] }) => ({ key, operator: operator as Operator, values })),
  ];
}

/** An absent selector selects nothing, and an empty one everything. */
export function matchesLabelSelector(selector: LabelSelector | null | undefined, labels: Labels | undefined): boolean {
  return selector != null && selects(toSelector(selector), labels);
}

/** The selector in query syntax, ordered by key. */
export function printLabelSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` })),
    ...matchExpressions.map(({ key, operator, values = [] }) => {
      if (operator === "Exists" || operator === "DoesNotExist")
        return { key, text: operator === "Exists" ? key : `!${key}` };
      return { key, text: `${key} ${operator.toLowerCase()} (${values.toSorted().join(",")})` };
    }),
  ];
  return terms
    .sort((a, b) => compareTexts(a.key, b.key))
    .map(({ text }) => text)
    .join(",");
}

export function* validateValueCount(operator: string, values: readonly string[], field: string): FieldErrors {
  if ((operator === "In" || operator === "NotIn") && !values.length)
    yield required(`${field}.values`, "must be specified when `operator` is 'In' or 'NotIn'");
  if ((operator === "Exists" || operator === "DoesNotExist") && values.length)
    yield disallowed(`${field}.values`, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
}

export function* validateLabelSelector(selector: LabelSelector | null | undefined, field: string): FieldErrors {
  yield* validateLabels(selector?.matchLabels, `${field}.matchLabels`);
  for (const [i, { key, operator, values = [] }] of (selector?.matchExpressions ?? []).entries()) {
    const at = `${field}.matchExpressions[${i}]`;
    yield* validateValueCount(operator, values, at);
    if (!["In", "NotIn", "Exists", "DoesNotExist"].includes(operator))
      yield invalid(`${at}.operator`, operator, "not a valid selector operator");
    yield* matches(key, qualifiedName, `${at}.key`);
    for (const [j, value] of values.entries()) yield* matches(value, labelValue, `${at}.values[${j}]`);
  }
}
