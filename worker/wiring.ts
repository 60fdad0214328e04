// Builds one server out of its layers, from the bottom up. Every cache belongs to an object that is made here.

import type { Hono } from "hono";
import { parseOptions } from "../apis/config/options.ts";
import { boundExports, boundSchemas } from "../apis/kcp/bound.ts";
import { tenants } from "../apis/tenancy/index.ts";
import type { StoreHost } from "../durable-objects/host.ts";
import type { Clock } from "../machinery/clock.ts";
import type { Controller } from "../machinery/controller.ts";
import type { Resource } from "../machinery/resource.ts";
import { storeName, type TenantAddress } from "../machinery/store/placement.ts";
import type { CallStore } from "../machinery/store/stub.ts";
import { ADMIT_ALL, createAdmission } from "./admission/chain.ts";
import { configuredPlugins, pluginsWith } from "./admission/index.ts";
import { quotaReservation } from "./admission/quota/index.ts";
import { createRecount } from "./admission/quota/recount.ts";
import { createBoundResolver } from "./apiextensions/bound-resolver.ts";
import { createExportedResolver } from "./apiextensions/exported-resolver.ts";
import { createCrdResolver } from "./apiextensions/resolver.ts";
import { SharedSchemas } from "./apiextensions/shared-schemas.ts";
import { Authenticator } from "./auth/authenticator.ts";
import { assertAllowed } from "./auth/rbac/authorize.ts";
import { SigningKeys } from "./auth/tokens/signing-keys.ts";
import type { Admission, AdmissionPlugin } from "./contracts/admission.ts";
import type { RunJob } from "./contracts/call.ts";
import { createEgress } from "./egress/egress.ts";
import { Aggregator } from "./endpoints/aggregation/aggregator.ts";
import { AvailabilityChecks } from "./endpoints/aggregation/checks.ts";
import { DocumentCache } from "./endpoints/aggregation/documents.ts";
import { AggregationProxy } from "./endpoints/aggregation/proxy.ts";
import { createExportEndpoints } from "./endpoints/export-routes.ts";
import { createRootCaPublisher } from "./endpoints/handlers/root-ca.ts";
import { OpenApiAssets } from "./endpoints/openapi/assets.ts";
import { MadeDocuments } from "./endpoints/openapi/made-documents.ts";
import { incomingOf } from "./endpoints/request/call.ts";
import { createEndpoints } from "./endpoints/routes.ts";
import { bootstrapChecks } from "./endpoints/server/bootstrap-checks.ts";
import { diskCheck } from "./endpoints/server/disk-check.ts";
import type { HealthCheck } from "./endpoints/server/health.ts";
import { instanceChecks } from "./endpoints/server/instances.ts";
import { usageReport } from "./endpoints/server/usage-report.ts";
import { sendOn } from "./filters/audit/sinks.ts";
import { createChain } from "./filters/chain.ts";
import type { AttemptEnv } from "./filters/filter.ts";
import { Gates } from "./filters/flowcontrol/gate.ts";
import { Reports } from "./filters/metrics/report-buffer.ts";
import { TenantAggregation } from "./loopback/aggregation.ts";
import { createLoopback } from "./loopback/chain.ts";
import { definitionsFor } from "./loopback/definitions.ts";
import { hooksFor } from "./loopback/hooks/index.ts";
import type { JobContext } from "./loopback/jobs.ts";
import { createJobRunner } from "./loopback/jobs.ts";
import { sharingFor } from "./loopback/sharing.ts";
import { createTenancy } from "./loopback/tenancy.ts";
import { trustUpkeepFor } from "./loopback/trust.ts";
import type { Env } from "./platform/env.ts";
import { noticingLostCalls } from "./platform/lost-calls.ts";
import { createOutbound } from "./platform/outbound.ts";
import { ServerSecrets } from "./platform/secrets.ts";
import { Shares } from "./platform/shares/index.ts";
import { hasJurisdiction, storeCaller } from "./platform/stubs.ts";
import { BuiltinResolver } from "./registry/builtin.ts";
import { createCatalog } from "./registry/catalog.ts";
import type { Registry } from "./registry/index.ts";
import { createRegistry } from "./registry/index.ts";
import { createJobsFor } from "./registry/triggers.ts";
import { assertGranted } from "./sharing/access.ts";
import { sharingAdmission } from "./sharing/admission.ts";
import { createExportResolver } from "./sharing/catalog.ts";
import { providerRules } from "./sharing/provider-rules.ts";
import { registryForProviders } from "./sharing/registry.ts";
import { createClusters } from "./storage/cluster.ts";
import { ConfigurationCache } from "./storage/configuration-cache.ts";
import { Encryption } from "./storage/encryption.ts";
import { unlessGone } from "./storage/errors.ts";
import { RecentWrites } from "./storage/recent-writes.ts";
import { tenantAdmission } from "./tenancy/admission.ts";
import { nameReservation, tenantReservation } from "./tenancy/creation.ts";
import { Directory } from "./tenancy/directory.ts";
import { checkSecrets } from "./tenancy/secret-check.ts";
import { AccountStore } from "./usage/account-store.ts";
import { UsageMeter } from "./usage/meter.ts";

