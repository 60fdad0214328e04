// A deployment's own set-up for each new tenant.

import { tenants } from "../../apis/tenancy/index.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { Controller } from "../../machinery/controller.ts";
import type { Json } from "../../machinery/json.ts";
import type { Key } from "../../machinery/store/keys.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { records } from "../../machinery/store/records.ts";
import type { Tenancy } from "./context.ts";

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
const PROVISIONING_MS = 1000;

type BootstrapContext = {
  tenancy: Tenancy;
  now: Clock;
  configuration: Configuration;
  records: { create(key: Key, value: Json): Promise<boolean> };
};

/** Whether a hook has yet to succeed for the tenant. */
export function isOwed(configuration: Configuration, name: string): boolean {
  const isPlanned = configuration.get<string[]>(PLAN, "", "owed")?.includes(name) ?? false;
  return isPlanned && !configuration.get(DONE, "", encodeURIComponent(name));
}

/** Runs in `root`. It hands the work to the tenant's own store, which retries it for as long as the tenant lives. */
function starter(names: string[]): Controller<BootstrapContext> {
  return {
    name: "bootstrap-start",
    runsBeforeAnswer: true,
    triggers: ({ resource, previous, next }) =>
      resource === tenants && next && !previous ? [{ key: next.metadata.name ?? "" }] : [],
    async reconcile(name, { tenancy, now }) {
      const tenant = await tenancy.get(name);
      // After a crash, the job that provisions the store may come second.
      const isDone = !tenant || (await tenancy.start(tenant, { key: keyOf(PLAN, "", "owed"), value: names }, JOB));
      return isDone ? undefined : now() + PROVISIONING_MS;
    },
  };
}

/** Runs the hooks in order; one that fails holds back those after it. */
export function bootstrapControllers<Context extends BootstrapContext>(
  hooks: readonly BootstrapHook<Context>[],
): Controller<Context>[] {
  const runner: Controller<Context> = {
    name: JOB.kind,
    triggers: () => [],
    async reconcile(_key, context) {
      for (const hook of hooks.filter(({ name }) => isOwed(context.configuration, name))) {
        await hook.run(context);
        await context.records.create(keyOf(DONE, "", encodeURIComponent(hook.name)), true);
      }
      return undefined;
    },
  };
  return hooks.length ? [starter(hooks.map(({ name }) => name)), runner] : [];
}
