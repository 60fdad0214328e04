// The controller of `root`: a tenant that is gone, or restored, can no longer tell the other side itself.

import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Controller } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { ControllerContext } from "../context.ts";

const MIN_WAIT_MS = 1000;
const MAX_WAIT_MS = 3_600_000;

/** A key is a tenant's name and, for the work on its consumers, a space and where to go on. */
export const tenantBindings: Controller<ControllerContext> = {
  name: "tenant-bindings",

  // A new tenant has its listed kinds from its first request on.
  runsBeforeAnswer: true,

  triggers(change) {
    if (change.resource !== tenants) return [];
    const [previous, next] = [change.previous, change.next] as (Tenant | undefined)[];
    const name = (next ?? previous)?.metadata.name ?? "";
    const hasLeftStores = previous && addressOfTenant(previous).id !== (next && addressOfTenant(next).id);
    const isBack = previous?.status?.lost && next && !next.status?.lost;
    if (hasLeftStores || isBack) return [{ key: name }, { key: `${name} ` }];
    return deepEqual(previous?.spec.bindings, next?.spec.bindings) ? [] : [{ key: name }];
  },

  async reconcile(key, { sharing, tenancy, queue, now }) {
    const [name = "", after] = key.split(" ");
    const tenant = await tenancy.get(name);
    // After a crash, the job that creates or erases its stores may come second.
    if (!(await sharing.hasStoresOf(name, tenant))) {
      const age = now() - Date.parse(tenant?.metadata.creationTimestamp ?? "");
      return now() + Math.min(Math.max(age || 0, MIN_WAIT_MS), MAX_WAIT_MS);
    }
    if (after === undefined) await sharing.settleBindingsOf(name, tenant);
    const next = after === undefined ? undefined : await sharing.settleConsumersOf(name, after);
    if (next) await queue([`${name} ${next}`]);
    return undefined;
  },
};
