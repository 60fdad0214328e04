import { base64Decode } from "@bufbuild/protobuf/wire";
import type { Json } from "../json.ts";
import { canonicalBase64 } from "./base64.ts";
import { invalidYaml } from "./yaml-events.ts";

const NULL = /^(?:~|null|Null|NULL|)$/;
const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOT_FINITE = /^(?:[+-]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const INTEGER = /^([+-]?)(0x[\da-f]{1,64}|0o?[0-7]{1,64}|0b[01]{1,64}|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[+-]?\d+)?$/i;

/**
 * What an unquoted scalar means to Kubernetes: YAML 1.1's booleans and octals, but no dates and no base 60.
 * No stock schema reads them all this way.
 */
export function readPlainScalar(text: string): Json {
  if (/^[\d+.-]/.test(text)) return readNumber(text) ?? text;
  if (text.length > 5) return text;
  if (NULL.test(text)) return null;
  return TRUE.test(text) || (FALSE.test(text) ? false : text);
}

function readNumber(text: string): number | bigint | undefined {
  if (NOT_FINITE.test(text)) return Number.NaN;
  const plain = text.startsWith(".") ? text : text.replaceAll("_", "");
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  const magnitude = digits && BigInt(digits.replace(/^0(?=\d)/, "0o"));
  if (typeof magnitude === "bigint" && magnitude < 2n ** 64n) {
    const integer = sign === "-" ? -magnitude : magnitude;
    return Number.isSafeInteger(Number(integer)) || BigInt.asIntN(64, integer) !== integer ? Number(integer) : integer;
  }
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

/** A tag that Kubernetes does not know makes text. */
export function readTaggedScalar(tag: string, text: string): Json {
  if (tag === "!!binary") {
    const base64 = canonicalBase64(text);
    if (base64 === undefined) throw invalidYaml("!!binary value contains invalid base64 data");
    return new TextDecoder().decode(base64Decode(base64));
  }
  if (!["!!null", "!!bool", "!!int", "!!float"].includes(tag)) return text;
  const value = readPlainScalar(text);
  const actual = value === null ? "!!null" : typeof value === "boolean" ? "!!bool" : "!!float";
  const isInteger = typeof value === "bigint" || Number.isInteger(value);
  if (typeof value !== "string" && (tag === actual || (tag === "!!int" && isInteger))) return value;
  throw invalidYaml(`cannot decode \`${text.slice(0, 64)}\` as a ${tag}`);
}
