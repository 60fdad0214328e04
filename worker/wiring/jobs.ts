// What the controllers are given to work with.

import type { RunJob } from "../contracts/call.ts";
import { AggregationProxy } from "../endpoints/aggregation/proxy.ts";
import { TenantAggregation } from "../loopback/aggregation.ts";
import { createLoopback } from "../loopback/chain.ts";
import { definitionsFor } from "../loopback/definitions.ts";
import { hooksFor } from "../loopback/hooks/index.ts";
import { createJobRunner } from "../loopback/jobs.ts";
import { sharingFor } from "../loopback/sharing.ts";
import { createTenancy } from "../loopback/tenancy.ts";
import { trustUpkeepFor } from "../loopback/trust.ts";
import type { Base } from "./base.ts";
import type { Registries } from "./registry.ts";
import type { Serving } from "./serving.ts";

export function wireJobs(base: Base, registries: Registries, serving: Serving): RunJob {
  const { options, now, resources, controllers, egress, shares, keys, clusters, directory, runJob } = base;
  const { catalog, registry, unadmitted, jobsFor, recount, sharing } = registries;
  const { endpoints, exportEndpoints, aggregator, proxy, meter, reports } = serving;

  const hookParts = {
    ...{ catalog, egress, keys, reports, directory },
    shares,
    inTenant: createLoopback(endpoints, proxy, reports),
    inConsumer: createLoopback(exportEndpoints, proxy, reports),
  };
  return createJobRunner({
    ...{ controllers, catalog, recount, now },
    loopback: createLoopback(endpoints, new AggregationProxy(aggregator)),
    definitionsFor: (call) => definitionsFor(catalog, registry, unadmitted, call),
    tenancyFor: createTenancy({
      meter,
      catalog,
      unadmitted,
      flushReports: (address) => reports.flush(address),
      clusters,
      directory,
      registry,
      runJob,
    }),
    usage: meter,
    hooksFor: (call, store) => hooksFor(hookParts, call, store),
    trustFor: (call) => trustUpkeepFor({ clusters, resources, jobsFor }, call),
    sharingFor: (call) => sharingFor(sharing, call),
    aggregationFor: (call) => new TenantAggregation(aggregator, options.frontProxyCa, call),
  });
}
