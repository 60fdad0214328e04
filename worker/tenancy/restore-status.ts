// The Tenant says which stores serve and which are being filled, so every step of a restore is one conditional write.

import { type Tenant, type TenantStatus, tenants, withStatus } from "../../apis/tenancy/index.ts";
import { stagedAddressOf } from "../../apis/tenancy/record.ts";
import type { Call } from "../contracts/call.ts";
import type { Registry } from "../registry/index.ts";

/** `change` may run more than once. If it gives nothing, nothing is written. */
export async function changeStatus(
  registry: Registry,
  call: Call,
  name: string,
  change: (tenant: Tenant) => Partial<TenantStatus> | undefined,
): Promise<Tenant> {
  let result: Tenant | undefined;
  await registry.rewrite(call, { resource: tenants, namespace: "", name }, async (current, storage) => {
    const changes = change(current.object);
    result = tenants.type.conform(withStatus(current.object, { ...current.object.status, ...changes }));
    return changes ? [await storage.stage(current, result)] : [];
  });
  return result as Tenant;
}

export async function abandonRestore(registry: Registry, call: Call, name: string, id: string): Promise<void> {
  await changeStatus(registry, call, name, (tenant) =>
    stagedAddressOf(tenant)?.id === id ? { restore: undefined } : undefined,
  );
}
