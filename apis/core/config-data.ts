import { disallowed, type FieldErrors, matches, type TextRule, tooLong } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import { patternRule } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";

const DATA_BYTES = 1024 * 1024;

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

export function* validateKeys(data: Readonly<Record<string, string>>, field: string): FieldErrors {
  for (const key of Object.keys(data)) yield* matches(key, configKey, `${field}[${key}]`);
}

export function validateSize(sizes: readonly number[], field: string): FieldErrors {
  return sizes.reduce((sum, size) => sum + size, 0) > DATA_BYTES ? [tooLong(field, DATA_BYTES)] : [];
}

export function validateFrozen(next: KubeObject, previous: KubeObject): FieldErrors {
  if (!previous.immutable) return [];
  return ["immutable", "data", "binaryData"]
    .filter((field) => !deepEqual(next[field], previous[field]))
    .map((field) => disallowed(field, "field is immutable when `immutable` is set"));
}
