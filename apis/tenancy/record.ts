import type { Configuration } from "../../machinery/configuration.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { records } from "../../machinery/store/records.ts";
import type { Tenant } from "./schema.ts";

/** What keeps a tenant from taking some writes. */
export type Holds = {
  /** The ids of the restores under way. */
  restores?: string[];
  /** The groups that are changing stores. */
  moving?: string[];
  isTerminating?: boolean;
};

/** A tenant's own copy of its Tenant, which keeps `root` off the path of its requests. */
export type TenantRecord = Pick<Tenant, "metadata" | "spec"> & { holds?: Holds };

export const PROVISIONING_JOB = "tenant";
export const INSPECTION_JOB = "tenant-inspection";

export const TENANT = records("tenant");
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

/** It commits with a new Tenant, and is dropped once the stores exist. Only while it is queued may they be created. */
export function creationJobOf(tenant: Tenant): { kind: string; key: string } {
  const subject = { name: tenant.metadata.name ?? "", address: addressOfTenant(tenant), isNew: true };
  return { kind: PROVISIONING_JOB, key: JSON.stringify(subject) };
}

/** Where the stores that a restore is filling are. */
export function stagedAddressOf(tenant: Tenant | undefined): TenantAddress | undefined {
  const id = tenant?.status?.restore?.stores;
  return tenant && id ? { ...addressOfTenant(tenant), id } : undefined;
}
