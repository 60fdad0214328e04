// The one module that joins the worker, the store and the controllers.

import { builtinResources } from "../apis/index.ts";
import { tenants } from "../apis/tenancy/index.ts";
import { Client } from "../client/index.ts";
import { aggregationControllers } from "../controllers/aggregation/index.ts";
import type { ControllerContext } from "../controllers/context.ts";
import { builtinControllers } from "../controllers/index.ts";
import type { StoreHost } from "../durable-objects/host.ts";
import { VersionedStore } from "../durable-objects/store.ts";
import type { Controller as JobController } from "../machinery/controller.ts";
import type { Resource } from "../machinery/resource.ts";
import { pluginsWith } from "./admission/index.ts";
import { quotaUsage } from "./admission/quota/recount.ts";
import { definitionCleanup } from "./apiextensions/cleanup.ts";
import { definitionNaming } from "./apiextensions/naming.ts";
import { revocationExpiry } from "./auth/tokens/revocations.ts";
import { bootstrapCheck, bootstrapControllers, type BootstrapHook as Hook } from "./bootstrap.ts";
import type { AdmissionPlugin } from "./contracts/admission.ts";
import { AGGREGATED_HOST } from "./endpoints/aggregation/proxy.ts";
import { Exchange } from "./endpoints/request/call.ts";
import { restoreHandover } from "./endpoints/snapshots/handover.ts";
import { serve } from "./filters/chain.ts";
import { recover } from "./filters/recovery.ts";
import { TenantAggregation } from "./loopback/aggregation.ts";
import { StoreInventory } from "./loopback/inventory.ts";
import { type JobContext, runJob } from "./loopback/jobs.ts";
import type { Env } from "./platform/env.ts";
import { callStore } from "./platform/stubs.ts";
import { createRuntime, type Runtime } from "./runtime.ts";
import { tenantProvisioning } from "./tenancy/provisioning.ts";

export { defineResource } from "../apis/define.ts";
export { fromSchema } from "../apis/from-schema.ts";
export { age, column } from "../machinery/columns.ts";
export { disallowed, type FieldErrors, immutable, invalid, required } from "../machinery/field-errors.ts";
export { dnsLabel } from "../machinery/names.ts";
export { type KubeObject, withMetadata } from "../machinery/object.ts";
export { forbidden, StatusError } from "../machinery/status.ts";
export type { AdmissionPlugin, AdmissionRequest } from "./contracts/admission.ts";
export { Control } from "./platform/control.ts";
export { getObject, listObjects } from "./storage/objects.ts";

export type FullContext = JobContext & ControllerContext;
export type Controller = JobController<FullContext>;
export type BootstrapHook = Hook<FullContext>;

/** What a deployment adds to edgeplane. */
export interface Extensions {
  readonly resources?: readonly Resource[];
  readonly plugins?: readonly AdmissionPlugin[];
  readonly controllers?: readonly Controller[];
  readonly bootstrap?: readonly BootstrapHook[];
}

export interface Server {
  /** The Worker's default export. */
  readonly worker: ExportedHandler<Env>;
  /** The Durable Object class behind the binding `STORE`. */
  readonly Store: new (
    state: DurableObjectState,
    env: Env,
  ) => VersionedStore<Env>;
}

const RETAINED_REVISIONS = 50_000;
const RETAINED_BYTES = 128 * 1024 * 1024;

function withClient(controller: Controller): JobController<JobContext> {
  return {
    ...controller,
    reconcile(key, context) {
      const { cluster } = context.call;
      const clientOf = (host: string): Client =>
        new Client({ server: `https://${host}`, fetch: context.fetch, fieldManager: "edgeplane", retries: 0 });
      return controller.reconcile(key, {
        ...context,
        client: clientOf("internal"),
        aggregatedClient: () => clientOf(AGGREGATED_HOST),
        aggregation: new TenantAggregation(context.call),
        inventory: new StoreInventory(context.call, context.store),
        simulation: cluster.tenant.spec.simulation,
        queue: (keys) => cluster.queue(context.store, controller.name, keys),
        now: Date.now,
      });
    },
  };
}

export function createServer(extensions: Extensions = {}): Server {
  const controllers = [
    restoreHandover,
    tenantProvisioning,
    revocationExpiry,
    definitionNaming,
    definitionCleanup,
    quotaUsage,
    ...aggregationControllers,
    ...builtinControllers,
    ...bootstrapControllers(extensions.bootstrap ?? []),
    ...(extensions.controllers ?? []),
  ].map(withClient);
  // A job finds its controller by name.
  const twin = controllers.find(({ name }, at) => controllers.findIndex((other) => other.name === name) < at);
  if (twin) throw new Error(`two controllers are named ${twin.name}`);
  const parts = {
    resources: [...builtinResources, tenants, ...(extensions.resources ?? [])],
    plugins: pluginsWith(extensions.plugins ?? []),
    triggers: controllers,
    checks: (extensions.bootstrap ?? []).map(bootstrapCheck),
  };

  const runtimes = new WeakMap<Env, Runtime>();
  function runtimeOf(env: Env): Runtime {
    const runtime: Runtime =
      runtimes.get(env) ??
      createRuntime(env, parts, async (address, store, kind, key) => {
        const controller = controllers.find(({ name }) => name === kind);
        // A later release may have queued it, so it is kept.
        if (!controller) throw new Error(`no controller is named ${kind}`);
        return runJob(runtime, controller, address, store, key);
      });
    runtimes.set(env, runtime);
    return runtime;
  }

  function hostOf({ env, options }: Runtime, here: () => Env["here"]): StoreHost {
    let inside: Runtime | undefined;
    return {
      retention: { milliseconds: options.historySeconds * 1000, revisions: RETAINED_REVISIONS, bytes: RETAINED_BYTES },
      callPeer: (address, store, call) => callStore(env, address, store, call),
      runJob(...job) {
        inside ??= runtimeOf({ ...env, here: here() });
        return inside.runJob(...job);
      },
    };
  }

  return {
    worker: {
      async fetch(request, env, context) {
        try {
          const answering = serve(new Exchange(runtimeOf(env), request, context));
          // A client that hangs up would otherwise end the request midway: unaudited, and still holding its seat.
          context.waitUntil(answering);
          return await answering;
        } catch (error) {
          return recover(error, request);
        }
      },
    },
    Store: class Store extends VersionedStore<Env> {
      constructor(state: DurableObjectState, env: Env) {
        super(
          state,
          env,
          hostOf(runtimeOf(env), () => ({ name: state.id.name, store: this })),
        );
      }
    },
  };
}
