import { deepEqual, type Int64, type Json, printJson } from "./json.ts";

/** One cause of a 422. `field` is a path such as `spec.containers[0].name`. */
export type FieldError = { reason: string; field: string; message: string };
/** What a validator gives: an array, or a generator that yields them. */
export type FieldErrors = Iterable<FieldError>;

const MAX_QUOTE_LENGTH = 1024;

function show(value: Json | undefined): string {
  const text = printJson(value ?? null);
  return text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text;
}

function cause(reason: string, field: string, summary: string, detail?: string): FieldError {
  return { reason, field, message: detail ? `${summary}: ${detail}` : summary };
}

export function required(field: string, detail?: string): FieldError {
  return cause("FieldValueRequired", field, "Required value", detail);
}

export function invalid(field: string, value: Json | undefined, detail: string): FieldError {
  return cause("FieldValueInvalid", field, `Invalid value: ${show(value)}`, detail);
}

export function typeInvalid(field: string, value: Json | undefined, detail: string): FieldError {
  return cause("FieldValueTypeInvalid", field, `Invalid value: ${show(value)}`, detail);
}

export function notSupported(field: string, value: Json | undefined, supported: readonly Json[]): FieldError {
  const detail = supported.length ? `supported values: ${supported.map(show).join(", ")}` : undefined;
  return cause("FieldValueNotSupported", field, `Unsupported value: ${show(value)}`, detail);
}

export function duplicate(field: string, value: Json | undefined): FieldError {
  return cause("FieldValueDuplicate", field, `Duplicate value: ${show(value)}`);
}

export function valueNotFound(field: string, value: Json | undefined): FieldError {
  return cause("FieldValueNotFound", field, `Not found: ${show(value)}`);
}

export function disallowed(field: string, detail: string): FieldError {
  return cause("FieldValueForbidden", field, "Forbidden", detail);
}

export function tooLong(field: string, bytes: Int64): FieldError {
  return cause(
    "FieldValueTooLong",
    field,
    "Too long",
    `may not be more than ${bytes} ${bytes === 1 ? "byte" : "bytes"}`,
  );
}

export function tooMany(field: string, count: number, most: Int64): FieldError {
  return cause(
    "FieldValueTooMany",
    field,
    `Too many: ${count}`,
    `must have at most ${most} ${most === 1 ? "item" : "items"}`,
  );
}

export function immutable(next: Json | undefined, previous: Json | undefined, field: string): FieldError[] {
  return deepEqual(next, previous) ? [] : [invalid(field, next, "field is immutable")];
}

/** Passes an absent value. */
export function nonNegative(value: Int64 | null | undefined, field: string): FieldError[] {
  return (value ?? 0) < 0 ? [invalid(field, value, "must be greater than or equal to 0")] : [];
}

/** Passes an absent value. */
export function oneOf(value: string | null | undefined, supported: readonly string[], field: string): FieldError[] {
  return value == null || supported.includes(value) ? [] : [notSupported(field, value, supported)];
}

/** A rule on text gives its complaints, or none. */
export type TextRule = (text: string) => string[];

/** Passes an absent value. */
export function matches(text: string | null | undefined, rule: TextRule, field: string): FieldError[] {
  return text == null ? [] : rule(text).map((complaint) => invalid(field, text, complaint));
}

/** Kubernetes prints one fault bare, and several in brackets. */
export function joinFaults(faults: readonly string[]): string {
  return faults.length === 1 ? faults.join() : `[${faults.join(", ")}]`;
}

/** The errors as Kubernetes prints them in a Status message. */
export function describeErrors(errors: readonly FieldError[]): string {
  return joinFaults([...new Set(errors.map(({ field, message }) => `${field}: ${message}`))]);
}
