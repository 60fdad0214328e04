import { type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { isObject, type Json, parseJson, valueAt } from "../../machinery/json.ts";
import { labelValue, qualifiedName } from "../../machinery/names.ts";
import type { Node, Taint } from "../generated/core.v1.ts";
import { all, among, distinct, each, filled, shape, text } from "../shared/combinators.ts";
import { builtinType } from "../types.ts";

const TAINTS = "scheduler.alpha.kubernetes.io/taints";
const AVOIDED_PODS = "scheduler.alpha.kubernetes.io/preferAvoidPods";
const ANNOTATIONS = "metadata.annotations";

const taints = all<Taint[]>(
  each(
    shape({
      key: text(qualifiedName),
      value: text(labelValue),
      effect: filled(among("NoSchedule", "PreferNoSchedule", "NoExecute")),
    }),
  ),
  distinct(({ key, effect }) => `${key}:${effect}`),
);

function validateAnnotatedTaints(annotation: string): FieldErrors {
  try {
    const { spec } = builtinType<Node>("v1", "Node").conform({ spec: { taints: parseJson(annotation) } });
    return taints(spec.taints ?? [], `${ANNOTATIONS}.${TAINTS}`);
  } catch {
    return [invalid(ANNOTATIONS, TAINTS, "must be a list of taints in JSON")];
  }
}

function avoidedPod(entry: Json, field: string): FieldErrors {
  const owner = valueAt(entry, ["podSignature", "podController"]);
  if (!isObject(owner)) return [required(`${field}.PodSignature`)];
  return owner.controller === true
    ? []
    : [invalid(`${field}.PodSignature.PodController.Controller`, false, "must point to a controller")];
}

function validateAvoidedPods(annotation: string): FieldErrors {
  try {
    const entries = valueAt(parseJson(annotation), ["preferAvoidPods"]);
    return each(avoidedPod)(Array.isArray(entries) ? entries : [], `${ANNOTATIONS}.${AVOIDED_PODS}`);
  } catch {
    return [invalid(`${ANNOTATIONS}.AvoidPods`, AVOIDED_PODS, "must be JSON")];
  }
}

/** All that keeps pods away from a node: its taints, and two annotations that are older than they are. */
export function* validateTaints({ metadata, spec }: Node): FieldErrors {
  // Kubernetes blames a path that does not exist.
  yield* taints(spec.taints ?? [], "metadata.taints");
  const { [TAINTS]: annotated, [AVOIDED_PODS]: avoided } = metadata.annotations ?? {};
  if (annotated) yield* validateAnnotatedTaints(annotated);
  if (avoided) yield* validateAvoidedPods(avoided);
}
