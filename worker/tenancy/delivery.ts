// Brings a tenant's record up to date with its Tenant. A group that changes stores takes no object meanwhile.

import type { TenantRecord } from "../../apis/tenancy/record.ts";
import { unavailable } from "../../machinery/status.ts";
import { placement, type TenantAddress } from "../../machinery/store/placement.ts";
import { arrivalKey } from "../../machinery/store/records.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Clusters } from "../storage/cluster.ts";
import { readRecord, type StoredRecord, writeRecord } from "./record.ts";

/** More revisions than the former store takes until a move is complete, and fewer than a log retains. */
const REVISION_MARGIN = 10_000;

export async function holdsObjects(cluster: Cluster, group: string): Promise<boolean> {
  const [isOccupied] = await cluster.storeOf({ group, plural: "" }).occupied([`${group}/`]);
  return isOccupied === true;
}

function differing(some: readonly string[] = [], others: readonly string[] = []): string[] {
  return [...new Set(some).symmetricDifference(new Set(others))];
}

/** The new store goes on above the former, and answers any resourceVersion of that with 410. */
async function announceArrival(cluster: Cluster, group: string, ownStores: readonly string[]): Promise<void> {
  const resource = { group, plural: "" };
  const floor = (await cluster.storeOf(resource).read([])).head + REVISION_MARGIN;
  const store = cluster.store(placement(resource, ownStores));
  const key = arrivalKey(group);
  const expected = (await store.read([key])).entries[0]?.revision ?? 0;
  const writes = [{ key, expected, value: { form: "record", body: "{}", bytes: 2 } }];
  const { outcome } = await store.commit({ id: crypto.randomUUID(), writes, floor });
  if (outcome !== "committed") throw unavailable(`the group ${group} is being moved by another request`);
}

/** Returns the groups that got an object before they were held, and so stay where they are. */
async function move(cluster: Cluster, groups: readonly string[], ownStores: readonly string[]): Promise<string[]> {
  const staying: string[] = [];
  for (const group of groups) {
    if (await holdsObjects(cluster, group)) staying.push(group);
    else await announceArrival(cluster, group, ownStores);
  }
  return staying;
}

/** A later generation is never replaced. Returns the groups that are not in the store which the spec gives them. */
export async function deliver(clusters: Clusters, address: TenantAddress, wanted: TenantRecord): Promise<string[]> {
  const write = (stored: StoredRecord, record: TenantRecord): Promise<StoredRecord | undefined> =>
    writeRecord(clusters.callStore, address, stored, record);
  for (;;) {
    const stored = await readRecord(clusters.callStore, address);
    const { metadata, spec, holds } = stored.record;
    const moving = differing(spec.ownStores, wanted.spec.ownStores);
    if ((metadata.generation ?? 0) >= (wanted.metadata.generation ?? 0))
      return metadata.generation === wanted.metadata.generation ? moving : [];

    const held = moving.length ? await write(stored, { ...stored.record, holds: { ...holds, moving } }) : stored;
    if (!held) continue;
    const staying = moving.length
      ? await move(await clusters.openLatest(address), moving, wanted.spec.ownStores ?? [])
      : [];
    const ownStores = staying.length ? differing(wanted.spec.ownStores, staying) : wanted.spec.ownStores;
    const record = { ...wanted, spec: { ...wanted.spec, ownStores }, holds: holds && { ...holds, moving: undefined } };
    if (await write(held, record)) return staying;
  }
}
