import type { Hono } from "hono";
import { ANONYMOUS } from "../auth/tokens/credential.ts";
import type { Call } from "../contracts/call.ts";
import type { AggregationProxy } from "../endpoints/aggregation/proxy.ts";
import type { ApiEnv } from "../endpoints/request/call.ts";
import { beginAttempt, incomingOf } from "../endpoints/request/call.ts";
import { respondFailure } from "../endpoints/response/failure.ts";
import { withConfigurationCheck } from "../filters/configuration-check.ts";
import { attemptRouter } from "../filters/filter.ts";
import { withTimeout } from "../filters/timeout.ts";
import { TenantGone } from "../storage/errors.ts";

/** Controllers look after what is stored here, so only their requests to this host follow the APIServices. */
export const AGGREGATED_HOST = "aggregated";

export type Loopback = (caller: Call, request: Request) => Promise<Response>;

/**
 * Serves a tenant's API to the server's own controllers, in process. They have every right and work in a suspended
 * tenant too, so this chain has no authentication, authorization, flow control or audit. Admission still applies.
 */
export function createLoopback(endpoints: Hono<ApiEnv>, proxy: AggregationProxy): Loopback {
  const router = attemptRouter()
    .use((c, next) => (c.env.call.info.url.host === AGGREGATED_HOST ? proxy.filter(c as never, next) : next()))
    .route("/", endpoints);
  return async ({ cluster, user, now }, request) => {
    try {
      const first = beginAttempt(
        incomingOf(request, now(), () => {}),
        {
          cluster: cluster.reopen(),
          credential: { ...ANONYMOUS, user },
          isInternal: true,
          now,
          isStillAllowed: async () => true,
        },
      );
      return await withTimeout(first.info, () =>
        withConfigurationCheck(first, undefined, (call) => router.fetch(request, { call })),
      );
    } catch (error) {
      if (error instanceof TenantGone) throw error;
      return respondFailure(error, request);
    }
  };
}
