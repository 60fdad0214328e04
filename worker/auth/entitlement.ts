import { StatusError } from "../../machinery/status.ts";
import type { Exchange } from "../exchange.ts";
import { authenticate } from "./authenticate.ts";
import { assertAllowed } from "./authorize.ts";
import { impersonatedUser } from "./impersonate.ts";
import { accessOf } from "./request-access.ts";

/** Judges an open watch again, as the filters did, under the configuration as it is now. */
export async function isStillEntitled(exchange: Exchange): Promise<boolean> {
  if (exchange.isInternal) return true;
  try {
    exchange.user = (await authenticate(exchange)).user;
    exchange.user = impersonatedUser(exchange, exchange.request.headers) ?? exchange.user;
    assertAllowed(exchange, accessOf(exchange.info));
    return true;
  } catch (error) {
    if (error instanceof StatusError) return false;
    throw error;
  }
}
