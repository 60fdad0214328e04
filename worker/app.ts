import { Hono } from "hono";
import { methodNotAllowed, noSuchPath } from "../machinery/status.ts";
import { serveMergedOpenApi } from "./aggregation/openapi.ts";
import { aggregation } from "./aggregation/proxy.ts";
import { serveAudit } from "./audit/query.ts";
import { consoleFiles } from "./console.ts";
import { discovery } from "./discovery/routes.ts";
import { health } from "./endpoints/health.ts";
import { identity } from "./endpoints/identity.ts";
import { issuer } from "./endpoints/issuer.ts";
import { serveResource } from "./endpoints/resources.ts";
import { VERSION } from "./endpoints/version.ts";
import type { ApiEnv, Exchange } from "./exchange.ts";
import { authentication } from "./filters/authentication.ts";
import { authorization } from "./filters/authorization.ts";
import { bodyLimit } from "./filters/body-limit.ts";
import { cors } from "./filters/cors.ts";
import { behindFence } from "./filters/fence.ts";
import { flowControl, refusalLimit } from "./filters/flow-control.ts";
import { impersonation } from "./filters/impersonation.ts";
import { observation } from "./filters/observation.ts";
import { recover } from "./filters/recovery.ts";
import { requestLog } from "./filters/request-log.ts";
import { tenant, tenantStanding } from "./filters/tenant.ts";
import { timeout } from "./filters/timeout.ts";
import { warnings } from "./filters/warnings.ts";
import { serveMetrics } from "./metrics/endpoint.ts";
import { serveUsage } from "./metrics/usage.ts";

const aboutServer = new Hono<ApiEnv>()
  .get("/version", (c) => c.json(VERSION))
  .on("GET", ["/healthz/*", "/livez/*", "/readyz/*"], ({ env }) => health(env));

/** What depends on the tenant's configuration. Paths here have no tenant prefix, and errors pass up to the entrance. */
export const api = new Hono<ApiEnv>({ getPath: (_request, options) => options?.env?.info.path ?? "" })
  .use(refusalLimit, tenantStanding, authentication)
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
