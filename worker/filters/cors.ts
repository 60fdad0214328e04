import { cors as allowOrigins } from "hono/cors";
import type { EntranceFilter } from "./filter.ts";

const PREFLIGHT_SECONDS = 600;

/** For the origins that the operator lists. A browser applies no CORS to a WebSocket, whose token is what counts. */
export function cors(origin: string[]): EntranceFilter {
  const exposeHeaders = ["Audit-Id", "Date", "ETag", "Retry-After", "Warning"];
  const allow = allowOrigins({ origin, exposeHeaders, maxAge: PREFLIGHT_SECONDS });
  return (c, next) => (c.env.request.headers.has("upgrade") ? next() : allow(c, next));
}
