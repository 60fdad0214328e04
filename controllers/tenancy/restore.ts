import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant, stagedAddressOf } from "../../apis/tenancy/record.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { Tenancy } from "./context.ts";

/** A job's key. */
type Subject = { readonly name: string; readonly staged: TenantAddress; readonly former: TenantAddress };

function jobKeyOf(tenant: Tenant | undefined): string | undefined {
  const staged = stagedAddressOf(tenant);
  if (!tenant || !staged) return undefined;
  return JSON.stringify({
    name: tenant.metadata.name ?? "",
    staged,
    former: addressOfTenant(tenant),
  } satisfies Subject);
}

function deadlineOf(tenant: Tenant | undefined): number {
  return Date.parse(tenant?.status?.restore?.deadline ?? "");
}

function triggers({ resource, previous, next }: Change): Trigger[] {
  if (resource !== tenants) return [];
  const [ended, begun] = [jobKeyOf(previous as Tenant | undefined), jobKeyOf(next as Tenant | undefined)];
  if (ended === begun) return [];
  return [...(ended ? [{ key: ended }] : []), ...(begun ? [{ key: begun, dueAt: deadlineOf(next as Tenant) }] : [])];
}

/** Sees a restore to its end, whatever becomes of its client: only the stores that the Tenant names remain. */
export const restoreHandover: Controller<{ tenancy: Tenancy; now: Clock }> = {
  name: "restore",
  runsBeforeAnswer: true,
  triggers,
  async reconcile(key, { tenancy, now }) {
    const subject: Subject = JSON.parse(key);
    const { name, staged, former } = subject;
    const tenant = await tenancy.get(name);
    if (stagedAddressOf(tenant)?.id === staged.id) {
      if (deadlineOf(tenant) > now()) return deadlineOf(tenant);
      await tenancy.abandonRestore(name, staged.id);
      return undefined;
    }

    const serving = tenant && addressOfTenant(tenant).id;
    if (tenant && serving === staged.id) await tenancy.handOver(tenant, former);
    for (const address of [staged, former]) {
      if (address.id === serving) await tenancy.releaseWrites(address, staged.id);
      else await tenancy.erase(address, tenant?.spec.ownStores);
    }
    return undefined;
  },
};
