import { type FieldError, invalid, notSupported, tooLong, tooMany, typeInvalid } from "../field-errors.ts";
import type { Int64, Json } from "../json.ts";
import { fingerprint } from "../sorted-json.ts";
import type { SchemaBudget } from "./budget.ts";
import { stringFormat } from "./formats.ts";
import { compilePattern } from "./patterns.ts";
import type { Schema } from "./schema.ts";

/** Where the checks of one value put what they find. */
export interface Findings {
  readonly budget: SchemaBudget;
  report(error: FieldError): void;
}

const CHARACTERS_PER_STEP = 16;
/** At worst, every instruction of a pattern looks at every character. */
const INSTRUCTIONS_PER_STEP = 6;

function typeOf(value: Json): string {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "integer" : "number";
  if (typeof value === "bigint") return "integer";
  if (typeof value !== "object") return typeof value;
  return value === null ? "null" : Array.isArray(value) ? "array" : "object";
}

function wrongType(field: string, wanted: string, found: string): FieldError {
  return typeInvalid(
    field,
    found,
    `${field} in body must be of type ${wanted}: ${JSON.stringify(found.slice(0, 256))}`,
  );
}

function outOfBounds(field: string, value: Json, should: string): FieldError {
  return invalid(field, value, `${field} in body should ${should}`);
}

function checkType(schema: Schema, value: Json, field: string, findings: Findings): void {
  if (value === null && schema.nullable) return;
  const found = typeOf(value);
  if (schema["x-kubernetes-int-or-string"]) {
    if (found !== "integer" && found !== "string") findings.report(wrongType(field, "integer,string", found));
  } else if (schema.type && schema.type !== found && (schema.type !== "number" || found !== "integer")) {
    findings.report(wrongType(field, schema.type, found));
  }
}

function characterCount(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

function isMatch(pattern: string, text: string, budget: SchemaBudget): boolean {
  const program = compilePattern(pattern, budget);
  if (typeof program === "string") return false;
  budget.spend((text.length * program.programSize()) / INSTRUCTIONS_PER_STEP);
  return program.test(text);
}

function checkString(schema: Schema, text: string, field: string, findings: Findings): void {
  const { minLength, maxLength, pattern, format } = schema;
  findings.budget.spend(text.length / CHARACTERS_PER_STEP);
  // Only the first of these three faults is told, so a text that is too long never meets the pattern.
  if (maxLength !== undefined && text.length > maxLength && characterCount(text) > maxLength) {
    findings.report(tooLong(field, maxLength));
  } else if (minLength !== undefined && text.length / 2 < minLength && characterCount(text) < minLength) {
    findings.report(outOfBounds(field, text, `be at least ${minLength} chars long`));
  } else if (pattern && !isMatch(pattern, text, findings.budget)) {
    findings.report(outOfBounds(field, text, `match '${pattern}'`));
  }
  if (!format) return;
  findings.budget.spend(text.length / 2);
  if (stringFormat(format)?.(text) === false) findings.report(wrongType(field, format, text));
}

function isMultiple(value: Int64, factor: number): boolean {
  if (factor <= 0) return false;
  if (Number.isInteger(factor) && Number.isInteger(Number(value))) return BigInt(value) % BigInt(factor) === 0n;
  // 0.3 is three times 0.1, though not in binary.
  const times = Number(value) / factor;
  return Math.abs(times - Math.round(times)) <= 1e-9 * Math.abs(times);
}

function checkNumber(schema: Schema, value: Int64, field: string, { report }: Findings): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum))
    report(outOfBounds(field, value, `be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`));
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum))
    report(outOfBounds(field, value, `be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`));
  if (multipleOf !== undefined && !isMultiple(value, multipleOf))
    report(outOfBounds(field, value, `be a multiple of ${multipleOf}`));
}

function checkSize(
  size: number,
  [least, most]: readonly [Int64 | undefined, Int64 | undefined],
  unit: string,
  field: string,
  { report }: Findings,
): void {
  if (least !== undefined && size < least) report(outOfBounds(field, size, `have at least ${least} ${unit}`));
  if (most !== undefined && size > most) report(tooMany(field, size, most));
}

const enumFingerprints = new WeakMap<readonly Json[], ReadonlySet<string>>();

function checkEnum(allowed: readonly Json[], value: Json, field: string, { budget, report }: Findings): void {
  let known = enumFingerprints.get(allowed);
  if (!known) {
    known = new Set(allowed.map(fingerprint));
    enumFingerprints.set(allowed, known);
  }
  const print = fingerprint(value);
  budget.spend(print.length / 2);
  // In Kubernetes no enum admits null, not even one that lists it.
  if (value === null || !known.has(print)) report(notSupported(field, value, allowed));
}

/** Checks the keywords that look at a value alone, and at none of its parts. */
export function checkKeywords(schema: Schema, value: Json, field: string, findings: Findings): void {
  checkType(schema, value, field, findings);
  if (schema.enum?.length) checkEnum(schema.enum, value, field, findings);
  if (typeof value === "string") checkString(schema, value, field, findings);
  else if (typeof value === "number" || typeof value === "bigint") checkNumber(schema, value, field, findings);
  else if (Array.isArray(value)) checkSize(value.length, [schema.minItems, schema.maxItems], "items", field, findings);
  else if (typeof value === "object" && value && (schema.minProperties ?? schema.maxProperties) !== undefined) {
    const size = Object.keys(value).length;
    checkSize(size, [schema.minProperties, schema.maxProperties], "properties", field, findings);
  }
}
