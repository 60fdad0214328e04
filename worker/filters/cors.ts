import { cors as allowOrigins } from "hono/cors";
import type { Filter } from "./filter.ts";

const PREFLIGHT_SECONDS = 600;

/** Off unless the operator lists origins. A browser applies no CORS to a WebSocket, whose token is what counts. */
export const cors: Filter = (c, next) => {
  const { runtime, request } = c.env;
  const origin = runtime.options.corsOrigins;
  if (origin.length === 0 || request.headers.has("upgrade")) return next();
  const exposeHeaders = ["Audit-Id", "Date", "ETag", "Retry-After", "Warning"];
  return allowOrigins({ origin, exposeHeaders, maxAge: PREFLIGHT_SECONDS })(c, next);
};
