import { classNameOf } from "../../../apis/core/storage/class-name.ts";
import { defaultClassName } from "../../../apis/shared/default-class.ts";
import { core, storage } from "../../../client/index.ts";
import type { Change } from "../../../machinery/controller.ts";
import type { ControllerContext } from "../../context.ts";
import { isOf } from "../../predicates.ts";
import { type Loop, recorder } from "../loop.ts";
import { reportStatus } from "../status.ts";
import { classesOf } from "./class.ts";
import { bestFor, objectionTo } from "./matching.ts";
import { claimKey, PROVISIONED, provision, referenceTo, volumePhase } from "./volumes.ts";

type Claim = core.PersistentVolumeClaim;
type Volume = core.PersistentVolume;

export function claimTriggers(change: Change): string[] {
  const claim = isOf(change, core.persistentVolumeClaims) && ((change.next ?? change.previous) as Claim);
  return claim && claim.status.phase !== "Bound" ? [claimKey(claim.metadata)] : [];
}

async function namedVolume(context: ControllerContext, claim: Claim, name: string): Promise<Volume | undefined> {
  const volume = await context.client.resource(core.persistentVolumes).getOrUndefined(name);
  const objection = volume && objectionTo(volume, claim);
  if (!objection) return volume;
  await recorder(context).record(claim, "Warning", "VolumeMismatch", `Cannot bind to volume "${name}": ${objection}`);
  return undefined;
}

/** A volume that is there already, or else a new one. An empty class or a selector rules out a new one. */
async function anyVolume(context: ControllerContext, claim: Claim, newName: string): Promise<Volume | undefined> {
  const { client } = context;
  const volumes = client.resource(core.persistentVolumes);
  const found =
    (await volumes.getOrUndefined(newName)) ??
    bestFor(claim, (await volumes.list({ labelSelector: `!${PROVISIONED}` })).items);
  const className = classNameOf(claim);
  if (found || className === "" || claim.spec.selector) return found;
  const isKnown = className && classesOf(context).some(({ name }) => name === className);
  const known = isKnown ? await client.resource(storage.storageClasses).getOrUndefined(className) : undefined;
  return provision(context, newName, claim, known?.reclaimPolicy);
}

/** The volume goes first: of two claims that want it, the one that it names has won. */
async function bind(context: ControllerContext, claim: Claim, volume: Volume): Promise<void> {
  const { client } = context;
  const reserved = volume.spec.claimRef?.uid
    ? volume
    : await client
        .resource(core.persistentVolumes)
        .update({ ...volume, spec: { ...volume.spec, claimRef: referenceTo(claim) } });
  await reportStatus(context, core.persistentVolumes, reserved, { ...reserved.status, phase: "Bound" });
  const annotations = { ...claim.metadata.annotations, "pv.kubernetes.io/bind-completed": "yes" };
  const bound = await client.resource(core.persistentVolumeClaims).update({
    ...claim,
    metadata: { ...claim.metadata, annotations },
    spec: { ...claim.spec, volumeName: volume.metadata.name },
  });
  const { accessModes, capacity } = volume.spec;
  await reportStatus(context, core.persistentVolumeClaims, bound, { phase: "Bound", accessModes, capacity });
}

/** A claim may have come before the default class did. */
function withClass(context: ControllerContext, claim: Claim): Claim {
  if (classNameOf(claim) !== undefined) return claim;
  return { ...claim, spec: { ...claim.spec, storageClassName: defaultClassName(classesOf(context)) } };
}

/** Binds a claim. */
export const volume: Loop = async (context, namespace, name, uid) => {
  const newName = `pvc-${uid}`;
  const claim = await context.client.resource(core.persistentVolumeClaims, namespace).getOrUndefined(name);
  // It may have gone between the making of its volume and the binding.
  if (claim?.metadata.uid !== uid) return volumePhase(context, newName);
  if (claim.metadata.deletionTimestamp || claim.status.phase === "Bound") return undefined;
  const { volumeName } = claim.spec;
  const asked = volumeName ? claim : withClass(context, claim);
  const found = await (volumeName ? namedVolume(context, asked, volumeName) : anyVolume(context, asked, newName));
  if (found) await bind(context, asked, found);
  return undefined;
};
