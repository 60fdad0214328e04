import type { Exchange } from "../exchange.ts";
import { bearerToken } from "./bearer.ts";
import { verifyToken } from "./tokens.ts";

/** Judges an open watch again, under the configuration as it is now. */
export function isStillEntitled(exchange: Exchange): Promise<boolean> {
  return verifyToken(exchange, bearerToken(exchange.request) ?? "").then(
    () => true,
    () => false,
  );
}
