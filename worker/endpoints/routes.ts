import type { MiddlewareHandler } from "hono";
import { Hono } from "hono";
import { CLUSTER_STATUS_PATH } from "../../machinery/cluster-status.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { noSuchPath } from "../../machinery/status.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ServerSecrets } from "../platform/secrets.ts";
import type { Aggregator } from "./aggregation/aggregator.ts";
import { DocumentCache } from "./aggregation/documents.ts";
import { serveMergedOpenApi } from "./aggregation/openapi.ts";
import type { AggregationProxy } from "./aggregation/proxy.ts";
import { discovery } from "./discovery/routes.ts";
import { serveResource } from "./handlers/resources.ts";
import type { PublishRootCa } from "./handlers/root-ca.ts";
import { createVerbs } from "./handlers/verbs.ts";
import { OpenApiAssets } from "./openapi/assets.ts";
import type { MadeDocuments } from "./openapi/made-documents.ts";
import type { ApiEnv } from "./request/call.ts";
import { serveAudit } from "./server/audit.ts";
import type { HealthCheck } from "./server/health.ts";
import { HEALTH_ROUTES, health } from "./server/health.ts";
import { healthMetrics } from "./server/health-metrics.ts";
import { identity } from "./server/identity.ts";
import { serveClusterStatus } from "./server/instances.ts";
import { serveMetrics } from "./server/metrics.ts";
import { trustRoutes } from "./server/trust.ts";
import { serveUsage } from "./server/usage.ts";
import { VERSION } from "./server/version.ts";
import { rootSnapshot, tenantSnapshot } from "./snapshots/backup.ts";
import { tenantRestore } from "./snapshots/restore.ts";
import { restoreRoot } from "./snapshots/root.ts";
import type { RestoreParts } from "./snapshots/stores.ts";
import type { SubresourceParts } from "./subresources/index.ts";
import { createSubresources } from "./subresources/index.ts";

export interface EndpointParts extends SubresourceParts, RestoreParts {
  readonly secrets: ServerSecrets;
  readonly aggregator: Aggregator;
  readonly launcher: Fetcher | undefined;
  readonly assets: Fetcher;
  readonly made: MadeDocuments;
  readonly healthChecks: readonly HealthCheck[];
  readonly publishRootCa: PublishRootCa;
  readonly auditRetentionSeconds: number;
  /** Sends what this server has seen of a tenant to its store, for a reader who wants all of it. */
  flushReports(address: TenantAddress): Promise<void>;
}

const inRoot: MiddlewareHandler<ApiEnv> = ({ var: { call } }, next) => {
  if (call.cluster.address.id !== ROOT_TENANT) throw noSuchPath();
  return next();
};

/** All that a tenant serves to a request that has been authorized. Paths here have no tenant prefix. */
export function createEndpoints(parts: EndpointParts, proxy: AggregationProxy): Hono<ApiEnv> {
  const { catalog, registry, admission, clusters } = parts;
  const documents = new DocumentCache(parts.aggregator);
  const openApi = { catalog, proxy, documents, made: parts.made, assets: new OpenApiAssets(parts.assets) };
  const subresources = {
    ...createSubresources(parts),
    "tenants.tenancy.edgeplane.dev/restore": tenantRestore(parts),
    "tenants.tenancy.edgeplane.dev/snapshot": tenantSnapshot(clusters),
  };
  const handlers = {
    catalog,
    admission,
    publishRootCa: parts.publishRootCa,
    subresources,
    verbs: createVerbs(registry, catalog),
  };
  const serveHealthMetrics = healthMetrics(parts.healthChecks);
  const flushed: MiddlewareHandler<ApiEnv> = async ({ var: { call } }, next) => {
    await call.cluster.confirm();
    await parts.flushReports(call.cluster.address);
    await next();
  };
  return new Hono<ApiEnv>()
    .get("/version", (c) => c.json(VERSION))
    .on("GET", HEALTH_ROUTES, ({ var: { call } }) => health(call.info, async () => call.cluster, parts.healthChecks))
    .route("/", discovery(catalog, documents))
    .route("/", identity(parts.keys, parts))
    .use("/server/*", inRoot)
    .route("/", trustRoutes(parts.secrets))
    .post("/server/snapshot", (c) => rootSnapshot(c.get("call")))
    .post("/server/restore", (c) => restoreRoot(parts, c.get("call")))
    .get("/audit", flushed, (c) => serveAudit(c.get("call"), parts.auditRetentionSeconds))
    .get("/metrics", flushed, (c) => serveMetrics(c.get("call")))
    .get("/metrics/slis", (c) => serveHealthMetrics(c.get("call").cluster))
    .get(CLUSTER_STATUS_PATH, (c) => serveClusterStatus(c.get("call"), parts.launcher))
    .get("/usage", (c) => serveUsage(c.get("call").cluster))
    .get("/openapi/*", (c) => serveMergedOpenApi(openApi, c.get("call")))
    .on("ALL", ["/api/:version/:resource/*", "/apis/:group/:version/:resource/*"], (c) =>
      serveResource(handlers, c.get("call")),
    );
}
