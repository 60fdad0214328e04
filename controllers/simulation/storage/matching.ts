import { classNameOf } from "../../../apis/core/storage/class-name.ts";
import type { core } from "../../../client/index.ts";
import { compareQuantities } from "../../../machinery/quantity.ts";
import { matchesLabelSelector } from "../../../machinery/selectors/selector.ts";
import { CLASS_NAME } from "./class.ts";

type Claim = core.PersistentVolumeClaim;
type Volume = core.PersistentVolume;

function sizeOf({ spec }: Volume): string {
  return spec.capacity?.storage ?? "0";
}

export function isReservedFor({ spec: { claimRef } }: Volume, { metadata }: Claim): boolean {
  const { namespace, name, uid = metadata.uid } = claimRef ?? {};
  return namespace === metadata.namespace && name === metadata.name && uid === metadata.uid;
}

/** Why a volume cannot serve a claim. */
export function objectionTo(volume: Volume, claim: Claim): string | undefined {
  const { accessModes = [], resources, volumeMode, volumeName } = claim.spec;
  if (volume.spec.claimRef && !isReservedFor(volume, claim)) return "it belongs to another claim";
  if (volume.metadata.deletionTimestamp) return "it is being deleted";
  if (compareQuantities(sizeOf(volume), resources.requests?.storage ?? "0") < 0) return "it is too small";
  if (volume.spec.volumeMode !== volumeMode) return "its volumeMode differs";
  if (!accessModes.every((mode) => volume.spec.accessModes?.includes(mode))) return "it lacks an access mode";
  if (volume.spec.claimRef) return undefined;
  const [offered, wanted] = [classNameOf(volume) ?? "", classNameOf(claim) ?? ""];
  // A claim that names a volume did not ask for the class that the simulation gave it.
  const isSameClass = offered === wanted || (volumeName !== undefined && wanted === CLASS_NAME && !offered);
  return isSameClass ? undefined : "its storageClassName differs";
}

/** The volume that is reserved for a claim, or else the smallest that fits it. */
export function bestFor(claim: Claim, volumes: readonly Volume[]): Volume | undefined {
  const { selector } = claim.spec;
  const fitting = volumes.filter((volume) => !objectionTo(volume, claim));
  const selected = fitting.filter(({ metadata }) => !selector || matchesLabelSelector(selector, metadata.labels));
  const smallest = selected.sort((a, b) => compareQuantities(sizeOf(a), sizeOf(b)))[0];
  return fitting.find((volume) => isReservedFor(volume, claim)) ?? smallest;
}
