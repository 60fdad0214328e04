import { type Tenant, tenants } from "../../../apis/tenancy/index.ts";
import type { Change, Controller, Trigger } from "../../../machinery/controller.ts";
import { MAIN, storesOf, type TenantAddress } from "../../../machinery/store/placement.ts";
import type { Staging } from "../../../machinery/store/staging.ts";
import type { Call } from "../../contracts/call.ts";
import { callStore } from "../../platform/stubs.ts";
import { Cluster } from "../../storage/cluster.ts";
import { getObject } from "../../storage/objects.ts";
import { addressOf, unlessGone } from "../../tenancy/directory.ts";
import { carryCredentials } from "./credentials.ts";
import { abandon, stagedAddressOf } from "./status.ts";

/** A job's key. */
type Subject = { readonly name: string; readonly staged: TenantAddress; readonly former: TenantAddress };

/** A tenant whose configuration never rests must not keep two sets of stores in service. */
const MAX_RETIREMENTS = 10;

function jobKeyOf(tenant: Tenant | undefined): string | undefined {
  const staged = stagedAddressOf(tenant);
  if (!tenant || !staged) return undefined;
  return JSON.stringify({ name: tenant.metadata.name ?? "", staged, former: addressOf(tenant) } satisfies Subject);
}

function deadlineOf(tenant: Tenant | undefined): number {
  return Date.parse(tenant?.status?.restore?.deadline ?? "");
}

function triggers({ resource, previous, next }: Change): Trigger[] {
  if (resource !== tenants) return [];
  const [ended, begun] = [jobKeyOf(previous as Tenant | undefined), jobKeyOf(next as Tenant | undefined)];
  if (ended === begun) return [];
  return [...(ended ? [{ key: ended }] : []), ...(begun ? [{ key: begun, dueAt: deadlineOf(next as Tenant) }] : [])];
}

/** Workers reach the former stores until they are erased, so a token may be revoked there up to the last moment. */
async function retire({ runtime: { env } }: Call, { staged, former }: Subject): Promise<void> {
  for (let attempt = 1; attempt <= MAX_RETIREMENTS; attempt++) {
    const [from, to] = await Promise.all([former, staged].map((at) => Cluster.openCurrent(env, at).catch(unlessGone)));
    if (!from || !to) return;
    await carryCredentials(from, to);
    if (await callStore(env, former, MAIN, (stub: Staging) => stub.retire(from.configuration.revision))) return;
  }
}

/** Sees a restore to its end, whatever becomes of its client: only the stores that the Tenant names remain. */
export const restoreHandover: Controller<{ call: Call }> = {
  name: "restore",
  runsBeforeAnswer: true,
  triggers,
  async reconcile(key, { call }) {
    const subject: Subject = JSON.parse(key);
    const { name, staged, former } = subject;
    const { env } = call.runtime;
    const tenant = await getObject(call, tenants, "", name);
    if (stagedAddressOf(tenant)?.id === staged.id) {
      if (deadlineOf(tenant) > Date.now()) return deadlineOf(tenant);
      await abandon(call, name, staged.id);
      return undefined;
    }

    const serving = tenant && addressOf(tenant).id;
    if (serving === staged.id) {
      await retire(call, subject);
      for (const store of storesOf(tenant?.spec.ownStores))
        await callStore(env, staged, store, (stub: Staging) => stub.release());
    }
    for (const address of [staged, former])
      if (address.id !== serving) await callStore(env, address, MAIN, (stub) => stub.erase());
    return undefined;
  },
};
