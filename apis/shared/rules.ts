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
import { patternRule } from "../../machinery/names.ts";

export const PROTOCOLS: readonly string[] = ["SCTP", "TCP", "UDP"];

/** Validates every item of a list, each under its own index. */
export function* each<T, Finding = FieldError>(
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

export function portNumber(port: number, field: string): FieldError[] {
  return port >= 1 && port <= 65535 ? [] : [invalid(field, port, "must be between 1 and 65535, inclusive")];
}

export const portName: TextRule = (text) => [
  ...(text.length > 15 ? ["must be no more than 15 characters"] : []),
  ...(/^[-a-z0-9]+$/.test(text) ? [] : ["must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"]),
  ...(/[a-z]/.test(text) ? [] : ["must contain at least one letter (a-z)"]),
  ...(text.includes("--") ? ["must not contain consecutive hyphens"] : []),
  ...(text.startsWith("-") || text.endsWith("-") ? ["must not begin or end with a hyphen"] : []),
];

export function portNumberOrName(port: number | string, field: string): FieldError[] {
  return typeof port === "number" ? portNumber(port, field) : matches(port, portName, field);
}

const keyCharacters = patternRule(
  "[-._a-zA-Z0-9]+",
  253,
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  ["key.name", "KEY_NAME", "key-name"],
);

/** A key of a ConfigMap or Secret, which becomes a file name. */
export const configKey: TextRule = (text) => {
  if (text === "." || text === "..") return [`must not be '${text}'`];
  return text.startsWith("..") ? [...keyCharacters(text), "must not start with '..'"] : keyCharacters(text);
};

/** Holds every text of a list to one rule. */
export function eachMatches(
  texts: readonly string[] | null | undefined,
  rule: TextRule,
  field: string,
): Iterable<FieldError> {
  return each(texts, field, (text, at) => matches(text, rule, at));
}
