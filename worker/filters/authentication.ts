import { authenticate } from "../auth/authenticate.ts";
import type { Filter } from "./filter.ts";

export const authentication: Filter = async ({ env: exchange }, next) => {
  if (!exchange.isInternal) Object.assign(exchange, await authenticate(exchange));
  await next();
};
