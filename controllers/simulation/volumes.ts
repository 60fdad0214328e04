import { core } from "../../client/index.ts";
import type { Change } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";
import { isOf } from "../predicates.ts";
import { jobKey, type Loop } from "./loop.ts";
import { reportStatus } from "./status.ts";
import { remove } from "./workloads/ownership.ts";

const DRIVER = "simulation.edgeplane.dev";

function keyOf({ namespace, name, uid }: core.PersistentVolumeClaim["metadata"]): string {
  return jobKey("volume", namespace, name, uid);
}

export function volumeTriggers(change: Change): string[] {
  const claim = change.next ?? change.previous;
  return claim && isOf(change, core.persistentVolumeClaims) ? [keyOf(claim.metadata)] : [];
}

export async function volumesOfAll({ client }: ControllerContext): Promise<string[]> {
  return (await client.resource(core.persistentVolumeClaims).listMetadata()).items.map(({ metadata }) =>
    keyOf(metadata),
  );
}

function provision(
  { client }: ControllerContext,
  name: string,
  claim: core.PersistentVolumeClaim,
): Promise<core.PersistentVolume> {
  const { accessModes, resources, storageClassName, volumeMode } = claim.spec;
  const { namespace, uid } = claim.metadata;
  return client.resource(core.persistentVolumes).create({
    metadata: { name, annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: resources.requests?.storage },
      persistentVolumeReclaimPolicy: "Delete",
      csi: { driver: DRIVER, volumeHandle: name },
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name: claim.metadata.name, uid },
    },
  });
}

/** Binds a claim to a volume made for it, which holds nothing and goes with the claim. */
export const volume: Loop = async (context, namespace, name, uid) => {
  const claims = context.client.resource(core.persistentVolumeClaims, namespace);
  const volumeName = `pvc-${uid}`;
  const found = await context.client.resource(core.persistentVolumes).getOrUndefined(volumeName);
  const claim = await claims.getOrUndefined(name);
  if (claim?.metadata.uid !== uid) {
    if (found?.spec.csi?.driver !== DRIVER) return undefined;
    // A bound volume is protected from deletion.
    await reportStatus(context, core.persistentVolumes, found, { ...found.status, phase: "Released" });
    if (found.spec.persistentVolumeReclaimPolicy === "Delete") await remove(context, core.persistentVolumes, found);
    return undefined;
  }
  const { metadata, spec, status } = claim;
  // An empty class, a selector or a name asks for a volume that is there already.
  const wantsAnother = spec.storageClassName === "" || spec.selector || (spec.volumeName ?? volumeName) !== volumeName;
  if (wantsAnother || metadata.deletionTimestamp || status.phase === "Bound") return undefined;

  const made = found ?? (await provision(context, volumeName, claim));
  await reportStatus(context, core.persistentVolumes, made, { ...made.status, phase: "Bound" });
  const annotations = { ...metadata.annotations, "pv.kubernetes.io/bind-completed": "yes" };
  const bound = await claims.update({
    ...claim,
    metadata: { ...metadata, annotations },
    spec: { ...spec, volumeName },
  });
  const { accessModes, capacity } = made.spec;
  await reportStatus(context, core.persistentVolumeClaims, bound, { phase: "Bound", accessModes, capacity });
  return undefined;
};
