import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { parseJson } from "../../machinery/json.ts";
import { keyOf, resourcePrefix } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Page } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";

/** `total` counts those of all pages. */
export type TenantPage = { readonly tenants: Tenant[]; readonly isLast: boolean; readonly total: number };

/** The Tenants whose names follow `after`, as they are now. */
export async function pageOfTenants(root: Cluster, after: string, limit: number): Promise<TenantPage> {
  const request = { after: keyOf(tenants, "", after), limit, counts: after === "" };
  // A page of the present is never compacted.
  const { entries, next, total } = (await root.store(MAIN).list({ prefix: resourcePrefix(tenants) }, request)) as Page;
  return { tenants: entries.map(({ body }) => parseJson<Tenant>(body)), isLast: !next, total: total ?? entries.length };
}
