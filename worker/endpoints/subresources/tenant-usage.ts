import { tenants } from "../../../apis/tenancy/index.ts";
import { notFound } from "../../../machinery/status.ts";
import type { Clusters } from "../../storage/cluster.ts";
import { getExisting } from "../../storage/objects.ts";
import { visitInService } from "../../tenancy/visit.ts";
import type { Handler } from "../request/call.ts";
import { serveUsage } from "../server/usage.ts";

export function tenantUsage(clusters: Clusters): Handler {
  return async (call, { name }) => {
    const usage = await visitInService(clusters, await getExisting(call, tenants, "", name), serveUsage);
    if (!usage) throw notFound(tenants, name);
    return usage;
  };
}
