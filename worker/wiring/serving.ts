// The endpoints, the filters before them, and what is reported of each request.

import type { Hono } from "hono";
import { Aggregator } from "../endpoints/aggregation/aggregator.ts";
import { AvailabilityChecks } from "../endpoints/aggregation/checks.ts";
import { DocumentCache } from "../endpoints/aggregation/documents.ts";
import { AggregationProxy } from "../endpoints/aggregation/proxy.ts";
import { createExportEndpoints } from "../endpoints/export-routes.ts";
import { createRootCaPublisher } from "../endpoints/handlers/root-ca.ts";
import { OpenApiAssets } from "../endpoints/openapi/assets.ts";
import { MadeDocuments } from "../endpoints/openapi/made-documents.ts";
import type { ApiEnv } from "../endpoints/request/call.ts";
import { createEndpoints } from "../endpoints/routes.ts";
import { bootstrapChecks } from "../endpoints/server/bootstrap-checks.ts";
import { diskCheck } from "../endpoints/server/disk-check.ts";
import { instanceChecks } from "../endpoints/server/instances.ts";
import { usageReport } from "../endpoints/server/usage-report.ts";
import { sendOn } from "../filters/audit/sinks.ts";
import { createChain } from "../filters/chain.ts";
import { Gates } from "../filters/flowcontrol/gate.ts";
import { Reports } from "../filters/metrics/report-buffer.ts";
import { registryForProviders } from "../sharing/registry.ts";
import { AccountStore } from "../usage/account-store.ts";
import { UsageMeter } from "../usage/meter.ts";
import type { Base } from "./base.ts";
import type { Registries } from "./registry.ts";

export interface Serving {
  readonly chain: ReturnType<typeof createChain>;
  readonly endpoints: Hono<ApiEnv>;
  readonly exportEndpoints: Hono<ApiEnv>;
  readonly aggregator: Aggregator;
  readonly proxy: AggregationProxy;
  readonly meter: UsageMeter;
  readonly reports: Reports;
}

export function wireServing(base: Base, registries: Registries): Serving {
  const { env, options, now, resources, healthChecks, outbound, egress, secrets, shares } = base;
  const { keys, authenticator, callStore, clusters, directory } = base;
  const { builtin, catalog, exportCatalog, admission, registry, unadmitted, jobsFor } = registries;
  const { LAUNCHER: launcher } = env;

  const gates = new Gates(shares);
  const accountStore = new AccountStore(clusters);
  const meter = new UsageMeter(clusters, accountStore, now);
  const reports = new Reports({
    meter,
    callStore,
    audit: options.audit,
    sendOn: (events) => sendOn(env, options, events),
    onAnswer: (tenantId, elsewhere) => gates.learn(tenantId, elsewhere, now()),
  });

  const aggregator = new Aggregator(egress, keys);
  const proxy = new AggregationProxy(aggregator, new AvailabilityChecks());
  const made = new MadeDocuments();
  const endpoints = createEndpoints(
    {
      ...{ catalog, registry, admission, jobsFor, resources, clusters, authenticator, keys, egress, aggregator },
      secrets,
      assets: env.ASSETS,
      made,
      launcher,
      publication: options,
      publishRootCa: createRootCaPublisher(unadmitted, options.rootCa),
      healthChecks: [...healthChecks, ...bootstrapChecks(resources, keys), diskCheck(callStore)],
      auditRetentionSeconds: options.audit.retentionSeconds,
      flushReports: (address) => reports.flush(address),
    },
    proxy,
  ).route(
    "/",
    usageReport(accountStore, () => reports.flushUsage()),
  );
  const exportEndpoints = createExportEndpoints({
    catalog: exportCatalog,
    registry: registryForProviders(registry),
    admission,
    documents: new DocumentCache(aggregator),
    assets: new OpenApiAssets(env.ASSETS),
    made,
  });
  const chainParts = {
    instanceChecks: [diskCheck(callStore), ...(launcher ? instanceChecks(launcher) : [])],
    outbound,
    directory,
    authenticator,
    keys,
    gates,
    reports,
    builtin,
    assets: env.ASSETS,
    options,
    now,
  };
  const chain = createChain(chainParts, proxy, endpoints, exportEndpoints);

  return { chain, endpoints, exportEndpoints, aggregator, proxy, meter, reports };
}