export interface Blueprint {
  readonly resources: readonly Resource[];
  readonly plugins: readonly AdmissionPlugin[];
  readonly controllers: readonly Controller<JobContext>[];
  readonly healthChecks: readonly HealthCheck[];
  readonly now: Clock;
}

export interface Wired {
  serve(request: Request, context: ExecutionContext): Promise<Response>;
  /** Every route that a tenant has. */
  readonly api: Hono<AttemptEnv>;
  readonly storeHost: StoreHost;
}

/** A watch takes some 6 kB of the heap, of which Cloudflare allows 128 MB in all. */
const HOSTED_WATCHES = 5000;
const SELF_HOSTED_WATCHES = 12_000;
const RETAINED_REVISIONS = 50_000;
const RETAINED_BYTES = 128 * 1024 * 1024;

export function wire(env: Env, { resources, plugins: added, controllers, healthChecks, now }: Blueprint): Wired {
  const secrets = new ServerSecrets(env);
  const options = parseOptions(env.EDGEPLANE_OPTIONS);
  const outbound = createOutbound(env, options);
  const { LAUNCHER: launcher } = env;
  const guarded = (call: CallStore): CallStore => (launcher ? noticingLostCalls(call) : call);
  const callStore = guarded(storeCaller(env.STORE));

  const shares = new Shares(
    now,
    options.maxWatches ?? (outbound.honoursCaBundle ? SELF_HOSTED_WATCHES : HOSTED_WATCHES),
  );
  const caches = {
    configurations: new ConfigurationCache(shares, now),
    recentWrites: new RecentWrites(),
    shares,
    secrets,
    encryption: new Encryption(secrets),
  };
  const clusters = createClusters({ ...caches, callStore });

  const keys = new SigningKeys(secrets);
  const authenticator = new Authenticator(keys, outbound, options.rootIssuers);
  const egress = createEgress(outbound, options);
  const builtin = new BuiltinResolver(resources);
  const sharedSchemas = new SharedSchemas();
  const catalog = createCatalog([
    builtin,
    createBoundResolver(resources, egress, sharedSchemas),
    createCrdResolver([...resources, boundExports, boundSchemas], egress),
  ]);
  const directory = new Directory({
    clusters,
    now,
    hasRunBefore: options.hasRunBefore,
    runJob: (...job) => runJob(...job),
  });

  const jobsFor = createJobsFor(controllers, catalog);
  const registryWith = (admission: Admission): Registry =>
    createRegistry({
      catalog,
      admission,
      jobsFor,
      // A write may run a job, and a job writes: this is the one knot in the wiring.
      runJob: (...job) => runJob(...job),
      authorizeCreate: (call, { resource: { group, plural }, namespace, name }) =>
        (call.isInternal && !call.viaExport) ||
        (call.viaExport ? assertGranted : assertAllowed)(call, { verb: "create", group, plural, namespace, name }),
    });
  const unadmitted = registryWith(ADMIT_ALL);
  const recount = createRecount(catalog, unadmitted);
  const tenantRules = tenantAdmission({
    clusters,
    resources,
    hasJurisdiction: (name) => hasJurisdiction(env.STORE, name),
  });
  const sharing = {
    tenants: directory,
    builtin: resources,
    catalog,
    registry: unadmitted,
    jobsFor,
    publicUrl: options.publicUrl,
  };
  const sharingRules = [sharingAdmission(sharing), providerRules(directory, egress, configuredPlugins)];
  const [reserveQuota, reserveTenant] = [quotaReservation(recount), tenantReservation(options.tenantsPerCreator)];
  const admission = createAdmission(
    catalog,
    pluginsWith(egress, [tenantRules, ...sharingRules, ...added, nameReservation]),
    (write) => (write.resource === tenants ? reserveTenant(write) : reserveQuota(write)),
  );
  const registry = registryWith(admission);

  const gates = new Gates(caches.shares);
  const accountStore = new AccountStore(clusters);
  const meter = new UsageMeter(clusters, accountStore, now);
  const reports = new Reports({
    meter,
    callStore,
    audit: options.audit,
    sendOn: (events) => sendOn(env, options, events),
    onAnswer: (tenantId, elsewhere) => gates.learn(tenantId, elsewhere, now()),
  });

  const flushReports = (address: TenantAddress): Promise<void> => reports.flush(address);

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
      flushReports,
    },
    proxy,
  ).route(
    "/",
    usageReport(accountStore, () => reports.flushUsage()),
  );
  const exportEndpoints = createExportEndpoints({
    catalog: createCatalog([
      createExportResolver(catalog, createCatalog([builtin, createExportedResolver(egress, sharedSchemas)])),
    ]),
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
  const { entrance, api } = createChain(chainParts, proxy, endpoints, exportEndpoints);

  const hookParts = {
    ...{ catalog, egress, keys, reports, directory },
    shares: caches.shares,
    inTenant: createLoopback(endpoints, proxy, reports),
    inConsumer: createLoopback(exportEndpoints, proxy, reports),
  };
  const runJob: RunJob = createJobRunner({
    ...{ controllers, catalog, recount, now },
    loopback: createLoopback(endpoints, new AggregationProxy(aggregator)),
    definitionsFor: (call) => definitionsFor(catalog, registry, unadmitted, call),
    tenancyFor: createTenancy({
      meter,
      catalog,
      unadmitted,
      flushReports,
      clusters,
      directory,
      registry,
      runJob: (...job) => runJob(...job),
    }),
    usage: meter,
    hooksFor: (call, store) => hooksFor(hookParts, call, store),
    trustFor: (call) => trustUpkeepFor({ clusters, resources, jobsFor }, call),
    sharingFor: (call) => sharingFor(sharing, call),
    aggregationFor: (call) => new TenantAggregation(aggregator, options.frontProxyCa, call),
  });

  return {
    api,
    async serve(request, context) {
      if (!secrets.areChecked) await checkSecrets({ ...caches, clusters, directory, now });
      return entrance.fetch(
        request,
        incomingOf(request, now(), (work) => context.waitUntil(work), options.publicUrl),
      );
    },
    storeHost: {
      now,
      callStore,
      retention: { milliseconds: options.historySeconds * 1000, revisions: RETAINED_REVISIONS, bytes: RETAINED_BYTES },
      postUsage: ({ address, name }, reading) => meter.post(address, name, reading),
      async runJob({ address, name, stub }, job) {
        if (!secrets.areChecked) await checkSecrets({ ...caches, clusters, directory, now });
        const local = guarded(storeCaller(env.STORE, { name: storeName(address, name), stub }));
        const cluster = await createClusters({ ...caches, callStore: local })
          .open(address)
          .catch(unlessGone);
        return cluster && runJob(cluster, name, job);
      },
    },
  };
}
