import type { Controller } from "../machinery/controller.ts";
import { keyOf } from "../machinery/store/keys.ts";
import { REVOCATION_EXPIRY_JOB, REVOKED } from "../machinery/store/records.ts";
import type { ControllerContext } from "./context.ts";

/** Forgets a revocation once its token has expired. */
export const revocationExpiry: Controller<ControllerContext> = {
  name: REVOCATION_EXPIRY_JOB,
  triggers: () => [],
  async reconcile(id, { configuration, records, now }) {
    const expiresAt = configuration.get<number>(REVOKED, "", id);
    if (expiresAt === undefined || expiresAt > now()) return expiresAt;
    return (await records.delete(keyOf(REVOKED, "", id), expiresAt)) ? undefined : now();
  },
};
