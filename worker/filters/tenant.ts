import { StatusError } from "../../machinery/status.ts";
import { openTenant } from "../tenancy/directory.ts";
import type { Filter } from "./filter.ts";

/** Resolves `/clusters/NAME`, once. Nothing below knows of other tenants. */
export const tenant: Filter = async ({ env: exchange }, next) => {
  const { tenant: name } = exchange.info;
  if (!exchange.isInternal) {
    if (!name) throw new StatusError(404, "NotFound", "this path names no tenant: the API is under /clusters/NAME", {});
    exchange.cluster = await openTenant(exchange.runtime, name);
  }
  await next();
};
