import type { User } from "../../machinery/object.ts";
import { ANONYMOUS, type Exchange } from "../exchange.ts";
import { bearerToken } from "./bearer.ts";
import { verifyToken } from "./tokens.ts";

/** Who sent a request, and until when that holds. A token that is no good is a 401; none at all is anonymous. */
export async function authenticate(exchange: Exchange): Promise<{ user: User; expiresAt: number }> {
  const token = bearerToken(exchange.request);
  return token ? verifyToken(exchange, token) : { user: ANONYMOUS, expiresAt: Number.POSITIVE_INFINITY };
}
