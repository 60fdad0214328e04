import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { INSPECTION_JOB } from "../../apis/tenancy/record.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Controller } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { Tenancy } from "./context.ts";

/** A file may be put back. */
const LOOK_AGAIN_MS = 300_000;

/** Says in the log and in the Tenant's status which stores are lost. Returns whether any is. */
export async function recordLosses(tenancy: Tenancy, tenant: Tenant): Promise<boolean> {
  const found = await tenancy.findLosses(tenant);
  const lost = found.length ? found : undefined;
  if (lost && !deepEqual(lost, tenant.status?.lost))
    console.error(JSON.stringify({ message: "a tenant has lost a store", tenant: tenant.metadata.name, lost }));
  // Its spec may have changed while its `main` was away.
  if (tenant.status?.lost) await tenancy.provision(tenant);
  await tenancy.setStatus(tenant, { lost });
  return lost !== undefined;
}

/** Runs when a request has met a lost store, and then for as long as one is lost. */
export const tenantInspection: Controller<{ tenancy: Tenancy; now: Clock }> = {
  name: INSPECTION_JOB,
  triggers({ resource, previous, next, now }) {
    const isNewlyLost = resource === tenants && (next as Tenant)?.status?.lost && !(previous as Tenant)?.status?.lost;
    return isNewlyLost ? [{ key: next?.metadata.name ?? "", dueAt: now + LOOK_AGAIN_MS }] : [];
  },
  async reconcile(name, { tenancy, now }) {
    const tenant = await tenancy.get(name);
    return tenant && (await recordLosses(tenancy, tenant)) ? now() + LOOK_AGAIN_MS : undefined;
  },
};
