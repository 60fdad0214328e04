import type { Hono } from "hono";
import { ANONYMOUS } from "../auth/tokens/credential.ts";
import type { Call } from "../contracts/call.ts";
import type { AggregationProxy } from "../endpoints/aggregation/proxy.ts";
import { accessOf } from "../endpoints/request/access.ts";
import type { ApiCall, ApiEnv } from "../endpoints/request/call.ts";
import { beginAttempt, incomingOf } from "../endpoints/request/call.ts";
import { respondFailure } from "../endpoints/response/failure.ts";
import { CommitAudit } from "../filters/audit/commits.ts";
import { audit } from "../filters/audit/record.ts";
import { withConfigurationCheck } from "../filters/configuration-check.ts";
import { attemptRouter, type Filter } from "../filters/filter.ts";
import { fairShare } from "../filters/flow-control.ts";
import type { Reports } from "../filters/metrics/report-buffer.ts";
import { withTimeout } from "../filters/timeout.ts";
import { assertGranted } from "../sharing/access.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { TenantGone } from "../storage/errors.ts";

/** Controllers look after what is stored here, so only their requests to this host follow the APIServices. */
export const AGGREGATED_HOST = "aggregated";

export type Loopback = (caller: Call, request: Request) => Promise<Response>;

/** A provider's WebhookController reaches no more of a consumer than the export's URL does. */
const withinGrant: Filter = (c, next) => {
  const call = c.get("call");
  if (call.viaExport) assertGranted(call, { ...accessOf(call.info), name: call.info.name });
  return next();
};

/**
 * Serves a tenant's API to the server's own controllers, in process. They have every right and work in a suspended
 * tenant too, so this chain has no authentication, authorization or flow control. Admission still applies. With
 * `reports`, writes are audited, and the caller has to flush those.
 */
export function createLoopback(endpoints: Hono<ApiEnv>, proxy: AggregationProxy, reports?: Reports): Loopback {
  const router = attemptRouter()
    .use(withinGrant, fairShare)
    .use((c, next) => (c.env.call.info.url.host === AGGREGATED_HOST ? proxy.filter(c as never, next) : next()))
    .route("/", endpoints);
  const loopback: Loopback = async ({ cluster, user, now, viaExport }, request) => {
    let call = beginAttempt(
      incomingOf(request, now(), () => {}),
      {
        cluster: cluster.reopen(),
        credential: { ...ANONYMOUS, user },
        isInternal: true,
        now,
        isStillAllowed: async () => true,
      },
    );
    const commits = reports && request.method !== "GET" ? new CommitAudit(request) : undefined;
    const serve = (attempt: ApiCall): Response | Promise<Response> => {
      call = { ...(commits?.track(attempt) ?? attempt), viaExport };
      call.attempt.authenticated = user;
      return router.fetch(request, { call });
    };
    let error: Error | undefined;
    const response = await withTimeout(call.info, () => withConfigurationCheck(call, undefined, serve)).catch(
      (cause) => {
        if (cause instanceof TenantGone) throw cause;
        error = cause;
        return respondFailure(cause, request);
      },
    );
    if (reports && commits)
      await audit(reports, call, { auditId: commits.auditId, committed: commits.event, response, error, isPaid: true });
    return response;
  };
  return (caller, request) => holdingConfigurations(() => loopback(caller, request));
}
