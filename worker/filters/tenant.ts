import { openTenant } from "../tenancy/directory.ts";
import { assertInService, assertRouted } from "../tenancy/status.ts";
import type { Filter } from "./filter.ts";

/** Resolves `/clusters/NAME` or the hostname, once. Nothing below knows of other tenants. */
export const tenant: Filter = async ({ env: exchange }, next) => {
  if (!exchange.isInternal) exchange.cluster = await openTenant(exchange);
  await next();
};

/** Behind the configuration check, since it goes by the tenant's configuration. Housekeeping goes on in a suspended tenant. */
export const tenantStatus: Filter = async ({ env: exchange }, next) => {
  if (!exchange.isInternal) {
    if (!exchange.info.tenant) await assertRouted(exchange);
    assertInService(exchange);
  }
  await next();
};
