import { LRUCache } from "lru-cache";
import { expiryOf, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import type { Int64 } from "../../machinery/json.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Call } from "../contracts/call.ts";
import { callStore } from "../platform/stubs.ts";
import { deleteObject } from "../registry/delete.ts";
import { getObject } from "../storage/objects.ts";
import { addressOf, rememberTenant } from "./directory.ts";
import { recordOf, writeTenantRecord } from "./record.ts";

/** A job's key. It holds the address, since the Tenant may be gone and its name taken when the job runs. */
type Subject = { readonly name: string; readonly address: TenantAddress };

/** By tenant id, the generation that has reached it. It keeps a job's second run from waking an idle store. */
const provided = new LRUCache<string, Int64>({ max: 10_000 });

function triggers({ resource, previous, next }: Change): Trigger[] {
  if (resource !== tenants) return [];
  const isRestored = previous && next && addressOf(previous as Tenant).id !== addressOf(next as Tenant).id;
  if (!isRestored && previous?.metadata.generation === next?.metadata.generation) return [];
  const tenant = (next ?? previous) as Tenant;
  const key = JSON.stringify({ name: tenant.metadata.name ?? "", address: addressOf(tenant) } satisfies Subject);
  const dueAt = expiryOf(tenant.spec);
  return next && Number.isFinite(dueAt) ? [{ key }, { key, dueAt }] : [{ key }];
}

async function living(call: Call, { name, address }: Subject): Promise<Tenant | undefined> {
  const tenant = await getObject(call, tenants, "", name);
  return tenant && addressOf(tenant).id === address.id ? tenant : undefined;
}

/** Returns whether the Tenant still stands. */
async function provide(call: Call, subject: Subject, tenant: Tenant): Promise<boolean> {
  const { generation = 0 } = tenant.metadata;
  if (provided.get(subject.address.id) === generation) return true;
  const outcome = await writeTenantRecord(call.runtime.env, subject.address, recordOf(tenant));
  // A deletion may have overtaken this job and erased the store before it was provisioned.
  if (outcome === "gone" || (outcome === "founded" && !(await living(call, subject)))) return false;
  provided.set(subject.address.id, generation);
  rememberTenant(tenant);
  return true;
}

async function expire(call: Call, { metadata: { name = "", uid, resourceVersion } }: Tenant): Promise<undefined> {
  const target = { resource: tenants, namespace: "", name, subresource: "" };
  // If the expiry was put off meanwhile, this is a conflict, and the job runs again.
  await deleteObject(call, target, { preconditions: { uid, resourceVersion } }).catch(ignoreNotFound);
  return undefined;
}

/** Makes a tenant's stores agree with its Tenant: provisions them, updates them, and erases them once it is gone. */
export const tenantProvisioning: Controller<{ call: Call }> = {
  name: "tenant",
  runsBeforeAnswer: true,
  triggers,
  async reconcile(key, { call }) {
    const subject: Subject = JSON.parse(key);
    const tenant = await living(call, subject);
    if (!tenant || !(await provide(call, subject, tenant))) {
      await callStore(call.runtime.env, subject.address, MAIN, (stub) => stub.erase());
      return undefined;
    }
    const expiry = expiryOf(tenant.spec);
    if (expiry <= Date.now()) return expire(call, tenant);
    return Number.isFinite(expiry) ? expiry : undefined;
  },
};
