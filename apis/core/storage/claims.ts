import { age, column } from "../../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, oneOf } from "../../../machinery/field-errors.ts";
import { qualifiedName } from "../../../machinery/names.ts";
import { defineResource } from "../../define.ts";
import type { PersistentVolumeClaim, TypedLocalObjectReference } from "../../generated/core.v1.ts";
import { UNSET, WIDE } from "../../shared/columns.ts";
import { amountOf, isNative, type ResourceList, roundedToMilli } from "../pod/resource-list.ts";
import { claimSpecWarnings, validateClaimSpec, withClaimSpecDefaults } from "./claim-spec.ts";
import { validateClaimUpdate } from "./claim-update.ts";
import { classAnnotationWarnings, classNameOf } from "./class-name.ts";
import { abbreviatedModes, shownPhase } from "./columns.ts";

const RESIZE_STATES = [
  "ControllerResizeInProgress",
  "ControllerResizeInfeasible",
  "NodeResizeInProgress",
  "NodeResizeInfeasible",
  "NodeResizePending",
];

function defaults(claim: PersistentVolumeClaim): PersistentVolumeClaim {
  const { status } = claim;
  return {
    ...claim,
    spec: withClaimSpecDefaults(claim.spec),
    status: {
      phase: "Pending",
      ...status,
      capacity: roundedToMilli(status.capacity),
      allocatedResources: roundedToMilli(status.allocatedResources),
    },
  };
}

function isClaimOrSnapshot({ apiGroup = "", kind }: TypedLocalObjectReference): boolean {
  return apiGroup
    ? apiGroup === "snapshot.storage.k8s.io" && kind === "VolumeSnapshot"
    : kind === "PersistentVolumeClaim";
}

/** Each of the two fields fills in the other. By itself, the older one drops kinds that it never knew. */
function withDataSources(claim: PersistentVolumeClaim, previous?: PersistentVolumeClaim): PersistentVolumeClaim {
  const { dataSource: source, dataSourceRef } = claim.spec;
  // Sources in other namespaces are behind a gate that is off.
  const ref = dataSourceRef?.namespace ? undefined : dataSourceRef;
  const kept = source && (ref || previous?.spec.dataSource || isClaimOrSnapshot(source)) ? source : undefined;
  return { ...claim, spec: { ...claim.spec, dataSource: kept ?? ref, dataSourceRef: ref ?? kept } };
}

function validateResourceKey(name: string, field: string): FieldErrors {
  const faults = matches(name, qualifiedName, field);
  return faults.length || !isNative(name) ? faults : oneOf(name, ["storage"], field);
}

function* validateAmounts(list: ResourceList | undefined, field: string): FieldErrors {
  for (const [name, amount] of Object.entries(list ?? {})) {
    if (amountOf(amount) < 0n) yield invalid(`${field}[${name}]`, amount, "must be a valid resource quantity");
  }
}

function* validateStatus({ status }: PersistentVolumeClaim): FieldErrors {
  const { capacity, allocatedResources = {}, allocatedResourceStatuses = {} } = status;
  yield* validateAmounts(capacity, "status.capacity");
  for (const [name, amount] of Object.entries(allocatedResources)) {
    const faults = [...validateResourceKey(name, "status.allocatedResources")];
    yield* faults.length ? faults : validateAmounts({ [name]: amount }, "status.allocatedResources");
  }
  for (const [name, state] of Object.entries(allocatedResourceStatuses)) {
    yield* validateResourceKey(name, "status.allocatedResourceStatuses");
    yield* oneOf(state, RESIZE_STATES, "status.allocatedResourceStatuses");
  }
}

export const persistentVolumeClaims = defineResource<PersistentVolumeClaim>({
  group: "",
  kind: "PersistentVolumeClaim",
  names: { plural: "persistentvolumeclaims", short: ["pvc"] },
  scope: "Namespaced",
  returnsDeleted: true,
  subresources: { status: { validateUpdate: validateStatus } },

  defaults,
  prepareCreate: (claim) => ({ ...withDataSources(claim), status: { phase: "Pending" } }),
  prepareUpdate: withDataSources,
  validate: ({ spec }) => validateClaimSpec(spec, "spec"),
  validateUpdate: validateClaimUpdate,
  warnings: ({ metadata, spec }) => [...classAnnotationWarnings(metadata), ...claimSpecWarnings(spec, "spec")],

  columns: [
    column("Status", shownPhase),
    column("Volume", ({ spec }) => spec.volumeName ?? ""),
    column("Capacity", ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? "0") : "")),
    column("Access Modes", ({ spec, status }) => (spec.volumeName ? abbreviatedModes(status.accessModes) : "")),
    column("StorageClass", (claim) => classNameOf(claim) ?? ""),
    column("VolumeAttributesClass", ({ spec }) => spec.volumeAttributesClassName ?? UNSET),
    age,
    column("VolumeMode", ({ spec }) => spec.volumeMode ?? UNSET, WIDE),
  ],
});
