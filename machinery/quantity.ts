type QuantityFormat = "DecimalSI" | "BinarySI" | "DecimalExponent";

/** An exact amount in billionths, and the family of suffixes that it prints with. */
export type Quantity = { readonly nanos: bigint; readonly format: QuantityFormat };

export const NANOS_PER_UNIT = 1_000_000_000n;
export const NOT_A_QUANTITY =
  "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,18}))?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const MAX_BINARY_BYTES = (2n ** 63n - 1n) * NANOS_PER_UNIT;

/** Amounts saturate at this many digits of nanos, so that `1e999999999` costs no more than `1e400`. */
const MAX_DIGITS = 400;
const SATURATED = 10n ** BigInt(MAX_DIGITS);
/** Digits below a nano that can still matter after multiplying by 2^60. */
const GUARD_DIGITS = 60;

/** The amount is `digits` × 10^`exponent` × 1024^`kibis`. */
type Literal = {
  isNegative: boolean;
  digits: string;
  fractionLength: number;
  exponent: number;
  kibis: number;
  format: QuantityFormat;
};

function readLiteral(text: string): Literal | undefined {
  const match = text ? SYNTAX.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole = "", fraction = "", binary = "", decimal = "", power] = match;
  return {
    isNegative: sign === "-",
    digits: (whole.replace(/^0+/, "") || "0") + fraction,
    fractionLength: fraction.length,
    exponent: (power ? Number(power) : DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9) - fraction.length,
    kibis: BINARY_SUFFIXES.indexOf(binary),
    format: binary ? "BinarySI" : power ? "DecimalExponent" : "DecimalSI",
  };
}

/** The magnitude, rounded up to a whole nano. */
function nanosOf({ digits, exponent, kibis }: Literal): bigint {
  const significant = digits.replace(/^0+/, "");
  if (!significant) return 0n;
  const shift = exponent + 9;
  const wholeLength = significant.length + shift;
  if (wholeLength > MAX_DIGITS) return SATURATED;
  if (wholeLength <= -GUARD_DIGITS) return 1n;
  const factor = 1024n ** BigInt(kibis);
  if (shift >= 0) return BigInt(significant) * 10n ** BigInt(shift) * factor;

  const head = significant.slice(0, wholeLength + GUARD_DIGITS);
  const kept = /[1-9]/.test(significant.slice(head.length)) ? `${head}1` : head;
  const divisor = 10n ** BigInt(kept.length - wholeLength);
  return (BigInt(kept) * factor + divisor - 1n) / divisor;
}

function quantityOf(literal: Literal): Quantity {
  let nanos = nanosOf(literal);
  let { format } = literal;
  if (format === "BinarySI" && nanos > MAX_BINARY_BYTES) nanos = MAX_BINARY_BYTES;
  if (format === "BinarySI" && nanos > 0n && nanos < NANOS_PER_UNIT) format = "DecimalSI";
  return { nanos: literal.isNegative ? -nanos : nanos, format };
}

export function parseQuantity(text: string): Quantity | undefined {
  const literal = readLiteral(text);
  return literal && quantityOf(literal);
}

function printBinary(units: bigint): string {
  let mantissa = units;
  let kibis = 0;
  for (; mantissa % 1024n === 0n && kibis < BINARY_SUFFIXES.length - 1; kibis++) mantissa /= 1024n;
  return `${mantissa}${BINARY_SUFFIXES[kibis]}`;
}

/** The canonical form: a whole number with the largest suffix that loses nothing. */
export function printQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return "0";
  if (format === "BinarySI" && nanos % NANOS_PER_UNIT === 0n) {
    const units = nanos / NANOS_PER_UNIT;
    if (units >= 1024n || units <= -1024n) return printBinary(units);
  }
  let mantissa = String(nanos);
  let thousands = 0;
  for (; mantissa.endsWith("000"); thousands++) mantissa = mantissa.slice(0, -3);
  const exponent = thousands * 3 - 9;
  const suffix = format === "DecimalExponent" && exponent !== 0 ? undefined : DECIMAL_SUFFIXES[thousands];
  return mantissa + (suffix ?? `e${exponent}`);
}

/** Kubernetes keeps the user's spelling of a short quantity that looks canonical, such as `1.500` or `+1`. */
function keepsSpelling({ digits, fractionLength, exponent, kibis }: Literal): boolean {
  if (kibis) return fractionLength === 0 && digits.length + kibis * 3 <= 14 && Number(digits) % 8 !== 0;
  return digits.length <= 18 && exponent >= -9 && exponent % 3 === 0 && digits[0] !== "0" && !digits.endsWith("000");
}

/** The text that Kubernetes stores for a quantity written this way, if it is one. */
export function canonicalQuantity(text: string): string | undefined {
  const literal = readLiteral(text);
  if (!literal) return undefined;
  if (keepsSpelling(literal)) return text;
  const quantity = quantityOf(literal);
  return quantity.nanos === SATURATED || quantity.nanos === -SATURATED ? text : printQuantity(quantity);
}

/** -1, 0 or 1. For fields of conformed objects: text that is no quantity counts as zero. */
export function compareQuantities(a: string, b: string): number {
  const difference = (parseQuantity(a)?.nanos ?? 0n) - (parseQuantity(b)?.nanos ?? 0n);
  return Math.sign(Number(difference));
}

/** The sum prints like `a`, unless that is zero. */
export function addQuantities(a: Quantity, b: Quantity): Quantity {
  return { nanos: a.nanos + b.nanos, format: a.nanos === 0n ? b.format : a.format };
}
