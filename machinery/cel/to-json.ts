import { base64Encode } from "@bufbuild/protobuf/wire";
import { MAX_NESTING } from "../codecs/json.ts";
import { type Json, type JsonObject, put } from "../json.ts";
import type { Budget } from "./budget.ts";
import { fail } from "./errors.ts";
import { printDuration, printTimestamp } from "./library/time.ts";
import { BuiltMap, DURATION, isList, Mapping, numeric, TIMESTAMP, typeName, type Value } from "./values.ts";

const STEPS_PER_VALUE = 40;
/** A value may hold one part many times over, so what it stands for is bounded like a body. */
const MAX_CHARACTERS = 3 * 1024 * 1024;
const VALUE_OVERHEAD = 30;

function scalarOf(value: Value): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  const number = numeric(value);
  if (typeof number === "bigint") return Number.isSafeInteger(Number(number)) ? Number(number) : number;
  if (number !== undefined && Number.isFinite(number)) return number;
  if (value instanceof Uint8Array) return base64Encode(value);
  if (DURATION.has(value)) return printDuration(value);
  if (TIMESTAMP.has(value)) return printTimestamp(value);
  return fail(`a value of type '${typeName(value)}' has no form in JSON`);
}

/** Given the name of the whole value's type, each object in it must be named after its place, as `Object.spec` is. */
export function toJson(whole: Value, budget: Budget, rootName?: string): Json {
  let characters = 0;
  function convert(value: Value, depth: number, place: string | undefined): Json {
    const size = typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
    budget.step(STEPS_PER_VALUE + (size >> 2));
    characters += VALUE_OVERHEAD + size;
    if (characters > MAX_CHARACTERS || depth > MAX_NESTING) fail("the result is too large, or nested too deeply");
    if (isList(value)) return value.map((item) => convert(item, depth + 1, place));
    if (!(value instanceof Mapping)) return scalarOf(value);
    if (place && value instanceof BuiltMap && value.typeName && value.typeName !== place)
      fail(`type mismatch: unexpected type name "${value.typeName}", expected "${place}"`);
    const object: JsonObject = {};
    for (const key of value.keys()) {
      if (typeof key !== "string") return fail(`a key in JSON must be a string, not '${typeName(key)}'`);
      characters += key.length;
      put(object, key, convert(value.get(key) ?? null, depth + 1, place && `${place}.${key}`));
    }
    return object;
  }
  return budget.meter(() => convert(whole, 0, rootName));
}
