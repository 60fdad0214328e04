import { disallowed, type FieldErrors, invalid, tooLong } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { qualifiedName } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { byteLength } from "../../machinery/text.ts";
import { filled, type Rule, text } from "../shared/combinators.ts";

const MAX_PARAMETERS = 512;
export const MAX_MAP_BYTES = 256 * 1024;

export const provisionerName: Rule<string> = filled(text((name) => qualifiedName(name.toLowerCase())));

export function bytesOf(map: Readonly<Record<string, string>>): number {
  return Object.entries(map).reduce((sum, [key, value]) => sum + byteLength(key) + byteLength(value), 0);
}

export function* validateParameters(parameters: Readonly<Record<string, string>> = {}): FieldErrors {
  if (Object.keys(parameters).length > MAX_PARAMETERS) return yield tooLong("parameters", MAX_PARAMETERS);
  if (Object.hasOwn(parameters, "")) yield invalid("parameters", "", "field can not be empty");
  if (bytesOf(parameters) > MAX_MAP_BYTES) yield tooLong("parameters", MAX_MAP_BYTES);
}

/** How a class refuses a change to the fields that volumes were made by. */
export function validateUnchanged<T extends KubeObject>(
  next: T,
  previous: T,
  keys: readonly (keyof T & string)[],
): FieldErrors {
  return keys
    .filter((key) => !deepEqual(next[key], previous[key]))
    .map((key) => disallowed(key, `updates to ${key} are forbidden.`));
}
