// `POST /server/restore`: objects of `root`, from a backup. Its stores cannot be replaced, so they are written in place.

import { type Tenant, tenants } from "../../../apis/tenancy/index.ts";
import { AWAITS_RESTORE, INDEFINITELY } from "../../../apis/tenancy/schema.ts";
import { type KubeObject, qualified, splitApiVersion, withMetadata } from "../../../machinery/object.ts";
import { type Item, ItemSchema, MAX_BATCH_OBJECTS } from "../../../machinery/snapshot/format.ts";
import type { Filled } from "../../../machinery/snapshot/protocol.ts";
import { badRequest, conflict, tooLarge } from "../../../machinery/status.ts";
import type { Call } from "../../contracts/call.ts";
import { Storage } from "../../storage/storage.ts";
import type { ApiCall } from "../request/call.ts";
import { bodyText } from "../request/decode.ts";
import { assertDistinct } from "./fill.ts";
import { parseAs } from "./input.ts";
import { objectOf, type Placed, placeOver, refusalOf } from "./items.ts";
import type { RestoreParts } from "./stores.ts";

/** It keeps its UID and its creator, and serves nobody until its own snapshot has arrived. */
function pending(call: Call, tenant: Tenant): KubeObject {
  const { username = "", uid } = tenant.status?.creator ?? {};
  const annotations = { ...tenant.metadata.annotations, [AWAITS_RESTORE]: INDEFINITELY };
  const context = { now: call.now(), user: { username, uid, groups: [] } };
  return tenants.type.conform(tenants.prepareCreate?.(withMetadata(tenant, { annotations }), context) ?? tenant);
}

/** An object that is there keeps its UID. A Tenant that is there may have data, and is left alone. */
async function placeAll({ jobsFor }: RestoreParts, storage: Storage, items: readonly Item[]): Promise<Placed[]> {
  const { call, resource, store } = storage;
  const objects = items.map((item) => objectOf(resource, item));
  const { entries } = await store.read(
    objects.map(({ metadata: { namespace = "", name = "" } }) => storage.key(namespace, name)),
  );
  const placed: Placed[] = [];
  for (const [i, object] of objects.entries()) {
    const current = await storage.current(entries[i]);
    if (resource === tenants && current) continue;
    const uid = (current?.object ?? object).metadata.uid;
    const next = resource === tenants ? pending(call, object as Tenant) : withMetadata(object, { uid });
    placed.push(await placeOver(jobsFor, storage, items[i]?.apiVersion ?? "", current, next));
  }
  return placed;
}

/** The server's own controllers may write one of the objects meanwhile. */
const MAX_ATTEMPTS = 10;

async function write(parts: RestoreParts, storage: Storage, items: readonly Item[]): Promise<void> {
  const { call, resource, store } = storage;
  for (let attempt = 1; ; attempt++) {
    const placed = await placeAll(parts, storage, items).catch((error) => Promise.reject(refusalOf(resource, error)));
    const [writes, jobs] = [placed.map((one) => one.write), placed.flatMap((one) => one.jobs)];
    if (writes.length === 0) return;
    assertDistinct(writes);
    const result = await store.commit({ id: crypto.randomUUID(), user: call.user.username, writes, jobs });
    if (result.outcome === "committed") return;
    if (result.outcome !== "conflict" || attempt === MAX_ATTEMPTS)
      throw conflict(
        resource,
        "",
        result.outcome === "claimed" ? `${result.term} is taken` : `the store is ${result.outcome}`,
      );
  }
}

/** Neighbours of one resource share a commit. The order stays, since it has owners before their dependents. */
function runsOf(items: readonly Item[]): [Item, ...Item[]][] {
  const runs: [Item, ...Item[]][] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last?.[0].apiVersion === item.apiVersion && last[0].resource === item.resource) last.push(item);
    else runs.push([item]);
  }
  return runs;
}

export async function restoreRoot(parts: RestoreParts, call: ApiCall): Promise<Response> {
  const lines = (await bodyText(call)).trimEnd().split("\n", MAX_BATCH_OBJECTS + 1);
  if (lines.length > MAX_BATCH_OBJECTS) throw tooLarge(`a batch may have at most ${MAX_BATCH_OBJECTS} objects`);
  const skipped: Record<string, number> = {};
  for (const items of runsOf(lines.map((line) => parseAs(ItemSchema, line, "a line of the snapshot")))) {
    const [{ apiVersion, resource: plural }] = items;
    const { group, version } = splitApiVersion(apiVersion);
    const resource = await parts.catalog.findStored(call, { group, version, plural });
    const reason = `${qualified(plural, group)}: the resource is unknown`;
    if (resource?.verbs.includes("watch")) await write(parts, await Storage.open(call, resource), items);
    else if (call.info.url.searchParams.get("skipUnknown") === "true")
      skipped[reason] = (skipped[reason] ?? 0) + items.length;
    else throw badRequest(`the snapshot has ${reason}`);
  }
  return Response.json({ skipped } satisfies Filled);
}
