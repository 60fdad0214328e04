import { fail } from "../errors.ts";
import { func, type Overload, scan } from "../overloads.ts";
import { A, BOOL, BYTES, DOUBLE, DYN, INT, STRING, type Type, typeOfType } from "../types.ts";
import { checkedInt, checkedUint, TYPE, typeName, UINT } from "../values.ts";

function unconvertible(to: string): never {
  return fail(`type conversion error from 'string' to '${to}'`);
}

/** The shortest digits that read back the same, with an exponent where Go would use one. */
export function printDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : `${value > 0 ? "+" : "-"}Inf`;
  if (Object.is(value, -0)) return "-0";
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-4 && size < 1e6);
  return isPlain ? String(value) : value.toExponential().replace(/(?<=e[-+])\d$/, "0$&");
}

function parseDouble(text: string): number {
  if (/^[-+]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const isDecimal = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(text);
  return isDecimal && Number.isFinite(Number(text)) ? Number(text) : unconvertible("double");
}

function parseWhole(text: string, type: "int" | "uint"): bigint {
  const syntax = type === "int" ? /^[-+]?0*\d{1,19}$/ : /^0*\d{1,20}$/;
  const value = syntax.test(text) ? BigInt(text) : unconvertible(type);
  return value === (type === "int" ? BigInt.asIntN : BigInt.asUintN)(64, value) ? value : unconvertible(type);
}

function parseBool(text: string): boolean {
  if (/^(?:1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(?:0|f|F|false|False|FALSE)$/.test(text) ? false : unconvertible("bool");
}

export function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return fail("invalid UTF-8 in bytes, cannot convert to string");
  }
}

export function conversions(): Overload[] {
  const unchanged: Type[] = [BOOL, BYTES, DOUBLE, INT, UINT, STRING];
  return [
    ...unchanged.map((type) => func(type.name, [type], type, (value) => value)),
    func("dyn", [A], DYN, (value) => value),
    func("type", [A], typeOfType(A), (value) => TYPE.of(typeName(value))),
    func("bool", [STRING], BOOL, parseBool),
    func("bytes", [STRING], BYTES, (text) => new TextEncoder().encode(text), {
      cost: scan,
      size: (size) => 4 * size,
      steps: 50,
    }),
    func("double", [INT], DOUBLE, (value) => Number(value)),
    func("double", [UINT], DOUBLE, ({ value }) => Number(value)),
    func("double", [STRING], DOUBLE, parseDouble),
    func("int", [UINT], INT, ({ value }) => checkedInt(value)),
    func("int", [DOUBLE], INT, (value) =>
      Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : fail("integer overflow"),
    ),
    func("int", [STRING], INT, (text) => parseWhole(text, "int")),
    func("uint", [INT], UINT, checkedUint),
    func("uint", [DOUBLE], UINT, (value) =>
      checkedUint(value >= 0 && value < 2 ** 64 ? BigInt(Math.trunc(value)) : -1n),
    ),
    func("uint", [STRING], UINT, (text) => UINT.of(parseWhole(text, "uint"))),
    func("string", [BOOL], STRING, (value) => String(value)),
    func("string", [INT], STRING, (value) => String(value)),
    func("string", [UINT], STRING, ({ value }) => String(value)),
    func("string", [DOUBLE], STRING, printDouble),
    func("string", [BYTES], STRING, decodeUtf8, { cost: scan, size: (size) => size, steps: 50 }),
  ];
}
