import { StatusError } from "../../machinery/status.ts";
import type { ApiCall } from "../endpoints/request/call.ts";
import { beginAttempt } from "../endpoints/request/call.ts";
import type { Filter } from "./filter.ts";
import { attemptRouter } from "./filter.ts";

/** Runs the filters that let a request in once more, for a stream that is still open. */
export function reauthorization(filters: readonly Filter[]): ApiCall["isStillAllowed"] {
  const router = attemptRouter()
    .use(...filters)
    // A stream's timer was set for the token's old end. If that has come closer, the client has to open another.
    .all("*", (c) => c.body(null, c.get("call").credential.expiresAt < c.env.call.credential.expiresAt ? 401 : 204));
  return async (open) => {
    try {
      return (await router.fetch(open.request, { call: beginAttempt(open, open) })).ok;
    } catch (error) {
      if (error instanceof StatusError) return false;
      throw error;
    }
  };
}
