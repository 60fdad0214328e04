import { StatusError } from "../../machinery/status.ts";
import { accessOf } from "../endpoints/request/access.ts";
import type { Exchange } from "../endpoints/request/call.ts";
import { assertInService } from "../tenancy/status.ts";
import { authenticate } from "./authenticate.ts";
import { impersonatedUser } from "./impersonate.ts";
import { assertAllowed } from "./rbac/authorize.ts";

/** Judges an open watch again, as the filters did, under the configuration as it is now. */
export async function isStillEntitled(exchange: Exchange): Promise<boolean> {
  if (exchange.isInternal) return true;
  try {
    assertInService(exchange);
    const { user, expiresAt } = await authenticate(exchange);
    // Its timer was set for the old end, so the watch ends now and the client opens another.
    if (expiresAt < exchange.expiresAt) return false;
    exchange.user = user;
    exchange.user = impersonatedUser(exchange, exchange.request.headers) ?? exchange.user;
    assertAllowed(exchange, accessOf(exchange.info));
    return true;
  } catch (error) {
    if (error instanceof StatusError) return false;
    throw error;
  }
}
