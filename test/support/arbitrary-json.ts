import * as fc from "fast-check";
import type { Json } from "../../machinery/json.ts";
import { StatusError } from "../../machinery/status.ts";

export const SEEDED = { seed: 1, numRuns: 500 };

/** Makes any change to an input throw. */
export function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** Small frozen values over few keys and words, so that two of them overlap. */
export function jsonWith(keys: string[], words = ["x", "y"], depth = 3): fc.Arbitrary<Json> {
  const scalar = fc.constantFrom<Json[]>(null, true, 1, ...words);
  if (depth === 0) return scalar;
  const part = jsonWith(keys, words, depth - 1);
  const object = fc.array(fc.tuple(fc.constantFrom(...keys), part), { maxLength: 4 }).map(Object.fromEntries);
  return fc.oneof(scalar, fc.array(part, { maxLength: 3 }), object, object).map(frozen);
}

/** Runs an action that may refuse its input, but only with a Status. */
export async function unlessRefused(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
  }
}
