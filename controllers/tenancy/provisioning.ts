import { expiryOf, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { Tenancy } from "./context.ts";

/** A job's key. It holds the address, since the Tenant may be gone and its name taken when the job runs. */
type Subject = { readonly name: string; readonly address: TenantAddress };

function triggers({ resource, previous, next }: Change): Trigger[] {
  if (resource !== tenants) return [];
  const isRestored = previous && next && addressOfTenant(previous as Tenant).id !== addressOfTenant(next as Tenant).id;
  if (!isRestored && previous?.metadata.generation === next?.metadata.generation) return [];
  const tenant = (next ?? previous) as Tenant;
  const key = JSON.stringify({ name: tenant.metadata.name ?? "", address: addressOfTenant(tenant) } satisfies Subject);
  const dueAt = expiryOf(tenant.spec);
  return next && Number.isFinite(dueAt) ? [{ key }, { key, dueAt }] : [{ key }];
}

async function living(tenancy: Tenancy, { name, address }: Subject): Promise<Tenant | undefined> {
  const tenant = await tenancy.get(name);
  return tenant && addressOfTenant(tenant).id === address.id ? tenant : undefined;
}

/** Makes a tenant's stores agree with its Tenant: creates them, updates them, and erases them once it is gone. */
export const tenantProvisioning: Controller<{ tenancy: Tenancy; now: Clock }> = {
  name: "tenant",
  runsBeforeAnswer: true,
  triggers,
  async reconcile(key, { tenancy, now }) {
    const subject: Subject = JSON.parse(key);
    const tenant = await living(tenancy, subject);
    const outcome = tenant && (await tenancy.provision(tenant));
    // A deletion may have overtaken this job, and erased the store before it was created.
    if (!tenant || outcome === "gone" || (outcome === "provisioned" && !(await living(tenancy, subject)))) {
      await tenancy.erase(subject.address);
      return undefined;
    }
    const expiry = expiryOf(tenant.spec);
    if (expiry > now()) return Number.isFinite(expiry) ? expiry : undefined;
    // If the expiry was put off meanwhile, this is a conflict, and the job runs again.
    await tenancy.delete(tenant);
    return undefined;
  },
};
