import { impersonatedUser } from "../auth/impersonate.ts";
import type { Filter } from "./filter.ts";

export const impersonation: Filter = async ({ env: exchange }, next) => {
  const acted = impersonatedUser(exchange, exchange.request.headers);
  exchange.impersonator = acted && exchange.user;
  exchange.user = acted ?? exchange.user;
  await next();
};
