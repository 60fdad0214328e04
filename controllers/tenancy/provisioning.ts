import { expiryOf, isPending, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant, creationJobOf, PROVISIONING_JOB } from "../../apis/tenancy/record.ts";
import { AWAITS_RESTORE, INDEFINITELY } from "../../apis/tenancy/schema.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { Tenancy } from "./context.ts";
import { recordLosses } from "./inspection.ts";

/** A job's key. It holds the address, since the Tenant may be gone and its name taken when the job runs. */
type Subject = {
  readonly name: string;
  readonly address: TenantAddress;
  readonly isNew?: true;
  readonly ownStores?: readonly string[];
};

/** How long a tenant that was created for a restore waits for one to begin. */
const PENDING_MS = 3_600_000;

/** When the server deletes the tenant of its own accord. */
function endOf(tenant: Tenant): number {
  const { metadata, spec, status } = tenant;
  if (!isPending(tenant) || metadata.annotations?.[AWAITS_RESTORE] === INDEFINITELY) return expiryOf(spec);
  const deadlines = [
    Date.parse(metadata.creationTimestamp ?? "") + PENDING_MS,
    Date.parse(status?.restore?.deadline ?? ""),
  ];
  return Math.min(expiryOf(spec), Math.max(...deadlines.filter(Number.isFinite)));
}

function triggers({ resource, previous, next }: Change): Trigger[] {
  if (resource !== tenants) return [];
  const tenant = (next ?? previous) as Tenant;
  const subject: Subject = { name: tenant.metadata.name ?? "", address: addressOfTenant(tenant) };
  if (!next) return [{ key: JSON.stringify({ ...subject, ownStores: tenant.spec.ownStores } satisfies Subject) }];
  const key = JSON.stringify(subject);
  const dueAt = endOf(tenant);
  const atItsEnd = Number.isFinite(dueAt) ? [{ key, dueAt }] : [];
  if (!previous) return isPending(tenant) ? atItsEnd : [{ key: creationJobOf(tenant).key }, ...atItsEnd];
  const isRestored = addressOfTenant(previous as Tenant).id !== subject.address.id;
  const isMarked = next.metadata.deletionTimestamp !== previous.metadata.deletionTimestamp;
  const hasChanged = previous.metadata.generation !== next.metadata.generation && !isMarked;
  return isRestored || hasChanged ? [{ key }, ...atItsEnd] : [];
}

async function living(tenancy: Tenancy, { name, address }: Subject): Promise<Tenant | undefined> {
  const tenant = await tenancy.get(name);
  return tenant && addressOfTenant(tenant).id === address.id ? tenant : undefined;
}

async function provision(tenancy: Tenancy, tenant: Tenant): Promise<void> {
  const staying = await tenancy.provision(tenant);
  if (!staying) return void (await recordLosses(tenancy, tenant));
  const message = staying.length ? `${staying.join(", ")} got objects first, and did not change stores` : undefined;
  if (!tenant.metadata.deletionTimestamp) await tenancy.setStatus(tenant, { message });
}

/** Makes a tenant's stores agree with its Tenant: creates them once, updates them, and erases them when it is gone. */
export const tenantProvisioning: Controller<{ tenancy: Tenancy; now: Clock }> = {
  name: PROVISIONING_JOB,
  runsBeforeAnswer: true,
  triggers,
  async reconcile(key, { tenancy, now }) {
    const subject: Subject = JSON.parse(key);
    const read = await living(tenancy, subject);
    if (read && !isPending(read)) await provision(tenancy, read);
    // A deletion may have overtaken this job, and erased the store before it was created.
    const tenant = read && (await living(tenancy, subject));
    if (!tenant) return void (await tenancy.erase(subject.address, subject.ownStores));
    if (subject.isNew || tenant.metadata.deletionTimestamp) return undefined;
    const end = endOf(tenant);
    if (end > now()) return Number.isFinite(end) ? end : undefined;
    // If the expiry was put off meanwhile, this is a conflict, and the job runs again.
    await tenancy.delete(tenant);
    return undefined;
  },
};
