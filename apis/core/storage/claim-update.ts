import { disallowed, type FieldErrors, immutable } from "../../../machinery/field-errors.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { PersistentVolumeClaim, PersistentVolumeClaimSpec } from "../../generated/core.v1.ts";
import { amountOf } from "../pod/resource-list.ts";
import { CLASS_ANNOTATION } from "./class-name.ts";

export function requestedStorage({ spec }: PersistentVolumeClaim): bigint {
  return amountOf(spec.resources.requests?.storage ?? "0");
}

/** The previous spec with every change that is allowed. */
function permittedSpec(
  { spec: wanted }: PersistentVolumeClaim,
  previous: PersistentVolumeClaim,
): PersistentVolumeClaimSpec {
  const { metadata, spec, status } = previous;
  const annotated = metadata.annotations?.[CLASS_ANNOTATION];
  const mayNameClass = annotated === undefined || annotated === wanted.storageClassName;
  const named = {
    ...spec,
    volumeName: spec.volumeName ?? wanted.volumeName,
    storageClassName: spec.storageClassName ?? (mayNameClass ? wanted.storageClassName : undefined),
  };
  if (status.phase !== "Bound") return named;
  const storage = wanted.resources.requests?.storage;
  return {
    ...named,
    resources: storage ? { ...spec.resources, requests: { ...spec.resources.requests, storage } } : spec.resources,
    volumeAttributesClassName: wanted.volumeAttributesClassName,
  };
}

/** The annotation can go only as its value moves into the field. */
function validateClassAnnotation(next: PersistentVolumeClaim, previous: PersistentVolumeClaim): FieldErrors {
  const [now, before] = [next, previous].map(({ metadata }) => metadata.annotations?.[CLASS_ANNOTATION]);
  const isMoved =
    now === undefined && previous.spec.storageClassName === undefined && next.spec.storageClassName === before;
  return isMoved ? [] : immutable(now ?? "", before ?? "", `metadata.annotations.${CLASS_ANNOTATION}`);
}

export function* validateClaimUpdate(next: PersistentVolumeClaim, previous: PersistentVolumeClaim): FieldErrors {
  const { spec, status } = previous;
  yield* validateClassAnnotation(next, previous);
  if (!deepEqual(next.spec, permittedSpec(next, previous))) {
    const but = "except resources.requests and volumeAttributesClassName for bound claims";
    yield disallowed("spec", `spec is immutable after creation ${but}`);
  }
  const size = requestedStorage(next);
  if (size < requestedStorage(previous) && size <= amountOf(status.capacity?.storage ?? "0"))
    yield disallowed("spec.resources.requests.storage", "field can not be less than status.capacity");
  yield* immutable(next.spec.volumeMode, spec.volumeMode, "volumeMode");
  const attributes = next.spec.volumeAttributesClassName;
  if (
    !attributes &&
    attributes !== spec.volumeAttributesClassName &&
    status.currentVolumeAttributesClassName !== undefined
  )
    yield disallowed(
      "spec.volumeAttributesClassName",
      "may not be cleared while status.currentVolumeAttributesClassName is set",
    );
}
