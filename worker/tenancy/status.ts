import { expiryOf, tenants } from "../../apis/tenancy/index.ts";
import { forbidden } from "../../machinery/status.ts";
import type { Exchange } from "../endpoints/request/call.ts";
import { TenantGone } from "../storage/cluster.ts";
import { unknownTenant } from "./directory.ts";

/** The directory remembers where a hostname led, and only the tenant's own record says whether it still does. */
export async function assertRouted({ info, cluster }: Exchange): Promise<void> {
  if (cluster.tenant.spec.hostname === info.url.hostname) return;
  await cluster.confirm();
  throw new TenantGone();
}

/** A tenant that is suspended, or has expired and is about to be deleted, serves nobody. */
export function assertInService({ info, cluster }: Exchange): void {
  const { metadata, spec } = cluster.tenant;
  if (expiryOf(spec) <= Date.now()) throw unknownTenant(info);
  if (spec.suspended) throw forbidden(tenants, metadata.name ?? "", "the tenant is suspended");
}
