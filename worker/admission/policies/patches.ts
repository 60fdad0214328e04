// What one mutation of a policy makes of an object.
import { type Budget, EvaluationError, toJson, type Value } from "../../../machinery/cel/index.ts";
import { isObject, type Json, type JsonObject } from "../../../machinery/json.ts";
import { mergeFields } from "../../../machinery/ownership/merge.ts";
import { isAtomic } from "../../../machinery/ownership/topology.ts";
import { typeErrors } from "../../../machinery/ownership/type-check.ts";
import { applyJsonPatch, TestFailed } from "../../../machinery/patch/json-patch.ts";
import type { Schema } from "../../../machinery/schema/schema.ts";
import { fieldSchema } from "../../../machinery/schema/walk.ts";
import type { Shape } from "../../../machinery/shape.ts";
import { StatusError } from "../../../machinery/status.ts";
import type { Mutator } from "./programs.ts";

/** Why a mutation cannot be made. The policy's `failurePolicy` says what follows. */
export class Unfit extends Error {}

/** Merging into an atomic value would drop all that the policy does not repeat. A null could only be meant to remove. */
function* unmergeable(value: Json | undefined, schema: Schema | undefined, path: string): Iterable<string> {
  if (value === null) yield `may not set a field to null: ${path}`;
  else if (typeof value !== "object") return;
  else if (isAtomic(schema)) yield `may not mutate atomic arrays, maps or structs: ${path}`;
  else if (Array.isArray(value))
    for (const [i, item] of value.entries()) yield* unmergeable(item, schema?.items, `${path}[${i}]`);
  else for (const key of Object.keys(value)) yield* unmergeable(value[key], fieldSchema(schema, key), `${path}.${key}`);
}

function merged(object: JsonObject, configuration: Json, { type: { schema } }: Shape): JsonObject {
  if (!isObject(configuration)) throw new Unfit("an ApplyConfiguration must be an Object");
  const [mismatch] = typeErrors(configuration, schema);
  if (mismatch) throw new Unfit(`error applying patch: ${mismatch}`);
  const [fault] = unmergeable(configuration, schema, "");
  if (fault) throw new Unfit(`error applying patch: invalid ApplyConfiguration: ${fault}`);
  return mergeFields(object, configuration, schema);
}

function patched(object: JsonObject, operations: Json): JsonObject {
  let result: Json;
  try {
    result = applyJsonPatch(object, operations);
  } catch (error) {
    // A test is how a patch says when it applies.
    if (error instanceof TestFailed) return object;
    throw error instanceof StatusError ? new Unfit(`JSON Patch: ${error.message}`) : error;
  }
  if (!isObject(result)) throw new Unfit("JSON Patch: the patch leaves no object");
  return result;
}

/** The object as the value of the mutation's expression changes it. Throws `Unfit`. */
export function mutated(
  object: JsonObject,
  shape: Shape,
  { isJsonPatch }: Mutator,
  value: Value,
  budget: Budget,
): JsonObject {
  try {
    return isJsonPatch
      ? patched(object, toJson(value, budget))
      : merged(object, toJson(value, budget, "Object"), shape);
  } catch (error) {
    throw error instanceof EvaluationError ? new Unfit(error.message) : error;
  }
}
