import { tenants } from "../../apis/tenancy/index.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import { ANONYMOUS } from "../auth/tokens/credential.ts";
import type { ApiCall } from "../endpoints/request/call.ts";
import { beginAttempt } from "../endpoints/request/call.ts";
import type { Directory } from "../tenancy/directory.ts";
import { assertInService, assertRouted } from "../tenancy/status.ts";
import type { EntranceFilter, Filter } from "./filter.ts";

/** Resolves `/clusters/NAME` or the hostname, once. Nothing below knows of other tenants. */
export function tenant(
  directory: Directory,
  { now, isStillAllowed }: Pick<ApiCall, "now" | "isStillAllowed">,
): EntranceFilter {
  return async (c, next) => {
    const cluster = await directory.open(c.env.info, c.env.request);
    c.set("call", beginAttempt(c.env, { cluster, credential: ANONYMOUS, isInternal: false, now, isStillAllowed }));
    await next();
    if (!(c.error instanceof StoreLost)) return;
    const isAboutTenant = cluster.address.id === ROOT_TENANT && c.env.info.plural === tenants.plural;
    await directory.inspect((isAboutTenant && c.env.info.name) || (cluster.tenant.metadata.name ?? ""), c.error);
  };
}

/** It goes by the tenant's configuration, so it is replayed with the filters that follow. */
export const tenantStatus: Filter = async ({ env: { call } }, next) => {
  if (!call.info.tenant) await assertRouted(call, call.info);
  assertInService(call, call.info);
  await next();
};
