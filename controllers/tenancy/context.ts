import type { Tenant } from "../../apis/tenancy/schema.ts";
import type { Json } from "../../machinery/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { Job } from "../../machinery/store/rpc.ts";

/** What the controllers of `root` do with other tenants' stores. */
export interface Tenancy {
  get(name: string): Promise<Tenant | undefined>;
  /** Fails with a conflict if the Tenant has changed since it was read. */
  delete(tenant: Tenant): Promise<void>;
  /** Creates the tenant's stores, or brings their copy of the Tenant up to date. */
  provision(tenant: Tenant): Promise<"provisioned" | "current" | "gone">;
  erase(address: TenantAddress): Promise<void>;
  abandonRestore(name: string, id: string): Promise<void>;
  /** Puts the stores that a restore has filled into service, in place of the former ones. */
  handOver(tenant: Tenant, former: TenantAddress): Promise<void>;
  /**
   * Writes a record in the tenant's own store, and then runs a job there, unless the record exists. The job is retried
   * by that store. Returns false if the tenant has no store yet.
   */
  start(tenant: Tenant, record: { key: Key; value: Json }, job: Job): Promise<boolean>;
}
