import { isMetered, namesFor, quotasIn } from "../apis/core/quota/usage.ts";
import { resourceQuotas } from "../apis/core/resource-quotas.ts";
import type { ResourceQuota } from "../apis/generated/core.v1.ts";
import type { Controller } from "../machinery/controller.ts";
import { deepEqual } from "../machinery/json.ts";
import type { ControllerContext } from "./context.ts";

const GATHER_MS = 50;
/** Whoever writes a status may read it back first. kube-controller-manager takes up to five minutes. */
const RESET_MS = 3000;

function isOverwritten({ spec, status }: ResourceQuota): boolean {
  return !deepEqual(status.hard, spec.hard);
}

/** Admission only ever raises a quota's usage. This counts it afresh whenever it may have fallen, or is not yet known. */
export const quotaUsage: Controller<ControllerContext> = {
  name: "quota-usage",
  triggers({ resource, previous, next, configuration, now }) {
    const key = (next ?? previous)?.metadata.namespace ?? "";
    if (resource === resourceQuotas && next && !deepEqual(next.spec, previous?.spec)) return [{ key }];
    if (resource === resourceQuotas && next && isOverwritten(next as ResourceQuota))
      return [{ key, dueAt: now + RESET_MS }];
    if (!quotasIn(configuration, key).some(({ view }) => namesFor(resource, view.hard).length)) return [];
    // Other stores than `main` cannot charge a creation in its own transaction.
    const mayDiffer =
      previous && next
        ? isMetered(resource)
        : !next || resource.definedBy !== undefined || resource.plural === "leases";
    return mayDiffer ? [{ key, dueAt: now + GATHER_MS }] : [];
  },
  async reconcile(namespace, { recountQuotas, now }) {
    return (await recountQuotas(namespace)) ? undefined : now() + GATHER_MS;
  },
};
