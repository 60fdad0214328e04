import { Hono } from "hono";
import { methodNotAllowed, noSuchPath } from "../../machinery/status.ts";
import { serveMergedOpenApi } from "../endpoints/aggregation/openapi.ts";
import { aggregation } from "../endpoints/aggregation/proxy.ts";
import { discovery } from "../endpoints/discovery/routes.ts";
import type { ApiEnv, Exchange } from "../endpoints/request/call.ts";
import { serveResource } from "../endpoints/resources.ts";
import { serveAudit } from "../endpoints/server/audit.ts";
import { consoleFiles } from "../endpoints/server/console.ts";
import { health } from "../endpoints/server/health.ts";
import { identity } from "../endpoints/server/identity.ts";
import { issuer } from "../endpoints/server/issuer.ts";
import { serveMetrics } from "../endpoints/server/metrics.ts";
import { serveUsage } from "../endpoints/server/usage.ts";
import { VERSION } from "../endpoints/server/version.ts";
import { authentication } from "./authentication.ts";
import { authorization } from "./authorization.ts";
import { bodyLimit } from "./body-limit.ts";
import { behindFence } from "./configuration-check.ts";
import { cors } from "./cors.ts";
import { flowControl, refusalLimit } from "./flow-control.ts";
import { impersonation } from "./impersonation.ts";
import { observation } from "./observation.ts";
import { recover } from "./recovery.ts";
import { requestLog } from "./request-log.ts";
import { tenant, tenantStatus } from "./tenant.ts";
import { timeout } from "./timeout.ts";
import { warnings } from "./warnings.ts";

const aboutServer = new Hono<ApiEnv>()
  .get("/version", (c) => c.json(VERSION))
  .on("GET", ["/healthz/*", "/livez/*", "/readyz/*"], ({ env }) => health(env));

/** What depends on the tenant's configuration. Paths here have no tenant prefix, and errors pass up to the entrance. */
export const api = new Hono<ApiEnv>({ getPath: (_request, options) => options?.env?.info.path ?? "" })
  .use(refusalLimit, tenantStatus, authentication)
  .route("/", issuer)
  .use(impersonation, flowControl, authorization, aggregation)
  .route("/", aboutServer)
  .route("/", discovery)
  .route("/", identity)
  .get("/audit", ({ env }) => serveAudit(env))
  .get("/metrics", ({ env }) => serveMetrics(env))
  .get("/usage", ({ env }) => serveUsage(env.runtime, env.cluster))
  .get("/openapi/*", ({ env }) => serveMergedOpenApi(env))
  .on("ALL", ["/api/:version/:resource/*", "/apis/:group/:version/:resource/*"], ({ env }) => serveResource(env))
  .notFound(({ env }) => {
    throw /^\/apis?(\/|$)/.test(env.info.path) && env.request.method !== "GET" ? methodNotAllowed() : noSuchPath();
  })
  .onError((error) => {
    throw error;
  });

/** What runs once for each request, in running order. */
const entrance = new Hono<ApiEnv>()
  .onError((error, { env }) => recover(error, env.request))
  .use(requestLog, cors, warnings)
  .route("/", aboutServer)
  .route("/", consoleFiles)
  .use(tenant, observation, timeout, bodyLimit)
  .all("*", ({ env }) => behindFence(env, () => api.fetch(env.request, env)));

export async function serve(exchange: Exchange): Promise<Response> {
  return entrance.fetch(exchange.request, exchange);
}
