import type { Tenant } from "../../../apis/tenancy/index.ts";
import { notFound } from "../../../machinery/status.ts";
import { Cluster, TenantGone } from "../../storage/cluster.ts";
import { getExisting } from "../../storage/objects.ts";
import { addressOf } from "../../tenancy/directory.ts";
import type { Handler } from "../handlers/verbs.ts";
import { serveUsage } from "../server/usage.ts";

export const tenantUsage: Handler = async (exchange, { resource, name }) => {
  const { runtime } = exchange;
  const tenant = await getExisting(exchange, resource, "", name);
  try {
    return await serveUsage(runtime, await Cluster.openCurrent(runtime.env, addressOf(tenant as Tenant)));
  } catch (error) {
    // The configuration check would take this to be about `root`.
    throw error instanceof TenantGone ? notFound(resource, name) : error;
  }
};
