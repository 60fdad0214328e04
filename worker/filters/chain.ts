import { Hono } from "hono";
import type { Options } from "../../apis/config/options.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Authenticator } from "../auth/authenticator.ts";
import type { SigningKeys } from "../auth/tokens/signing-keys.ts";
import type { AggregationProxy } from "../endpoints/aggregation/proxy.ts";
import type { ApiCall, ApiEnv } from "../endpoints/request/call.ts";
import { respondFailure } from "../endpoints/response/failure.ts";
import { consoleFiles } from "../endpoints/server/console.ts";
import { HEALTH_ROUTES, type HealthCheck, health } from "../endpoints/server/health.ts";
import { issuer } from "../endpoints/server/issuer.ts";
import { signIn } from "../endpoints/server/sign-in.ts";
import { VERSION } from "../endpoints/server/version.ts";
import type { Outbound } from "../platform/outbound.ts";
import type { BuiltinResolver } from "../registry/builtin.ts";
import type { Directory } from "../tenancy/directory.ts";
import { authentication } from "./authentication.ts";
import { authorization } from "./authorization.ts";
import { bodyLimit } from "./body-limit.ts";
import { withConfigurationCheck } from "./configuration-check.ts";
import { cors } from "./cors.ts";
import { createExportChain } from "./export.ts";
import type { AttemptEnv, EntranceEnv } from "./filter.ts";
import { attemptRouter, inOrder } from "./filter.ts";
import { fairShare, flowControl, refusalLimit } from "./flow-control.ts";
import type { Gates } from "./flowcontrol/gate.ts";
import { healthLimit } from "./health-limit.ts";
import { impersonation } from "./impersonation.ts";
import type { Reports } from "./metrics/report-buffer.ts";
import { observation } from "./observation.ts";
import { reauthorization } from "./reauthorization.ts";
import { requestLog } from "./request-log.ts";
import { tenant, tenantStatus } from "./tenant.ts";
import { timeout } from "./timeout.ts";
import { warnings } from "./warnings.ts";

export interface ChainParts {
  readonly directory: Directory;
  readonly authenticator: Authenticator;
  readonly keys: SigningKeys;
  readonly outbound: Outbound;
  readonly gates: Gates;
  readonly reports: Reports;
  readonly builtin: BuiltinResolver;
  /** The health checks of the server, besides those that it has in common with a tenant. */
  readonly instanceChecks: readonly HealthCheck[];
  readonly assets: Fetcher;
  readonly options: Pick<Options, "requestLog" | "corsOrigins">;
  readonly now: Clock;
}

/** The filter chain of every outside request, in running order. */
export function createChain(
  parts: ChainParts,
  proxy: AggregationProxy,
  endpoints: Hono<ApiEnv>,
  exportEndpoints: Hono<ApiEnv>,
): { entrance: Hono<EntranceEnv>; api: Hono<AttemptEnv> } {
  const { directory, options, now } = parts;
  const authenticate = authentication(parts.authenticator);

  const api = attemptRouter()
    .use(inOrder(refusalLimit, tenantStatus, authenticate))
    .route("/", issuer(parts.keys))
    .use(inOrder(impersonation, flowControl, fairShare))
    .route(
      "/",
      signIn(parts.outbound, (call) => parts.authenticator.issuersOf(call)),
    )
    .use(authorization, proxy.filter)
    .route("/", endpoints);

  const exportApi = createExportChain(directory, authenticate, exportEndpoints);

  const isStillAllowed = reauthorization([tenantStatus, authenticate, impersonation, authorization]);

  const entrance = new Hono<EntranceEnv>()
    .onError((error, { env }) => respondFailure(error, env.request))
    .use(
      ...(options.requestLog ? [requestLog(now)] : []),
      ...(options.corsOrigins.length ? [cors(options.corsOrigins)] : []),
      warnings,
    )
    .get("/version", (c) => c.json(VERSION))
    .on("GET", HEALTH_ROUTES, healthLimit(now), ({ env }) =>
      health(env.info, () => directory.openRoot(), parts.instanceChecks),
    )
    .route("/", consoleFiles(parts.assets))
    .use(tenant(directory, { now, isStillAllowed }), observation(parts), timeout, bodyLimit)
    .all("*", (c) =>
      withConfigurationCheck(c.get("call") as ApiCall, directory, (call) => {
        c.set("call", call);
        return (call.info.export ? exportApi : api).fetch(call.request, {
          call: c.get("commits").track(call),
          ticket: c.get("ticket"),
        });
      }).catch(c.get("commits").rethrow),
    );

  return { entrance, api };
}
