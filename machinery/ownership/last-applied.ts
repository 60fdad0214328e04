import { decodeJson } from "../codecs/json.ts";
import { isObject, type Json, type JsonObject } from "../json.ts";
import { LAST_APPLIED, validateAnnotations } from "../metadata.ts";
import { type KubeObject, withMetadata } from "../object.ts";
import { claimedFields, compare } from "./compare.ts";
import { difference, type FieldSet, union } from "./field-set.ts";
import { printAsGo } from "./topology.ts";
import { typeErrors } from "./type-check.ts";
import type { Writer } from "./writer.ts";

// These let a user move between `kubectl apply` and `kubectl apply --server-side`, in both directions.

const KUBECTL = "kubectl";

function lastApplied({ metadata }: KubeObject): Json | undefined {
  try {
    return decodeJson(metadata.annotations?.[LAST_APPLIED] ?? "null");
  } catch {
    // Anyone can write anything into an annotation.
    return undefined;
  }
}

/** What kubectl may take without force: the fields that it applied client-side and that nobody has changed since. */
export function appliedClientSide(live: KubeObject, { manager, apiVersion, schema }: Writer): FieldSet {
  const applied = manager === KUBECTL ? lastApplied(live) : undefined;
  if (!isObject(applied) || applied.apiVersion !== apiVersion) return undefined;
  for (const _ of typeErrors(applied, schema)) return undefined;
  const { written, removed } = compare(applied, live, schema);
  return difference(claimedFields(applied, schema), union([written, removed]));
}

/** Keeps the annotation current where there is one, or drops it once it no longer fits. */
export function withLastApplied(object: KubeObject, applied: JsonObject, { manager }: Writer): KubeObject {
  if (manager !== KUBECTL || !object.metadata.annotations?.[LAST_APPLIED]) return object;
  const metadata = isObject(applied.metadata) ? applied.metadata : {};
  const sent = isObject(metadata.annotations) ? { ...metadata.annotations, [LAST_APPLIED]: undefined } : undefined;
  const record = printAsGo({ ...applied, metadata: { ...metadata, annotations: sent } });

  const { [LAST_APPLIED]: _, ...others } = object.metadata.annotations;
  const annotations = { ...others, [LAST_APPLIED]: `${record}\n` };
  const fits = [...validateAnnotations(annotations, "")].every(({ reason }) => reason !== "FieldValueTooLong");
  return withMetadata(object, { annotations: fits ? annotations : others });
}
