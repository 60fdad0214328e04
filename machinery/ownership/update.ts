import { deepEqual } from "../json.ts";
import { type KubeObject, withMetadata } from "../object.ts";
import type { Schema } from "../schema/schema.ts";
import { type Changes, compare } from "./compare.ts";
import { asManagedFields, capUpdaters, identityOf, type Owner, owning, parseOwners, storedOwners } from "./entries.ts";
import {
  difference,
  type FieldNode,
  type FieldSet,
  hasChildren,
  isMember,
  MEMBER,
  mapChildren,
  union,
  withoutField,
} from "./field-set.ts";
import { isAtomic, stepSchema } from "./topology.ts";
import { viewIn, type Writer } from "./writer.ts";

/** What identifies an object or is kept by the server belongs to nobody. */
const UNOWNED: FieldNode = {
  "f:apiVersion": MEMBER,
  "f:kind": MEMBER,
  "f:metadata": {
    ".": MEMBER,
    "f:creationTimestamp": MEMBER,
    "f:generation": MEMBER,
    "f:managedFields": MEMBER,
    "f:name": MEMBER,
    "f:namespace": MEMBER,
    "f:resourceVersion": MEMBER,
    "f:selfLink": MEMBER,
    "f:uid": MEMBER,
  },
};

/** An owner, and what a write changes as seen in that owner's version. */
export type Stake = { owner: Owner; changes: Changes };

export function withoutResetFields(fields: FieldSet, writer: Writer): FieldSet {
  return writer.resetFields.reduce(withoutField, fields);
}

/** The writer's own entry, if any of the fields can be owned. */
export function entryOf(writer: Writer, operation: "Apply" | "Update", fields: FieldSet): Owner {
  const { manager, apiVersion, time, subresource } = writer;
  const fieldsV1 = difference(fields, UNOWNED);
  return {
    manager: manager || "unknown",
    operation,
    apiVersion,
    time,
    fieldsType: "FieldsV1",
    fieldsV1,
    subresource: subresource || undefined,
  };
}

function changesBetween(live: KubeObject, next: KubeObject, schema: Schema, writer: Writer): Changes {
  const { written, removed } = compare(
    live,
    withMetadata(next, { managedFields: live.metadata.managedFields }),
    schema,
  );
  return { written: withoutResetFields(written, writer), removed: withoutResetFields(removed, writer) };
}

/** A CRD can make a list or map atomic after the fact. Whoever owned a part of it then owns the whole. */
export function fitToSchema(node: FieldNode, schema: Schema | undefined): FieldSet {
  if (!schema || !hasChildren(node)) return node;
  if (isAtomic(schema)) return MEMBER;
  return mapChildren(node, isMember(node), (child, step) => fitToSchema(child, stepSchema(schema, step)));
}

/** Compares once for each version in use. Owners in a version that is gone are dropped. */
export async function assess(
  live: KubeObject,
  next: KubeObject,
  owners: readonly Owner[],
  writer: Writer,
): Promise<{ changes: Changes; stakes: Stake[] }> {
  const changes = changesBetween(live, next, writer.schema, writer);
  const versions = new Map<string, { changes: Changes; schema: Schema } | undefined>();
  versions.set(writer.apiVersion, { changes, schema: writer.schema });

  const stakes: Stake[] = [];
  for (const stored of owners) {
    const { apiVersion, fieldsV1 } = stored;
    if (!versions.has(apiVersion)) {
      const before = await viewIn(apiVersion, live, writer);
      const after = before && (await viewIn(apiVersion, next, writer));
      versions.set(
        apiVersion,
        after && { changes: changesBetween(before.object, after.object, after.schema, writer), schema: after.schema },
      );
    }
    const version = versions.get(apiVersion);
    if (!version || !fieldsV1) continue;
    for (const owner of owning(stored, fitToSchema(fieldsV1, version.schema)))
      stakes.push({ owner, changes: version.changes });
  }
  return { changes, stakes };
}

/** The owners, less the fields that the write changes or removes. */
export function dispossess(stakes: readonly Stake[]): Owner[] {
  return stakes.flatMap(({ owner, changes }) =>
    owning(owner, difference(difference(owner.fieldsV1, changes.written), changes.removed)),
  );
}

function hasKeylessItem(fields: FieldSet): boolean {
  for (const step in fields) if (step === "k:{}" || hasKeylessItem(fields[step])) return true;
  return false;
}

export async function ownersAfterUpdate(
  live: KubeObject,
  next: KubeObject,
  owners: readonly Owner[],
  writer: Writer,
): Promise<readonly Owner[]> {
  const { changes, stakes } = await assess(live, next, owners, writer);
  // As in Kubernetes, an object with an item that no path can name has no owners at all.
  if (hasKeylessItem(changes.written)) return [];
  const remaining = dispossess(stakes);
  const entry = entryOf(writer, "Update", changes.written);
  if (!entry.fieldsV1) return capUpdaters(remaining);
  const previous = remaining.find((owner) => identityOf(owner) === identityOf(entry));
  const others = remaining.filter((owner) => owner !== previous);
  return capUpdaters([...others, ...owning(entry, union([entry.fieldsV1, previous?.fieldsV1]))]);
}

/** A client may rewrite the entries, or clear them with `[]` or `[{}]`, though not through a subresource. */
function ownersToStartFrom(live: KubeObject, next: KubeObject, writer: Writer): readonly Owner[] {
  const stored = live.metadata.managedFields;
  const sent = next.metadata.managedFields;
  if (writer.subresource || !sent || deepEqual(sent, stored)) return storedOwners(stored);
  if (!sent.length || deepEqual(sent, [{}])) return [];
  const parsed = parseOwners(sent);
  return parsed.length ? parsed : storedOwners(stored);
}

/** `next` with the `managedFields` of any write but an apply. On create, `live` is the kind's empty object. */
export async function trackUpdate(live: KubeObject, next: KubeObject, writer: Writer): Promise<KubeObject> {
  const owners = ownersToStartFrom(live, next, writer);
  // An existing object without entries stays so until its first apply.
  const isTracked = owners.length > 0 || !live.metadata.uid;
  const managedFields = isTracked ? asManagedFields(await ownersAfterUpdate(live, next, owners, writer)) : undefined;
  return withMetadata(next, { managedFields });
}
