import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Tenant } from "../../apis/tenancy/schema.ts";
import type { Call } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessGone } from "../storage/errors.ts";

/** The server's own work in a tenant. Nobody hears its warnings, and it makes no audit event. */
export function internalCall(cluster: Cluster, { user, now }: Pick<Call, "user" | "now">): Call {
  return { cluster, user, now, isInternal: true, warn() {}, annotate() {} };
}

/** Lets a request to `root` look into a tenant as it is now. Gives nothing if the tenant has no store. */
export function visitTenant<T>(
  clusters: Clusters,
  tenant: Tenant,
  visit: (cluster: Cluster) => Promise<T>,
): Promise<T | undefined> {
  // The configuration check would take `TenantGone` to be about `root`.
  return clusters.openLatest(addressOfTenant(tenant)).then(visit).catch(unlessGone);
}
