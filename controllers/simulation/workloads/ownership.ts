import { type ApiObject, controlledBy, type core, ignoreNotFound, type ResourceRef } from "../../../client/index.ts";
import { controllerOf } from "../../../client/runtime/reconciliation.ts";
import type { LabelSelector } from "../../../machinery/generated/meta.v1.ts";
import type { ControllerContext } from "../../context.ts";

/** An object that keeps pods after a template. */
export type Workload = ApiObject & { spec: { selector?: LabelSelector | null; template: core.PodTemplateSpec } };

export function byAge(a: ApiObject, b: ApiObject): number {
  const age = ({ metadata }: ApiObject): number => Date.parse(metadata.creationTimestamp ?? "");
  return age(a) - age(b);
}

/** An owner that began an orphaning deletion since it was read must not take its dependents back. */
async function stillStands({ client, inventory }: ControllerContext, owner: Workload): Promise<boolean> {
  const ref = inventory.resourceOfKind(owner.apiVersion ?? "", owner.kind ?? "");
  const { metadata } = (ref && (await client.resource(ref).getMetadata(owner).catch(ignoreNotFound))) ?? {};
  return metadata?.uid === owner.metadata.uid && !metadata?.deletionTimestamp;
}

/** The objects that a workload selects and controls. It adopts those that nobody controls. */
export async function claim<T extends ApiObject>(
  context: ControllerContext,
  owner: Workload,
  ref: ResourceRef<T>,
  isMember: (object: T) => boolean = () => true,
): Promise<T[]> {
  const objects = context.client.resource(ref, owner.metadata.namespace);
  const items = (await objects.list({ labelSelector: owner.spec.selector ?? undefined })).items.filter(isMember);
  const owned = items.filter((object) => controllerOf(object)?.uid === owner.metadata.uid);
  const orphans = items.filter((object) => !controllerOf(object) && !object.metadata.deletionTimestamp);
  if (orphans.length === 0 || !(await stillStands(context, owner))) return owned;
  for (const orphan of orphans) {
    const others = orphan.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.metadata.uid) ?? [];
    const metadata = { ...orphan.metadata, ownerReferences: [...others, controlledBy(owner)] };
    owned.push(await objects.update({ ...orphan, metadata }));
  }
  return owned;
}

/** Deletes this very object, and not one that has taken its name. */
export async function remove<T extends ApiObject>(
  { client }: ControllerContext,
  ref: ResourceRef<T>,
  object: T,
): Promise<void> {
  const options = { preconditions: { uid: object.metadata.uid }, propagationPolicy: "Background" } as const;
  await client.resource(ref).delete(object, options).catch(ignoreNotFound);
}
