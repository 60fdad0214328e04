// What the server writes about an export in its provider: its status and its endpoint slices.

import { apiExports, exportPath } from "../../apis/kcp/exports.ts";
import { hashOf } from "../../apis/kcp/hash.ts";
import { apiExportEndpointSlices } from "../../apis/kcp/slices.ts";
import type { APIExport, APIExportEndpointSlice, Condition } from "../../apis/kcp/types.ts";
import { truth, withCondition } from "../../machinery/conditions.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { canonical } from "../../machinery/shape.ts";
import { hasReason, ignoreNotFound } from "../../machinery/status.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import { getObject, listObjects } from "../storage/objects.ts";
import { Storage } from "../storage/storage.ts";
import { membersOf } from "./members.ts";
import { excessOf, type Obstacle, type Offer, offerIn, schemaNotFound } from "./offer.ts";
import { commitStaged, nameOf, type SharingParts } from "./parts.ts";

function withReady(conditions: Condition[] | undefined, obstacle: Obstacle | undefined, now: number): Condition[] {
  return withCondition(conditions, { type: "Ready", status: truth(!obstacle), ...obstacle }, now);
}

async function rewrite<T extends KubeObject>(
  parts: SharingParts,
  call: Call,
  { resource, name }: { resource: Resource<T>; name: string },
  change: (object: T) => Promise<T> | T,
): Promise<T | undefined> {
  const storage = await Storage.open(call, resource);
  for (;;) {
    const current = await storage.read("", name);
    const next = current && resource.type.conform(await change(current.object));
    if (!next || deepEqual(next, current.object)) return next;
    if (await commitStaged(parts, call, call.cluster.store(MAIN), [await storage.stage(current, next)])) return next;
  }
}

async function countConsumers({ cluster }: Call, offer: Offer): Promise<APIExport["status"]> {
  const consumers = { total: 0, upToDate: 0 };
  const bySchema = new Map(offer.schemas.map((name) => [name, 0]));
  for await (const { progress } of membersOf(cluster, offer.name)) {
    consumers.total++;
    if (progress.isMigrated && deepEqual(progress.schemas.toSorted(), offer.schemas.toSorted())) consumers.upToDate++;
    for (const name of progress.schemas) bySchema.set(name, (bySchema.get(name) ?? 0) + 1);
  }
  return { consumers, schemas: [...bySchema].map(([name, count]) => ({ name, consumers: count })) };
}

/** The counts are taken after the export is read, so those of a slower run never replace those of a later one. */
export function writeExportStatus(parts: SharingParts, call: Call, name: string): Promise<APIExport | undefined> {
  return rewrite(parts, call, { resource: apiExports, name }, async (object) => {
    const offer = offerIn((await call.cluster.latest()).configuration, name);
    if (!offer) return object;
    const missing = offer.schemas.find((schema) => !offer.found[schema]);
    const obstacle = missing ? schemaNotFound(missing) : excessOf(offer);
    // A restore may have brought the export to another tenant.
    const origin = parts.publicUrl ?? URL.parse(object.status?.virtualWorkspaces?.[0]?.url ?? "")?.origin;
    const status = {
      ...(await countConsumers(call, offer)),
      conditions: withReady(object.status?.conditions, obstacle, call.now()),
      identityHash: await hashOf(offer.uid),
      virtualWorkspaces: origin ? [{ url: origin + exportPath(nameOf(call.cluster), name) }] : undefined,
    };
    return { ...object, status };
  });
}

async function createSlice(
  { registry }: SharingParts,
  call: Call,
  { metadata: { name = "", uid = "" } }: APIExport,
): Promise<void> {
  const resource = apiExportEndpointSlices;
  const ownerReferences = [{ apiVersion: apiExports.apiVersion, kind: apiExports.kind, name, uid, controller: true }];
  const existing = await getObject(call, resource, "", name);
  const owner = existing?.metadata.ownerReferences?.find(({ kind }) => kind === apiExports.kind);
  if (existing && (!owner || owner.uid === uid)) return;
  const target = { resource, namespace: "", name, subresource: "" };
  // That of an earlier export of this name, which the garbage collector has yet to take.
  if (existing) await registry.delete(call, target, {}).catch(ignoreNotFound);
  const slice = canonical(resource, { metadata: { name, ownerReferences }, spec: { export: { name } } });
  await registry
    .create(call, target, slice, { isDryRun: false, manager: "edgeplane", shown: {} })
    .catch((error: unknown) => {
      if (!hasReason(error, "AlreadyExists")) throw error;
    });
}

export async function writeSlices(
  parts: SharingParts,
  outer: Call,
  name: string,
  exported: APIExport | undefined,
): Promise<void> {
  const call = internalCall(await outer.cluster.latest(), outer);
  if (exported && !exported.metadata.deletionTimestamp) await createSlice(parts, call, exported);
  const obstacle = exported ? undefined : { reason: "APIExportNotFound", message: `there is no APIExport ${name}` };
  const withStatus = (slice: APIExportEndpointSlice): APIExportEndpointSlice => ({
    ...slice,
    status: {
      conditions: withReady(slice.status?.conditions, obstacle, call.now()),
      endpoints: exported?.status?.virtualWorkspaces,
    },
  });
  for (const { metadata, spec } of await listObjects(call, apiExportEndpointSlices))
    if (spec.export.name === name)
      await rewrite(parts, call, { resource: apiExportEndpointSlices, name: metadata.name ?? "" }, withStatus);
}
