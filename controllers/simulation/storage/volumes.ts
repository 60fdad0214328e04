import { core } from "../../../client/index.ts";
import type { Change } from "../../../machinery/controller.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { jobKey, type Loop } from "../loop.ts";
import { reportStatus } from "../status.ts";
import { remove } from "../workloads/ownership.ts";
import { DRIVER } from "./class.ts";

/** Marks the volumes that were made for a claim, among which no other claim needs to look. */
export const PROVISIONED = "simulation.edgeplane.dev/provisioned";

export function claimKey({ namespace, name, uid }: core.PersistentVolumeClaim["metadata"]): string {
  return jobKey("volume", namespace, name, uid);
}

export function phaseTriggers(change: Change): string[] {
  if (isOf(change, core.persistentVolumeClaims)) {
    const volumeName = change.next ? undefined : (change.previous as core.PersistentVolumeClaim).spec.volumeName;
    return volumeName ? [jobKey("volume-phase", volumeName)] : [];
  }
  const volume = isOf(change, core.persistentVolumes) && (change.next as core.PersistentVolume | undefined);
  const isJustMade = volume && !change.previous && volume.metadata.labels?.[PROVISIONED];
  if (!volume || isJustMade || (volume.status.phase === "Bound" && volume.spec.claimRef?.uid)) return [];
  return [jobKey("volume-phase", volume.metadata.name)];
}

/** An empty volume that is just what the claim asks for. */
export function provision(
  { client }: ControllerContext,
  name: string,
  claim: core.PersistentVolumeClaim,
  persistentVolumeReclaimPolicy = "Delete",
): Promise<core.PersistentVolume> {
  const { accessModes, resources, storageClassName, volumeMode } = claim.spec;
  return client.resource(core.persistentVolumes).create({
    metadata: { name, labels: { [PROVISIONED]: "true" }, annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: resources.requests?.storage },
      persistentVolumeReclaimPolicy,
      csi: { driver: DRIVER, volumeHandle: name },
      claimRef: referenceTo(claim),
    },
  });
}

export function referenceTo({ metadata: { namespace, name, uid } }: core.PersistentVolumeClaim): core.ObjectReference {
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid };
}

async function waitingClaims({ client }: ControllerContext): Promise<core.PersistentVolumeClaim[]> {
  return (await client.resource(core.persistentVolumeClaims).list()).items.filter(
    ({ status }) => status.phase !== "Bound",
  );
}

async function offer(context: ControllerContext, volume: core.PersistentVolume): Promise<void> {
  await reportStatus(context, core.persistentVolumes, volume, { ...volume.status, phase: "Available" });
  await context.queue((await waitingClaims(context)).map(({ metadata }) => claimKey(metadata)));
}

/** Offers a free volume to the claims that wait, and releases one whose claim is gone. */
export const volumePhase: Loop = async (context, volumeName) => {
  const { client } = context;
  const volume = await client.resource(core.persistentVolumes).getOrUndefined(volumeName);
  if (!volume) return undefined;
  const { claimRef, csi, persistentVolumeReclaimPolicy } = volume.spec;
  if (!claimRef?.uid || !claimRef.name) {
    await offer(context, volume);
    return undefined;
  }
  const claim = await client.resource(core.persistentVolumeClaims, claimRef.namespace).getOrUndefined(claimRef.name);
  if (claim?.metadata.uid === claimRef.uid) {
    // A volume can be taken before it was ever offered, and the other claims that name it must hear of that.
    const rivals = volume.metadata.labels?.[PROVISIONED] ? [] : await waitingClaims(context);
    const concerned = [claim, ...rivals.filter(({ spec }) => spec.volumeName === volumeName)];
    await context.queue(
      concerned.filter(({ status }) => status.phase !== "Bound").map(({ metadata }) => claimKey(metadata)),
    );
    return undefined;
  }
  // A bound volume is protected from deletion.
  await reportStatus(context, core.persistentVolumes, volume, { ...volume.status, phase: "Released" });
  if (csi?.driver === DRIVER && persistentVolumeReclaimPolicy === "Delete" && !volume.metadata.deletionTimestamp)
    await remove(context, core.persistentVolumes, volume);
  return undefined;
};
