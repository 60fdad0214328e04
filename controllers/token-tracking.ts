import { core, StatusError } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import { timestamp } from "../machinery/object.ts";
import type { ControllerContext } from "./context.ts";

const NAMESPACE = "kube-system";
const NAME = "kube-apiserver-legacy-service-account-token-tracking";

/**
 * kube-controller-manager logs an error without this ConfigMap. kube-apiserver always writes it; here only a tenant
 * in which a controller manager is elected pays for it.
 */
export const tokenTracking: Controller<ControllerContext> = {
  name: "token-tracking",
  runsBeforeAnswer: true,

  triggers({ resource: { group, kind }, previous, next }) {
    const isNewLease = kind === "Lease" && group === "coordination.k8s.io" && !previous;
    const { namespace, name } = (isNewLease && next?.metadata) || {};
    return namespace === NAMESPACE && name === "kube-controller-manager" ? [{ key: "" }] : [];
  },

  async reconcile(_key, { client, now }) {
    const data = { since: timestamp(now()).slice(0, "YYYY-MM-DD".length) };
    try {
      await client.resource(core.configMaps, NAMESPACE).create({ metadata: { name: NAME }, data });
    } catch (error) {
      // It may be there already, and no refusal may fail the election that waits for this job.
      if (!(error instanceof StatusError)) throw error;
    }
    return undefined;
  },
};
