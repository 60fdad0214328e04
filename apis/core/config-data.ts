import { disallowed, type FieldErrors, matches, tooLong } from "../../machinery/field-errors.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { configKey } from "../shared/rules.ts";

const DATA_BYTES = 1024 * 1024;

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
