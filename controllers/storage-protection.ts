import { ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION } from "../apis/core/storage/protection.ts";
import { type Client, core, hasReason, type ResourceRef, storage } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import { dnsSubdomain } from "../machinery/names.ts";
import type { KubeObject } from "../machinery/object.ts";
import type { ControllerContext } from "./context.ts";

const MAX_RELEASES = 200;

function isWaiting({ metadata }: KubeObject, finalizer: string): boolean {
  return Boolean(metadata.deletionTimestamp && metadata.finalizers?.includes(finalizer));
}

/** A write that gets in between queues the job again. */
async function release(client: Client, ref: ResourceRef, object: KubeObject, finalizer: string): Promise<void> {
  const { metadata } = object;
  const finalizers = metadata.finalizers?.filter((name) => name !== finalizer);
  try {
    await client.resource(ref, metadata.namespace).update({ ...object, metadata: { ...metadata, finalizers } });
  } catch (error) {
    if (!hasReason(error, "NotFound") && !hasReason(error, "Conflict")) throw error;
  }
}

/** A pod holds its claims from when it is on a node until it is gone, finished or not. */
function claimsHeldBy(pod: KubeObject | undefined): string[] {
  const { metadata, spec } = (pod ?? {}) as Partial<core.Pod>;
  if (!spec?.nodeName) return [];
  // A pod that has shut down lets go of the claims made for it, since its deletion may be waiting for theirs.
  const isShutDown = metadata?.deletionTimestamp && metadata.deletionGracePeriodSeconds === 0;
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) =>
    ephemeral && !isShutDown ? `${metadata?.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

/** Lets a deleted PersistentVolume go once it is not bound. */
export const volumeProtection: Controller<ControllerContext> = {
  name: "volume-protection",

  triggers: ({ resource: { group, kind }, next }) =>
    kind === "PersistentVolume" && !group && next && isWaiting(next, VOLUME_PROTECTION)
      ? [{ key: next.metadata.name ?? "" }]
      : [],

  async reconcile(name, { client }) {
    const volume = await client.resource(core.persistentVolumes).getOrUndefined(name);
    if (volume && isWaiting(volume, VOLUME_PROTECTION) && volume.status?.phase !== "Bound")
      await release(client, core.persistentVolumes, volume, VOLUME_PROTECTION);
    return undefined;
  },
};

/** Lets the deleted claims of a namespace go once no pod holds them. One job reads the pods for all of them. */
export const claimProtection: Controller<ControllerContext> = {
  name: "claim-protection",

  triggers({ resource: { group, kind }, previous, next }) {
    if (group) return [];
    const isDue =
      kind === "Pod"
        ? claimsHeldBy(previous).length > claimsHeldBy(next).length
        : kind === "PersistentVolumeClaim" && next && isWaiting(next, CLAIM_PROTECTION);
    return isDue ? [{ key: (previous ?? next)?.metadata.namespace ?? "" }] : [];
  },

  async reconcile(namespace, { client, now }) {
    const unused = new Map<string | undefined, core.PersistentVolumeClaim>();
    for await (const claim of client.resource(core.persistentVolumeClaims, namespace).all())
      if (isWaiting(claim, CLAIM_PROTECTION)) unused.set(claim.metadata.name, claim);
    if (!unused.size) return undefined;
    for await (const pod of client.resource(core.pods, namespace).all({ fieldSelector: "spec.nodeName!=" }))
      for (const name of claimsHeldBy(pod)) unused.delete(name);
    for (const claim of unused.values().take(MAX_RELEASES))
      await release(client, core.persistentVolumeClaims, claim, CLAIM_PROTECTION);
    return unused.size > MAX_RELEASES ? now() : undefined;
  },
};

function attributesUsedBy(volumeOrClaim: KubeObject | undefined): string[] {
  const { spec, status } = (volumeOrClaim ?? {}) as Partial<core.PersistentVolumeClaim>;
  return [
    spec?.volumeAttributesClassName,
    status?.currentVolumeAttributesClassName,
    status?.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].flatMap((name) => name || []);
}

/** Lets a deleted VolumeAttributesClass go once no volume or claim names it. */
export const attributesProtection: Controller<ControllerContext> = {
  name: "attributes-protection",

  triggers({ resource: { group, kind }, previous, next }) {
    if (kind === "VolumeAttributesClass" && group === "storage.k8s.io")
      return next && isWaiting(next, ATTRIBUTES_PROTECTION) ? [{ key: next.metadata.name ?? "" }] : [];
    if (group || !kind.startsWith("PersistentVolume")) return [];
    const dropped = new Set(attributesUsedBy(previous)).difference(new Set(attributesUsedBy(next)));
    // A claim's status may hold any text here, and no class has a name that is not valid.
    return [...dropped].filter((name) => dnsSubdomain(name).length === 0).map((key) => ({ key }));
  },

  async reconcile(name, { client }) {
    const attributes = await client.resource(storage.volumeAttributesClasses).getOrUndefined(name);
    if (!attributes || !isWaiting(attributes, ATTRIBUTES_PROTECTION)) return undefined;
    for (const users of [client.resource(core.persistentVolumes), client.resource(core.persistentVolumeClaims)])
      for await (const user of users.all()) if (attributesUsedBy(user).includes(name)) return undefined;
    await release(client, storage.volumeAttributesClasses, attributes, ATTRIBUTES_PROTECTION);
    return undefined;
  },
};
