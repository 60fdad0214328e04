import { services } from "../../apis/core/services.ts";
import type { Call } from "../contracts/call.ts";
import type { Policy } from "../platform/destination.ts";
import { routeFor } from "../platform/destination.ts";
import type { Outbound, OutboundInit, Target } from "../platform/outbound.ts";
import { getObject } from "../storage/objects.ts";

/** An answer is held as chunks, as one buffer, as text and decoded. */
const COPIES = 4;

export type TenantInit = Omit<OutboundInit, "tenant">;

/** The one way to the addresses that a tenant's configuration gives: webhooks, APIServices and proxied Services. */
export interface Egress {
  readonly honoursCaBundle: boolean;
  /** It calls only once a store has vouched for that configuration. Throws `OutboundError` if there is no answer. */
  fetch(call: Call, target: Target, init: TenantInit): Promise<Response>;
}

export function createEgress(outbound: Outbound, policy: Policy): Egress {
  /** The operator's route comes first. Without one, a Service of type ExternalName leads to its name. */
  async function resolve(call: Call, target: Target, tenant: string): Promise<Target> {
    if (!("service" in target) || routeFor(target, tenant, policy)) return target;
    const { service } = target;
    const { spec } = (await getObject(call, services, service.namespace, service.name)) ?? {};
    return spec?.type === "ExternalName" ? { service, externalName: spec.externalName } : target;
  }

  return {
    honoursCaBundle: outbound.honoursCaBundle,
    async fetch(call, target, init) {
      const tenant = call.cluster.tenant.metadata.name ?? "";
      const resolved = await resolve(call, target, tenant);
      await call.cluster.confirm();
      const makeRoom = async (bytes: number): Promise<void> => call.memory?.hold(call.cluster.share, COPIES * bytes);
      return outbound.fetch(resolved, { makeRoom, ...init, tenant });
    },
  };
}
