// What `edgeplane/server` exports.

import { builtinResources } from "../apis/index.ts";
import { sharingResources } from "../apis/kcp/index.ts";
import { reservedNames } from "../apis/tenancy/creators.ts";
import { tenants } from "../apis/tenancy/index.ts";
import { webhookControllers } from "../apis/webhookcontrollers/index.ts";
import { builtinControllers } from "../controllers/index.ts";
import { bootstrapControllers, type BootstrapHook as Hook, isOwed } from "../controllers/tenancy/bootstrap.ts";
import { VersionedStore } from "../durable-objects/store.ts";
import type { Clock } from "../machinery/clock.ts";
import type { Controller as JobController } from "../machinery/controller.ts";
import type { Resource } from "../machinery/resource.ts";
import type { AdmissionPlugin } from "./contracts/admission.ts";
import { respondFailure } from "./endpoints/response/failure.ts";
import { hookCheck } from "./endpoints/server/bootstrap-checks.ts";
import type { JobContext } from "./loopback/job-context.ts";
import type { Env } from "./platform/env.ts";
import type { Blueprint } from "./wiring/base.ts";
import { type Wired, wire } from "./wiring/index.ts";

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

export type Controller = JobController<JobContext>;
export type BootstrapHook = Hook<JobContext>;

/** What a deployment adds to edgeplane. */
export interface Extensions {
  readonly resources?: readonly Resource[];
  readonly plugins?: readonly AdmissionPlugin[];
  readonly controllers?: readonly Controller[];
  readonly bootstrap?: readonly BootstrapHook[];
  /** Default: the real time. */
  readonly clock?: Clock;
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

/** Two servers share no cache, even in one module. */
export function createServer(extensions: Extensions = {}): Server {
  const { resources = [], plugins = [], bootstrap = [], clock = () => Date.now() } = extensions;
  const controllers = [...builtinControllers, ...bootstrapControllers(bootstrap), ...(extensions.controllers ?? [])];
  // A job finds its controller by name.
  const twin = controllers.find(({ name }, at) => controllers.findIndex((other) => other.name === name) < at);
  if (twin) throw new Error(`two controllers are named ${twin.name}`);
  const blueprint: Blueprint = {
    resources: [...builtinResources, tenants, reservedNames, webhookControllers, ...sharingResources, ...resources],
    plugins,
    controllers,
    healthChecks: bootstrap.map(({ name }) => hookCheck(name, (configuration) => isOwed(configuration, name))),
    now: clock,
  };

  // Cloudflare may give a running isolate new bindings or a new secret. They come as another `env`.
  const servers = new WeakMap<Env, Wired>();
  function wiredFor(env: Env): Wired {
    const wired = servers.get(env) ?? wire(env, blueprint);
    servers.set(env, wired);
    return wired;
  }

  return {
    worker: {
      async fetch(request, env, context) {
        try {
          const answering = wiredFor(env).serve(request, context);
          // A client that hangs up would otherwise end the request midway: unaudited, and still holding its seat.
          context.waitUntil(answering);
          return await answering;
        } catch (error) {
          return respondFailure(error, request);
        }
      },
    },
    Store: class Store extends VersionedStore<Env> {
      constructor(state: DurableObjectState, env: Env) {
        super(state, env, wiredFor(env).storeHost);
      }
    },
  };
}
