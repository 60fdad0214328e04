// A deployment's own set-up for each new tenant.
import { tenants } from "../apis/tenancy/index.ts";
import type { Controller } from "../machinery/controller.ts";
import type { Json } from "../machinery/json.ts";
import { keyOf } from "../machinery/store/keys.ts";
import { MAIN } from "../machinery/store/placement.ts";
import type { Job } from "../machinery/store/rpc.ts";
import { records, recordWrite } from "./config/records.ts";
import type { HealthCheck } from "./endpoints/server/health.ts";
import type { JobContext } from "./loopback/jobs.ts";
import { Cluster } from "./storage/cluster.ts";
import { getObject } from "./storage/objects.ts";
import { addressOf, unlessGone } from "./tenancy/directory.ts";

export interface BootstrapHook<Context> {
  /** Stored with each tenant, and shown in its `/readyz` as `bootstrap/NAME`. */
  readonly name: string;
  /** Runs again after a throw or a crash, so it must tolerate finding its own work half done. */
  run(context: Context): Promise<unknown>;
}

/** The record `owed` names the hooks that the deployment had when the tenant was made. */
const PLAN = records("bootstrap");
/** One record for each hook that has succeeded. */
const DONE = records("bootstrapped");
const JOB = { kind: "bootstrap", key: "" };
/** The queued job covers a crash, and should not start while the first attempt is still at work. */
const FIRST_ATTEMPT_MS = 60_000;
const PROVISIONING_MS = 1000;

function isOwed({ configuration }: Cluster, name: string): boolean {
  const isPlanned = configuration.get<string[]>(PLAN, "", "owed")?.includes(name) ?? false;
  return isPlanned && !configuration.get(DONE, "", encodeURIComponent(name));
}

/** Returns whether the record is new. */
async function record(cluster: Cluster, key: string, value: Json, jobs: Job[] = []): Promise<boolean> {
  const writes = [recordWrite(key, 0, value, false)];
  const { outcome } = await cluster.write(MAIN, writes, jobs);
  if (outcome !== "committed" && outcome !== "conflict")
    throw new Error(`cannot record ${key}: the store is ${outcome}`);
  return outcome === "committed";
}

/** Runs in `root`. It hands the work to the tenant's own store, which retries it for as long as the tenant lives. */
function starter(names: string[]): Controller<JobContext> {
  return {
    name: "bootstrap-start",
    runsBeforeAnswer: true,
    triggers: ({ resource, previous, next }) =>
      resource === tenants && next && !previous ? [{ key: next.metadata.name ?? "" }] : [],
    async reconcile(name, { call }) {
      const tenant = await getObject(call, tenants, "", name);
      if (!tenant) return undefined;
      const address = addressOf(tenant);
      const cluster = await Cluster.openCurrent(call.runtime.env, address).catch(unlessGone);
      // After a crash, the job that provisions the store may come second.
      if (!cluster) return Date.now() + PROVISIONING_MS;
      const safetyNet = { ...JOB, dueAt: Date.now() + FIRST_ATTEMPT_MS };
      if (!(await record(cluster, keyOf(PLAN, "", "owed"), names, [safetyNet]))) return undefined;
      // A failure does not fail the create: the job is made due, and reports its own failures.
      await call.runtime.runJob(address, MAIN, JOB.kind, JOB.key).catch(() => cluster.queue(MAIN, JOB.kind, [JOB.key]));
      return undefined;
    },
  };
}

/** Runs the hooks in order; one that fails holds back those after it. */
export function bootstrapControllers<Context extends JobContext>(
  hooks: readonly BootstrapHook<Context>[],
): Controller<Context>[] {
  const runner: Controller<Context> = {
    name: JOB.kind,
    triggers: () => [],
    async reconcile(_key, context) {
      const { cluster } = context.call;
      for (const hook of hooks.filter(({ name }) => isOwed(cluster, name))) {
        await hook.run(context);
        await record(cluster, keyOf(DONE, "", encodeURIComponent(hook.name)), true);
      }
      return undefined;
    },
  };
  return hooks.length ? [starter(hooks.map(({ name }) => name)), runner] : [];
}

export function bootstrapCheck({ name }: BootstrapHook<never>): HealthCheck {
  return {
    name: `bootstrap/${name}`,
    isReadinessOnly: true,
    async run(exchange) {
      if (!exchange.hasCluster || !isOwed(exchange.cluster, name)) return;
      await exchange.cluster.refresh();
      if (isOwed(exchange.cluster, name)) throw new Error("the hook has not succeeded yet");
    },
  };
}
