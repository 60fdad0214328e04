import type { LostStore, Tenant, TenantStatus } from "../../apis/tenancy/schema.ts";
import type { Json } from "../../machinery/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { Job } from "../../machinery/store/rpc.ts";

/** What the controllers of `root` do with other tenants' stores. */
export interface Tenancy {
  get(name: string): Promise<Tenant | undefined>;
  /** Fails with a conflict if the Tenant has changed since it was read. */
  delete(tenant: Tenant): Promise<void>;
  /** Removes a Tenant that is being deleted, unless it has changed since it was read. */
  remove(tenant: Tenant): Promise<void>;
  /** Writes only if that changes something, and if the Tenant still has the stores that it had. */
  setStatus(tenant: Tenant, changes: Partial<TenantStatus>): Promise<void>;
  /**
   * Creates a new tenant's stores, or brings their copy of the Tenant up to date. Returns the groups that could not change
   * stores, or nothing if the tenant's `main` is not there.
   */
  provision(tenant: Tenant): Promise<readonly string[] | undefined>;
  /** Reads all of the tenant's stores. */
  findLosses(tenant: Tenant): Promise<LostStore[]>;
  /** Closes the tenant to new objects, and deletes some of those that have finalizers. Counts these by finalizer. */
  drain(tenant: Tenant): Promise<{ finalizers: ReadonlyMap<string, number>; hasMore: boolean }>;
  /** `main` knows its side stores, unless it is lost. Then those of `ownStores` and the usual ones are erased. */
  erase(address: TenantAddress, ownStores?: readonly string[]): Promise<void>;
  /** Lets stores take writes again, as far as this restore is concerned. */
  releaseWrites(address: TenantAddress, restore: string): Promise<void>;
  abandonRestore(name: string, id: string): Promise<void>;
  /** Puts the stores that a restore has filled into service, in place of the former ones. */
  handOver(tenant: Tenant, former: TenantAddress): Promise<void>;
  /**
   * Writes a record in the tenant's own store, and then runs a job there, unless the record exists. The job is retried
   * by that store. Returns false if the tenant has no store yet.
   */
  start(tenant: Tenant, record: { key: Key; value: Json }, job: Job): Promise<boolean>;
}
