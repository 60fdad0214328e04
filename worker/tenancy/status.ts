import { expiryOf, tenants } from "../../apis/tenancy/index.ts";
import { forbidden } from "../../machinery/status.ts";
import type { Call } from "../contracts/call.ts";
import { TenantGone } from "../storage/errors.ts";
import type { TenantRoute } from "./directory.ts";
import { unknownTenant } from "./directory.ts";

/** The directory remembers where a hostname led, and only the tenant's own record says whether it still does. */
export async function assertRouted({ cluster }: Call, route: TenantRoute): Promise<void> {
  if (cluster.tenant.spec.hostname === route.url.hostname) return;
  await cluster.confirm();
  throw new TenantGone();
}

/** A tenant that is suspended, or has expired and waits for no finalizer, serves nobody. */
export function assertInService({ cluster, now }: Call, route: TenantRoute): void {
  const { metadata, spec, holds } = cluster.tenant;
  if (expiryOf(spec) <= now() && !holds?.isTerminating) throw unknownTenant(route);
  if (spec.suspended) throw forbidden(tenants, metadata.name ?? "", "the tenant is suspended");
}
