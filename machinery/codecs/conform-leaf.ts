import { base64Encode } from "@bufbuild/protobuf/wire";
import { isObject, type Json } from "../json.ts";
import { canonicalQuantity } from "../quantity.ts";
import { canonicalBase64 } from "./base64.ts";
import type { Leaf } from "./definitions.ts";
import { canonicalTime } from "./time.ts";

/** The canonical form of a value without parts; `undefined` if it does not fit its type. */
export function conformLeaf({ kind }: Leaf, value: Json): Json | undefined {
  switch (kind) {
    case "bool":
      return typeof value === "boolean" ? value : undefined;
    case "int32":
      return conformInt32(value);
    case "int64":
      return conformInt64(value);
    case "float64":
      return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
    case "bytes":
      return conformBytes(value);
    case "Time":
    case "MicroTime":
      return typeof value === "string" ? canonicalTime(value, kind === "MicroTime") : undefined;
    case "Quantity":
      return typeof value === "object" ? undefined : canonicalQuantity(String(value).trim());
    case "IntOrString":
      return typeof value === "string" ? value : conformInt32(value);
    case "FieldsV1":
      return isObject(value) ? value : undefined;
    default:
      return value;
  }
}

function conformInt32(value: Json): number | undefined {
  const number = typeof value === "bigint" ? Number(value) : value;
  return typeof number === "number" && (number | 0) === number ? number | 0 : undefined;
}

function conformInt64(value: Json): number | bigint | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) ? value + 0 : undefined;
  if (typeof value !== "bigint" || BigInt.asIntN(64, value) !== value) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Go also reads bytes from a list of numbers. */
function conformBytes(value: Json): string | undefined {
  if (typeof value === "string") return canonicalBase64(value);
  const isByte = (item: Json): item is number => typeof item === "number" && (item & 0xff) === item;
  return Array.isArray(value) && value.every(isByte) ? base64Encode(Uint8Array.from(value)) : undefined;
}
