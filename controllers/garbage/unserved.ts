// An owner whose kind is not served keeps its dependents. Nothing polls for the kind: its CRD has them looked at again.

import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { type BoundExport, boundExports } from "../../apis/kcp/bound.ts";
import type { apiextensions } from "../../client/index.ts";
import type { Change, Reference, Trigger } from "../../machinery/controller.ts";
import { splitApiVersion } from "../../machinery/object.ts";
import type { ControllerContext, Located } from "../context.ts";

type Definition = apiextensions.CustomResourceDefinition;
type KeyOf = (owner: Reference) => string;

export type KindJob = Pick<Reference, "apiVersion" | "kind"> & { readonly isNewKind: true };

function kindOf(definition: Definition | undefined): KindJob | undefined {
  const kind = definition?.status?.acceptedNames?.kind;
  const version = definition?.spec.versions?.find(({ served }) => served);
  return kind && version
    ? { apiVersion: `${definition.spec.group}/${version.name}`, kind, isNewKind: true }
    : undefined;
}

function boundKindsOf(bound: Change["next"]): string[] {
  return ((bound as BoundExport | undefined)?.spec.resources ?? []).map(
    ({ outline: { group, storageVersion, requested } }) =>
      JSON.stringify({
        apiVersion: `${group}/${storageVersion}`,
        kind: requested.kind,
        isNewKind: true,
      } satisfies KindJob),
  );
}

export function asDefinition({ resource, previous, next }: Change): Trigger[] {
  if (resource === boundExports)
    return boundKindsOf(next)
      .filter((key) => !boundKindsOf(previous).includes(key))
      .map((key) => ({ key }));
  if (resource !== customResourceDefinitions) return [];
  const [before, after] = [kindOf(previous as Definition | undefined), kindOf(next as Definition | undefined)];
  return after && after.kind !== before?.kind ? [{ key: JSON.stringify(after) }] : [];
}

async function ownersOf(
  dependents: AsyncIterable<Located>,
  isWanted: (owner: Reference) => boolean,
  keyOf: KeyOf,
): Promise<string[]> {
  const keys = new Set<string>();
  for await (const { metadata } of dependents) {
    for (const owner of metadata.ownerReferences ?? [])
      if (isWanted(owner)) keys.add(keyOf({ ...owner, namespace: metadata.namespace }));
  }
  return [...keys];
}

/** Queues the job of each owner that was found wanting this kind. */
export async function resume(
  { inventory, queue }: ControllerContext,
  { apiVersion, kind }: KindJob,
  keyOf: KeyOf,
): Promise<undefined> {
  if (!inventory.resourceOfKind(apiVersion, kind)) return;
  const { group } = splitApiVersion(apiVersion);
  const hasKind = (owner: Reference): boolean =>
    owner.kind === kind && splitApiVersion(owner.apiVersion).group === group;
  await queue(await ownersOf(inventory.awaiting(), hasKind, keyOf));
}

/** Queued by the migration to format 2. Each owner's job marks its dependents, or finds that its kind has come. */
export async function upgrade({ inventory, queue, now }: ControllerContext, keyOf: KeyOf): Promise<number | undefined> {
  if (await inventory.dropKindRecords()) return now();
  await queue(await ownersOf(inventory.dependentsOf(), () => true, keyOf));
  return undefined;
}
