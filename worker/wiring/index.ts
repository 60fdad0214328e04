// Builds one server out of its layers, from the bottom up. Every cache belongs to an object that is made here.

import type { Hono } from "hono";
import type { StoreHost } from "../../durable-objects/host.ts";
import { storeName } from "../../machinery/store/placement.ts";
import type { RunJob } from "../contracts/call.ts";
import { incomingOf } from "../endpoints/request/call.ts";
import type { AttemptEnv } from "../filters/filter.ts";
import type { Env } from "../platform/env.ts";
import { holdingConfigurations } from "../storage/configuration-scope.ts";
import { unlessGone } from "../storage/errors.ts";
import { type Blueprint, wireBase } from "./base.ts";
import { wireJobs } from "./jobs.ts";
import { wireRegistries } from "./registry.ts";
import { wireServing } from "./serving.ts";

export interface Wired {
  serve(request: Request, context: ExecutionContext): Promise<Response>;
  /** Every route that a tenant has. */
  readonly api: Hono<AttemptEnv>;
  readonly storeHost: StoreHost;
}

const RETAINED_REVISIONS = 50_000;
const RETAINED_BYTES = 128 * 1024 * 1024;

export function wire(env: Env, blueprint: Blueprint): Wired {
  // A write may run a job, and a job writes: this is the one knot in the wiring.
  const base = wireBase(env, blueprint, (...job) => holdingConfigurations(() => runJob(...job)));
  const registries = wireRegistries(base);
  const serving = wireServing(base, registries);
  const runJob: RunJob = wireJobs(base, registries, serving);

  const { options, now, secrets, callStore } = base;
  const { chain, meter } = serving;
  const checked = <T>(work: () => T | Promise<T>, isBrief?: boolean): Promise<T> =>
    holdingConfigurations(secrets.areChecked ? work : () => base.checkSecrets().then(work), isBrief);
  return {
    api: chain.api,
    serve(request, context) {
      const incoming = incomingOf(request, now(), (work) => context.waitUntil(work), options.publicUrl);
      const isBrief = request.method === "GET" || incoming.info.plural.endsWith("reviews");
      return checked(() => chain.entrance.fetch(request, incoming), isBrief);
    },
    storeHost: {
      now,
      callStore,
      retention: { milliseconds: options.historySeconds * 1000, revisions: RETAINED_REVISIONS, bytes: RETAINED_BYTES },
      postUsage: ({ address, name }, reading) => meter.post(address, name, reading),
      runJob: ({ address, name, stub }, job) =>
        checked(async () => {
          const clusters = base.clustersWithin({ name: storeName(address, name), stub });
          const cluster = await clusters.open(address).catch(unlessGone);
          return cluster && runJob(cluster, name, job);
        }),
    },
  };
}
