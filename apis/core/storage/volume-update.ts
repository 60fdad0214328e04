import { disallowed, type FieldErrors, immutable } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type {
  NodeSelectorRequirement,
  PersistentVolume,
  PersistentVolumeSource,
  PersistentVolumeSpec,
} from "../../generated/core.v1.ts";
import { successorOfLabel } from "../node-labels.ts";

function sourceOf(spec: PersistentVolumeSpec): PersistentVolumeSource {
  const {
    capacity,
    accessModes,
    claimRef,
    persistentVolumeReclaimPolicy,
    storageClassName,
    mountOptions,
    volumeMode,
    nodeAffinity,
    volumeAttributesClassName,
    ...source
  } = spec;
  return source;
}

/** The secret for expanding may be added later, but not changed. */
function withoutAddedSecret(next: PersistentVolumeSpec, { csi }: PersistentVolumeSpec): PersistentVolumeSpec {
  if (!next.csi || csi?.controllerExpandSecretRef) return next;
  return { ...next, csi: { ...next.csi, controllerExpandSecretRef: undefined } };
}

/** An affinity that is set can only swap a retired node label for its successor. */
function* validateAffinityUpdate(next: PersistentVolumeSpec, { nodeAffinity }: PersistentVolumeSpec): FieldErrors {
  if (!nodeAffinity) return;
  const wanted = next.nodeAffinity?.required?.nodeSelectorTerms;
  const renewed = (old: NodeSelectorRequirement, key: string | undefined): NodeSelectorRequirement =>
    key && key === successorOfLabel(old.key) ? { ...old, key } : old;
  const nodeSelectorTerms = nodeAffinity.required?.nodeSelectorTerms?.map((term, i) => ({
    ...term,
    matchExpressions: term.matchExpressions?.map((old, j) => renewed(old, wanted?.[i]?.matchExpressions?.[j]?.key)),
  }));
  yield* immutable(next.nodeAffinity, { required: { nodeSelectorTerms } }, "nodeAffinity");
}

export function* validateVolumeUpdate({ spec }: PersistentVolume, { spec: old }: PersistentVolume): FieldErrors {
  if (!deepEqual(sourceOf(withoutAddedSecret(spec, old)), sourceOf(old)))
    yield disallowed("spec.persistentvolumesource", "spec.persistentvolumesource is immutable after creation");
  yield* immutable(spec.volumeMode, old.volumeMode, "volumeMode");
  yield* validateAffinityUpdate(spec, old);
  if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined)
    yield disallowed("spec.volumeAttributesClassName", "update from non-nil value to nil is forbidden");
}
