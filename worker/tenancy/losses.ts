// A tenant's `main` that has no data is lost only if the Tenant says that it should have some.

import { isPending, type LostStore, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant, creationJobOf } from "../../apis/tenancy/record.ts";
import { parseJson } from "../../machinery/json.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { CallStore } from "../../machinery/store/stub.ts";
import { TenantPending } from "../storage/errors.ts";

export const ROOT: TenantAddress = { id: ROOT_TENANT };

export async function readTenant(callStore: CallStore, key: Key): Promise<Tenant | undefined> {
  const result = await callStore(ROOT, MAIN, (stub) => stub.read([key], "confirmed"));
  const entry = result.outcome === "read" ? result.entries[0] : undefined;
  return entry && parseJson<Tenant>(entry.body);
}

/** Only then may its stores be provisioned. */
export function isBeingCreated(callStore: CallStore, tenant: Tenant): Promise<boolean> {
  return callStore(ROOT, MAIN, (root) => root.hasJob(creationJobOf(tenant)));
}

async function lossOf(callStore: CallStore, tenant: Tenant, store: string, isThorough: boolean): Promise<StoreLost[]> {
  try {
    await callStore(addressOfTenant(tenant), store, (stub) => stub.verify(isThorough));
    return [];
  } catch (error) {
    if (!(error instanceof StoreLost)) throw error;
    // A deletion or a restore may have erased it since the Tenant was read.
    const current = await readTenant(callStore, keyOf(tenants, "", tenant.metadata.name ?? ""));
    return current && addressOfTenant(current).id === addressOfTenant(tenant).id ? [error] : [];
  }
}

/** For a tenant that could not be opened. Throws the reason, unless it is just being created, replaced or erased. */
export async function explainAbsence(callStore: CallStore, tenant: Tenant): Promise<void> {
  if (isPending(tenant)) throw new TenantPending();
  const [loss] = (await isBeingCreated(callStore, tenant)) ? [] : await lossOf(callStore, tenant, MAIN, false);
  if (loss) throw loss;
}

/** Reads all of a tenant's stores. */
export async function findLosses(callStore: CallStore, tenant: Tenant): Promise<LostStore[]> {
  if (isPending(tenant) || (await isBeingCreated(callStore, tenant))) return [];
  const losses = await lossOf(callStore, tenant, MAIN, true);
  const sides = losses.length ? [] : await callStore(addressOfTenant(tenant), MAIN, (main) => main.sideStores());
  for (const store of sides) losses.push(...(await lossOf(callStore, tenant, store, true)));
  // The reference to the runtime's log is another each time.
  return losses.map(({ store, damage }) => ({ store, message: damage.replace(/ \(.*/, "") }));
}
