import { services } from "../../apis/core/services.ts";
import type { Call } from "../contracts/call.ts";
import { routeFor } from "../platform/destination.ts";
import { createOutbound, type OutboundInit, type Target } from "../platform/outbound.ts";
import { getObject } from "../storage/objects.ts";

export type TenantInit = Omit<OutboundInit, "tenant">;

/** The operator's route comes first. Without one, a Service of type ExternalName leads to its name. */
async function resolve(call: Call, target: Target, tenant: string): Promise<Target> {
  if (!("service" in target) || routeFor(target.service, tenant, call.runtime.options)) return target;
  const { service } = target;
  const { spec } = (await getObject(call, services, service.namespace, service.name)) ?? {};
  return spec?.type === "ExternalName" ? { service, externalName: spec.externalName } : target;
}

/** Calls an address that a tenant's configuration gives, once a store has vouched for that configuration. */
export async function fetchFor(call: Call, target: Target, init: TenantInit): Promise<Response> {
  const { runtime, cluster } = call;
  const tenant = cluster.tenant.metadata.name ?? "";
  const resolved = await resolve(call, target, tenant);
  await cluster.confirm();
  return createOutbound(runtime.env, runtime.options).fetch(resolved, { ...init, tenant });
}
