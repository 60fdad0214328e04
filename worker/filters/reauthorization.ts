import { StatusError } from "../../machinery/status.ts";
import type { ApiCall } from "../endpoints/request/call.ts";
import { beginAttempt } from "../endpoints/request/call.ts";
import type { Filter } from "./filter.ts";
import { attemptRouter } from "./filter.ts";

/** A stream keeps the timer and the selector that it began with. If it is now allowed less, the client has to open another. */
function isLess(allowed: ApiCall, open: ApiCall): boolean {
  return allowed.credential.expiresAt < open.credential.expiresAt || allowed.info.url !== open.info.url;
}

/** Runs the filters that let a request in once more, for a stream that is still open. */
export function reauthorization(filters: readonly Filter[]): ApiCall["isStillAllowed"] {
  const router = attemptRouter()
    .use(...filters)
    .all("*", (c) => c.body(null, isLess(c.get("call"), c.env.call) ? 401 : 204));
  return async (open) => {
    try {
      return (await router.fetch(open.request, { call: beginAttempt(open, open) })).ok;
    } catch (error) {
      if (error instanceof StatusError) return false;
      throw error;
    }
  };
}
