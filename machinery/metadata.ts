import {
  disallowed,
  type FieldErrors,
  immutable,
  invalid,
  matches,
  nonNegative,
  required,
  type TextRule,
  tooLong,
} from "./field-errors.ts";
import type { ObjectMeta, OwnerReference } from "./generated/meta.v1.ts";
import { asPrefix, dnsLabel, labelValue, qualifiedName } from "./names.ts";
import { splitApiVersion } from "./object.ts";
import { byteLength } from "./text.ts";

type Strings = Readonly<Record<string, string>> | null | undefined;

export const ORPHAN_FINALIZER = "orphan";
export const FOREGROUND_FINALIZER = "foregroundDeletion";
/** The annotation in which `kubectl apply` keeps a copy of the whole manifest. */
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const ANNOTATION_BYTES = 256 * 1024;

export function* validateLabels(labels: Strings, field: string): FieldErrors {
  for (const [key, value] of Object.entries(labels ?? {})) {
    yield* matches(key, qualifiedName, field);
    yield* matches(value, labelValue, field);
  }
}

export function* validateAnnotations(annotations: Strings, field: string): FieldErrors {
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations ?? {})) {
    for (const complaint of qualifiedName(key.toLowerCase())) yield invalid(field, key, complaint);
    bytes += byteLength(key + value);
  }
  if (bytes > ANNOTATION_BYTES) yield tooLong(field, ANNOTATION_BYTES);
}

function* validateOwners(owners: readonly OwnerReference[], field: string): FieldErrors {
  for (const owner of owners) {
    const { version } = splitApiVersion(owner.apiVersion);
    if (!version || version.includes("/"))
      yield invalid(`${field}.apiVersion`, owner.apiVersion, "version must not be empty");
    for (const key of ["kind", "name", "uid"] as const)
      if (!owner[key]) yield invalid(`${field}.${key}`, "", "must not be empty");
    if (owner.apiVersion === "v1" && owner.kind === "Event")
      yield invalid(field, owner, "/v1, Kind=Event is disallowed from being an owner");
  }
  const controllers = owners.filter(({ controller }) => controller).map(({ kind, name }) => `${kind}/${name}`);
  if (controllers.length > 1) {
    const detail = `Only one reference can have Controller set to true. Found "true" in references for ${controllers.slice(0, 2).join(" and ")}`;
    yield invalid(field, [...owners], detail);
  }
}

function* validateFinalizers(finalizers: string[], field: string): FieldErrors {
  for (const finalizer of finalizers) yield* matches(finalizer, qualifiedName, field);
  if (finalizers.includes(ORPHAN_FINALIZER) && finalizers.includes(FOREGROUND_FINALIZER)) {
    yield invalid(field, finalizers, `finalizer ${ORPHAN_FINALIZER} and ${FOREGROUND_FINALIZER} cannot be both set`);
  }
}

export function* validateMetadata(
  metadata: ObjectMeta,
  isNamespaced: boolean,
  nameRule: TextRule,
  field = "metadata",
): FieldErrors {
  if (metadata.generateName) yield* matches(metadata.generateName, asPrefix(nameRule), `${field}.generateName`);
  if (metadata.name) yield* matches(metadata.name, nameRule, `${field}.name`);
  else yield required(`${field}.name`, "name or generateName is required");

  if (isNamespaced && !metadata.namespace) yield required(`${field}.namespace`);
  else if (isNamespaced) yield* matches(metadata.namespace, dnsLabel, `${field}.namespace`);
  else if (metadata.namespace) yield disallowed(`${field}.namespace`, "not allowed on this type");

  yield* nonNegative(metadata.generation, `${field}.generation`);
  yield* validateLabels(metadata.labels, `${field}.labels`);
  yield* validateAnnotations(metadata.annotations, `${field}.annotations`);
  yield* validateOwners(metadata.ownerReferences ?? [], `${field}.ownerReferences`);
  yield* validateFinalizers(metadata.finalizers ?? [], `${field}.finalizers`);
}

export function* validateMetadataUpdate(next: ObjectMeta, previous: ObjectMeta): FieldErrors {
  const held = new Set(previous.finalizers);
  const added = previous.deletionTimestamp ? next.finalizers?.filter((finalizer) => !held.has(finalizer)) : undefined;
  if (added?.length) {
    const found = added.map((finalizer) => JSON.stringify(finalizer)).join(", ");
    yield disallowed(
      "metadata.finalizers",
      `no new finalizers can be added if the object is being deleted, found new finalizers []string{${found}}`,
    );
  }
  for (const key of ["name", "namespace", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    yield* immutable(next[key], previous[key], `metadata.${key}`);
  }
}
