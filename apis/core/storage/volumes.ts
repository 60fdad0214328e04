import { age, column } from "../../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import { timestamp } from "../../../machinery/object.ts";
import type { WriteContext } from "../../../machinery/resource.ts";
import { defineResource } from "../../define.ts";
import type { PersistentVolume } from "../../generated/core.v1.ts";
import { UNSET, WIDE } from "../../shared/columns.ts";
import { retiredSourceWarnings } from "../pod/volume-warnings.ts";
import { nodeTermWarnings } from "../pod/warnings.ts";
import { classAnnotationWarnings, classNameOf } from "./class-name.ts";
import { abbreviatedModes, shownPhase } from "./columns.ts";
import { validateVolumeSpec, withVolumeSpecDefaults } from "./volume-spec.ts";
import { validateVolumeUpdate } from "./volume-update.ts";

const MOUNT_OPTIONS = "volume.beta.kubernetes.io/mount-options";
const MAX_ISCSI_INTERFACE_LENGTH = 64;

function defaults(volume: PersistentVolume): PersistentVolume {
  return {
    ...volume,
    spec: { persistentVolumeReclaimPolicy: "Retain", volumeMode: "Filesystem", ...withVolumeSpecDefaults(volume.spec) },
    status: { phase: "Pending", ...volume.status },
  };
}

function* validate({ metadata, spec }: PersistentVolume): FieldErrors {
  yield* validateVolumeSpec(spec, "spec");
  const { iscsi } = spec;
  if (
    iscsi?.initiatorName !== undefined &&
    `${metadata.name}:${iscsi.targetPortal}`.length > MAX_ISCSI_INTERFACE_LENGTH
  )
    yield invalid(
      "spec.iscsi.targetportal",
      iscsi.targetPortal,
      `<volume name>:<iscsi.targetPortal> must be at most ${MAX_ISCSI_INTERFACE_LENGTH} characters if iscsi.initiatorName is specified`,
    );
  const takesNoOptions =
    spec.hostPath ??
    spec.fc ??
    spec.flocker ??
    spec.flexVolume ??
    spec.local ??
    spec.csi ??
    spec.scaleIO ??
    spec.storageos ??
    spec.portworxVolume;
  if (takesNoOptions && metadata.annotations?.[MOUNT_OPTIONS] !== undefined)
    yield disallowed(`metadata.annotations.${MOUNT_OPTIONS}`, "may not specify mount options for this volume type");
}

/** A change of phase is timed, unless the writer brings a time of its own. */
function prepareStatus(next: PersistentVolume, previous: PersistentVolume, { now }: WriteContext): PersistentVolume {
  const [given, before] = [next.status.lastPhaseTransitionTime, previous.status.lastPhaseTransitionTime];
  const automatic = next.status.phase === previous.status.phase ? before : timestamp(now);
  const lastPhaseTransitionTime = given && given !== before ? given : automatic;
  return { ...next, spec: previous.spec, status: { ...next.status, lastPhaseTransitionTime } };
}

function* warnings({ metadata, spec }: PersistentVolume): Iterable<string> {
  yield* classAnnotationWarnings(metadata);
  if (metadata.annotations?.[MOUNT_OPTIONS] !== undefined)
    yield `metadata.annotations[${MOUNT_OPTIONS}]: deprecated since v1.31; use "mountOptions" attribute instead`;
  if (spec.persistentVolumeReclaimPolicy === "Recycle")
    yield "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated; use dynamic provisioning instead";
  for (const [i, term] of (spec.nodeAffinity?.required?.nodeSelectorTerms ?? []).entries())
    yield* nodeTermWarnings(term, false, `spec.nodeAffinity.required.nodeSelectorTerms[${i}]`);
  yield* retiredSourceWarnings({ ...spec, flocker: undefined, quobyte: undefined }, "spec");
}

export const persistentVolumes = defineResource<PersistentVolume>({
  group: "",
  kind: "PersistentVolume",
  names: { plural: "persistentvolumes", short: ["pv"] },
  scope: "Cluster",
  returnsDeleted: true,
  subresources: { status: { prepareUpdate: prepareStatus } },

  defaults,
  prepareCreate: (volume, { now }) => ({
    ...volume,
    status: { phase: "Pending", lastPhaseTransitionTime: timestamp(now) },
  }),
  validate,
  validateUpdate: validateVolumeUpdate,
  warnings,

  columns: [
    column("Capacity", ({ spec }) => spec.capacity?.storage ?? "0"),
    column("Access Modes", ({ spec }) => abbreviatedModes(spec.accessModes)),
    column("Reclaim Policy", ({ spec }) => spec.persistentVolumeReclaimPolicy ?? ""),
    column("Status", shownPhase),
    column("Claim", ({ spec: { claimRef } }) => (claimRef ? `${claimRef.namespace ?? ""}/${claimRef.name ?? ""}` : "")),
    column("StorageClass", (volume) => classNameOf(volume) ?? ""),
    column("VolumeAttributesClass", ({ spec }) => spec.volumeAttributesClassName ?? UNSET),
    column("Reason", ({ status }) => status.reason ?? ""),
    age,
    column("VolumeMode", ({ spec }) => spec.volumeMode ?? UNSET, WIDE),
  ],
});
