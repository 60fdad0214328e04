import { authenticate } from "../auth/authenticate.ts";
import type { Filter } from "./filter.ts";

export const authentication: Filter = async ({ env: exchange }, next) => {
  if (!exchange.isInternal) {
    const { user, expiresAt, binding } = await authenticate(exchange);
    exchange.user = user;
    exchange.expiresAt = expiresAt;
    exchange.binding = binding;
  }
  await next();
};
