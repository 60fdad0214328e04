import type { Configuration } from "../../machinery/configuration.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { records } from "../../machinery/store/records.ts";
import type { Tenant } from "./schema.ts";

/** A tenant's own copy of its Tenant, which keeps `root` off the path of its requests. */
export type TenantRecord = Pick<Tenant, "metadata" | "spec">;

const TENANT = records("tenant");
export const TENANT_RECORD_KEY = keyOf(TENANT, "", "self");

export function recordOf({ metadata: { name, uid, creationTimestamp, generation }, spec }: Tenant): TenantRecord {
  return { metadata: { name, uid, creationTimestamp, generation }, spec };
}

export function tenantRecordOf(configuration: Configuration): TenantRecord {
  return configuration.table(TENANT).get(TENANT_RECORD_KEY) as TenantRecord;
}

/** Where the stores that serve the tenant are. */
export function addressOfTenant({ metadata, status, spec: { jurisdiction, locationHint } }: Tenant): TenantAddress {
  return { id: status?.stores ?? metadata.uid ?? "", jurisdiction, locationHint };
}

/** Where the stores that a restore is filling are. */
export function stagedAddressOf(tenant: Tenant | undefined): TenantAddress | undefined {
  const id = tenant?.status?.restore?.stores;
  return tenant && id ? { ...addressOfTenant(tenant), id } : undefined;
}
