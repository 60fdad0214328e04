import { tenants } from "../../apis/tenancy/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import type { Call } from "../call.ts";
import { getObject } from "../registry/list.ts";
import { addressOf } from "./directory.ts";
import { writeTenantRecord } from "./record.ts";

/** Carries each write to a Tenant into that tenant's own store. */
export const tenantProvisioning: Controller<{ call: Call }> = {
  name: "tenant",
  runsBeforeAnswer: true,
  triggers: ({ resource, next }) => (resource === tenants && next ? [{ key: next.metadata.name ?? "" }] : []),
  async reconcile(name, { call }) {
    const tenant = await getObject(call, tenants, "", name);
    if (!tenant) return undefined;
    const { uid, creationTimestamp } = tenant.metadata;
    await writeTenantRecord(call.runtime.env, addressOf(tenant), {
      metadata: { name, uid, creationTimestamp },
      spec: tenant.spec,
    });
    return undefined;
  },
};
