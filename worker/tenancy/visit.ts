import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Tenant } from "../../apis/tenancy/schema.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Clusters } from "../storage/cluster.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { unlessGone } from "../storage/errors.ts";
import { explainAbsence } from "./losses.ts";

/** The same as `visitTenant`, but a tenant that has lost its store, or waits for a restore, is a 503 that says so. */
export async function visitInService<T>(
  clusters: Clusters,
  tenant: Tenant,
  visit: (cluster: Cluster) => Promise<T>,
): Promise<T | undefined> {
  const result = await visitTenant(clusters, tenant, visit);
  if (result === undefined) await explainAbsence(clusters.callStore, tenant);
  return result;
}

/** Lets a request to `root` look into a tenant as it is now. Gives nothing if the tenant has no store. */
export function visitTenant<T>(
  clusters: Clusters,
  tenant: Tenant,
  visit: (cluster: Cluster) => Promise<T>,
): Promise<T | undefined> {
  // The configuration check would take `TenantGone` to be about `root`.
  return holdingConfigurations(() => clusters.openLatest(addressOfTenant(tenant)).then(visit)).catch(unlessGone);
}
