import { unauthorized } from "../../machinery/status.ts";
import { bearerToken } from "../endpoints/request/bearer.ts";
import { ANONYMOUS, type Exchange } from "../endpoints/request/call.ts";
import { verifyToken } from "./authenticator.ts";
import { API_AUDIENCE, type Credential, TokenRefused } from "./tokens/credential.ts";

const API_AUDIENCES = [API_AUDIENCE];

/** Who sent a request, and until when that holds. A token that is no good is a 401; none at all is anonymous. */
export async function authenticate(exchange: Exchange): Promise<Credential> {
  const token = bearerToken(exchange.request);
  if (!token) return { user: ANONYMOUS, audiences: API_AUDIENCES, expiresAt: Number.POSITIVE_INFINITY };
  try {
    return await verifyToken(exchange, token, API_AUDIENCES);
  } catch (error) {
    throw error instanceof TokenRefused ? unauthorized() : error;
  }
}
