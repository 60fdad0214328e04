import { tenants } from "../../apis/tenancy/index.ts";
import type { Controller } from "../../machinery/controller.ts";

export interface UsageAccounts {
  /** From now on the tenant stores nothing. Its history stays. */
  close(uid: string, name: string): Promise<void>;
}

export const accountClosing: Controller<{ usage: UsageAccounts }> = {
  name: "usage-account",
  triggers: ({ resource, previous, next }) =>
    resource === tenants && previous && !next ? [{ key: `${previous.metadata.uid} ${previous.metadata.name}` }] : [],
  async reconcile(key, { usage }) {
    const [uid = "", name = ""] = key.split(" ");
    await usage.close(uid, name);
    return undefined;
  },
};
