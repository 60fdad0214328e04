import type { Budget } from "../budget.ts";
import { EvaluationError, fail } from "../errors.ts";
import { DYN, type Type } from "../types.ts";
import { DURATION, isList, type List, Mapping, numeric, TIMESTAMP, TYPE, typeName, type Value } from "../values.ts";
import { decodeUtf8, printDouble } from "./conversions.ts";
import { printDuration, printTimestamp } from "./time.ts";

const CLAUSE = /%(?:\.(\d*))?(.?)/gs;
const MAX_PRECISION = 99;
const STEPS_PER_VALUE = 100;

/** The types that each verb takes, and how it refuses the others. */
const VERBS: Readonly<Record<string, readonly [types: RegExp, refusal: string]>> = {
  s: [
    /^(?:string|bool|bytes|u?int|double|map|list|type|null_type|google\..*)$/,
    "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps",
  ],
  d: [/^u?int$/, "decimal clause can only be used on integers"],
  f: [/^(?:double|string)$/, "fixed-point clause can only be used on doubles"],
  e: [/^(?:double|string)$/, "scientific clause can only be used on doubles"],
  b: [/^(?:u?int|bool)$/, "only integers and bools can be formatted as binary"],
  x: [/^(?:u?int|string|bytes)$/, "only integers, byte buffers, and strings can be formatted as hex"],
  o: [/^u?int$/, "octal clause can only be used on integers"],
};
const ESCAPED = '\x07\b\f\n\r\t\v\\"';

export function quote(text: string, budget: Budget): string {
  budget.step(2 * text.length);
  const escaped = Array.from(text, (sign) =>
    ESCAPED.includes(sign) ? `\\${'abfnrtv\\"'[ESCAPED.indexOf(sign)]}` : sign,
  );
  return `"${escaped.join("")}"`;
}

/** A value within a list or a map, which is written as a literal. */
function printMember(value: Value, budget: Budget): string {
  if (typeof value === "string") return quote(value, budget);
  if (typeof value === "number") return Number.isFinite(value) ? value.toFixed(6) : `"${printDouble(value)}"`;
  const text = printValue(value, budget);
  if (value instanceof Uint8Array) return `b${quote(text, budget)}`;
  if (TIMESTAMP.has(value)) return `timestamp("${text}")`;
  return DURATION.has(value) ? `duration("${text}")` : text;
}

function printValue(value: Value, budget: Budget): string {
  budget.step(STEPS_PER_VALUE);
  if (typeof value === "number") return printDouble(value);
  if (typeof value !== "object" || value === null) return String(value);
  if (isList(value)) return `[${value.map((item) => printMember(item, budget)).join(", ")}]`;
  if (value instanceof Uint8Array) return decodeUtf8(value);
  if (value instanceof Mapping) {
    const entries = value
      .keys()
      .map((key) => `${printMember(key, budget)}:${printMember(value.get(key) ?? null, budget)}`);
    return `{${entries.sort().join(", ")}}`;
  }
  if (TIMESTAMP.has(value)) return printTimestamp(value);
  if (DURATION.has(value)) return printDuration(value);
  return String(
    numeric(value) ?? (TYPE.has(value) ? value.value : fail(`no formatting function for ${typeName(value)}`)),
  );
}

/** Go rounds an exact half to even, and `toFixed` away from zero. */
function fixed(number: number, digits: number): string {
  const longer = number.toFixed(digits + 1);
  const isHalf = Number.isInteger(number * 2 ** (digits + 1)) && /[02468]\.?5$/.test(longer);
  return isHalf ? longer.replace(/\.?5$/, "") : number.toFixed(digits);
}

function printReal(value: Value, verb: string, digits: number): string {
  if (typeof value === "string" && !/^(?:NaN|-?Infinity)$/.test(value))
    fail(`error during formatting: ${VERBS[verb]?.[1]}, was given string`);
  const number = Number(value);
  if (!Number.isFinite(number)) return String(number).replace("Infinity", "∞");
  if (verb === "f") {
    // Past 1e21 there is no fixed notation, and a bigint has the digits.
    const plain = Math.abs(number) < 1e21 ? fixed(number, digits) : `${BigInt(number)}${(0).toFixed(digits).slice(1)}`;
    return plain.replace(/\d+/, (units) => units.replace(/\B(?=(?:\d{3})+$)/g, ","));
  }
  const [mantissa, exponent = ""] = number.toExponential(6).split("e");
  const raised = exponent
    .slice(1)
    .padStart(2, "0")
    .replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹".charAt(Number(digit)));
  return `${mantissa}×10${exponent.startsWith("-") ? "⁻" : ""}${raised}`;
}

function printClause(value: Value, verb: string, digits: number, budget: Budget): string {
  if (verb === "s") return printValue(value, budget);
  if (verb === "f" || verb === "e") return printReal(value, verb, digits);
  if (verb === "X") return printClause(value, "x", digits, budget).toUpperCase();
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  if (!(bytes instanceof Uint8Array)) return (numeric(value) ?? Number(value)).toString({ b: 2, o: 8, x: 16 }[verb]);
  budget.step(8 * bytes.length);
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Replaces each clause with what `print` makes of it. `types` names the types of the arguments. */
function expand(
  format: string,
  types: readonly string[],
  print: (index: number, verb: string, digits: number) => string,
): string {
  let index = 0;
  return format.replace(CLAUSE, (clause, precision: string | undefined, verb: string) => {
    if (clause === "%%") return "%";
    const type = types[index] ?? fail(`index ${index} out of range`);
    if (!verb) fail("unexpected end of string");
    const [accepted, refusal] =
      VERBS[verb === "X" ? "x" : verb] ??
      fail(`could not parse formatting clause: unrecognized formatting clause "${verb}"`);
    if (precision === "" || Number(precision) > MAX_PRECISION)
      fail("could not parse formatting clause: error while parsing precision");
    if (type !== DYN.name && !accepted.test(type)) fail(`error during formatting: ${refusal}, was given ${type}`);
    return print(index++, verb, Number(precision ?? 6));
  });
}

export function printf(format: string, args: List, budget: Budget): string {
  budget.step(args.length + 4 * format.length);
  return expand(format, args.map(typeName), (index, verb, digits) => {
    const text = printClause(args[index] ?? null, verb, digits, budget);
    budget.step(STEPS_PER_VALUE + 2 * text.length);
    return text;
  });
}

/** What is sure to go wrong with a format and arguments of these types. */
export function formatComplaint(format: string, types: readonly Type[]): string | undefined {
  let count = 0;
  try {
    expand(
      format,
      types.map(({ name }) => name),
      () => String(count++),
    );
  } catch (error) {
    if (error instanceof EvaluationError) return error.message;
    throw error;
  }
  return count < types.length
    ? `too many arguments supplied to string.format (expected ${count}, got ${types.length})`
    : undefined;
}
