import { disallowed, type FieldErrors, notSupported, required } from "../../../machinery/field-errors.ts";
import { dnsSubdomain } from "../../../machinery/names.ts";
import type { PersistentVolumeSpec } from "../../generated/core.v1.ts";
import { among, filled, holds, needs, type Rule, refused, shape, text } from "../../shared/combinators.ts";
import { nodeSelector } from "../pod/affinity.ts";
import { withDiskDefaults } from "../pod/disk-volumes.ts";
import { amountOf, roundedToMilli } from "../pod/resource-list.ts";
import { validateAccessModes } from "./claim-spec.ts";
import { persistentSource } from "./volume-sources.ts";

const NOT_INLINE = "may not be specified in the context of inline volumes";

export function withVolumeSpecDefaults(spec: PersistentVolumeSpec): PersistentVolumeSpec {
  return { ...withDiskDefaults(spec), capacity: roundedToMilli(spec.capacity) };
}

const positiveAmount = holds<string>((amount) => amountOf(amount) > 0n, "must be greater than zero");

function* validateCapacity({ capacity = {} }: PersistentVolumeSpec, field: string): FieldErrors {
  const at = `${field}.capacity`;
  const names = Object.keys(capacity);
  if (!names.length) yield required(at);
  if (names.join() !== "storage") yield notSupported(at, capacity, ["storage"]);
  for (const [name, amount] of Object.entries(capacity)) yield* positiveAmount(amount, `${at}[${name}]`);
}

function isRoot(path: string): boolean {
  return path.startsWith("/") && path.split("/").every((step) => step === "" || step === ".");
}

const anyVolume = shape<PersistentVolumeSpec>(
  { volumeAttributesClassName: filled(text(dnsSubdomain)) },
  persistentSource,
  function* (spec, field) {
    yield* validateAccessModes(spec.accessModes, `${field}.accessModes`);
    if (spec.local && !spec.nodeAffinity)
      yield required(`${field}.nodeAffinity`, "Local volume requires node affinity");
    if (spec.persistentVolumeReclaimPolicy === "Recycle" && isRoot(spec.hostPath?.path ?? ""))
      yield disallowed(`${field}.persistentVolumeReclaimPolicy`, "may not be 'recycle' for a hostPath mount of '/'");
    if (spec.volumeAttributesClassName !== undefined && !spec.csi)
      yield required(`${field}.csi`, "has to be specified when using volumeAttributesClassName");
  },
);

export const validateVolumeSpec: Rule<PersistentVolumeSpec> = shape(
  {
    persistentVolumeReclaimPolicy: among("Delete", "Recycle", "Retain"),
    nodeAffinity: shape({ required: nodeSelector }, needs("required")),
    storageClassName: text(dnsSubdomain),
    volumeMode: among("Block", "Filesystem"),
  },
  validateCapacity,
  anyVolume,
);

function only(allowed: string): Rule<string> {
  return (value, field) =>
    value === allowed ? [] : [disallowed(field, `may only be ${allowed} in the context of inline volumes`)];
}

/** A pod's own volume, translated for a CSI driver to attach. */
export const validateInlineSpec: Rule<PersistentVolumeSpec> = shape(
  {
    claimRef: refused(NOT_INLINE),
    capacity: refused(NOT_INLINE),
    nodeAffinity: refused(NOT_INLINE),
    storageClassName: refused(NOT_INLINE),
    persistentVolumeReclaimPolicy: only("Retain"),
    volumeMode: only("Filesystem"),
  },
  needs("csi"),
  anyVolume,
);
