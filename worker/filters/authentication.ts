import { unauthorized } from "../../machinery/status.ts";
import { bearerToken } from "../auth/bearer.ts";
import { verifyToken } from "../auth/tokens.ts";
import { HEALTH_PATH } from "../endpoints/health.ts";
import type { Filter } from "./filter.ts";

export const authentication: Filter = async ({ env: exchange }, next) => {
  if (exchange.isInternal) return next();
  const token = bearerToken(exchange.request);
  if (token) Object.assign(exchange, await verifyToken(exchange, token));
  else if (exchange.info.path !== "/version" && !HEALTH_PATH.test(exchange.info.path)) throw unauthorized();
  await next();
};
