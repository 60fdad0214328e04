// The Tenant says which stores serve and which are being filled, so every turn of a restore is one conditional write.
import { type Tenant, type TenantStatus, tenants } from "../../../apis/tenancy/index.ts";
import { notFound } from "../../../machinery/status.ts";
import type { TenantAddress } from "../../../machinery/store/placement.ts";
import type { Call } from "../../contracts/call.ts";
import { Committer, MAX_ATTEMPTS, tooContended } from "../../registry/commit.ts";
import { Storage } from "../../storage/storage.ts";
import { addressOf } from "../../tenancy/directory.ts";

type Stores = Pick<TenantStatus, "stores" | "restore">;

export function stagedAddressOf(tenant: Tenant | undefined): TenantAddress | undefined {
  const id = tenant?.status?.restore?.stores;
  return tenant && id ? { ...addressOf(tenant), id } : undefined;
}

/** `change` may run more than once. If it gives nothing, nothing is written. */
export async function changeStores(
  call: Call,
  name: string,
  change: (tenant: Tenant) => Stores | undefined,
): Promise<Tenant> {
  const storage = await Storage.open(call, tenants);
  return Committer.run(storage, async (committer) => {
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const current = await storage.read("", name);
      if (!current) throw notFound(tenants, name);
      const changes = change(current.object);
      if (!changes) return current.object;
      const next = tenants.type.conform({ ...current.object, status: { ...current.object.status, ...changes } });
      const { outcome } = await committer.commit([await storage.stage(current, next)], { takesTurns: true });
      if (outcome === "committed") return next;
    }
    throw tooContended(tenants, name);
  });
}

export async function abandon(call: Call, name: string, id: string): Promise<void> {
  await changeStores(call, name, (tenant) => (stagedAddressOf(tenant)?.id === id ? { restore: undefined } : undefined));
}
