import type { ManagedFieldsEntry } from "../generated/meta.v1.ts";
import { asManagedFields, identityOf, type Owner, owning, storedOwners } from "./entries.ts";
import { difference, fieldAt, intersection } from "./field-set.ts";

type Entries = ManagedFieldsEntry[] | undefined;

const SCALE_VERSION = "autoscaling/v1";
const SCALE_REPLICAS = ["spec", "replicas"];

function owns({ fieldsV1 }: Owner, path: readonly string[]): boolean {
  return intersection(fieldAt(path), fieldsV1) !== undefined;
}

/** The owners of an object's replica count, as the `managedFields` of its Scale. */
export function ownersAsScale(entries: Entries, replicasPath: readonly string[]): Entries {
  const owners = storedOwners(entries).filter((owner) => owns(owner, replicasPath));
  return asManagedFields(
    owners.flatMap((owner) => owning({ ...owner, apiVersion: SCALE_VERSION }, fieldAt(SCALE_REPLICAS))),
  );
}

/**
 * The object's `managedFields` after a write to its Scale. As in Kubernetes, a new owner's entry has no time, and an
 * updater counts as new, because its identity includes the version.
 */
export function ownersFromScale(
  parentEntries: Entries,
  scaleEntries: Entries,
  replicasPath: readonly string[],
  parentApiVersion: string,
): Entries {
  const replicas = fieldAt(replicasPath);
  const scalers = storedOwners(scaleEntries).filter((owner) => owns(owner, SCALE_REPLICAS));
  const newcomers = new Map(scalers.map((owner) => [identityOf(owner), owner]));
  const kept = storedOwners(parentEntries).flatMap((owner) => {
    const stillOwns = owns(owner, replicasPath) && newcomers.delete(identityOf(owner));
    return stillOwns ? [owner] : owning(owner, difference(owner.fieldsV1, replicas));
  });
  const added = [...newcomers.values()].flatMap((owner) =>
    owning({ ...owner, apiVersion: parentApiVersion, time: undefined }, replicas),
  );
  return asManagedFields([...kept, ...added]);
}
