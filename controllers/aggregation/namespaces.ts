import { availabilityOf } from "../../apis/apiregistration/availability.ts";
import { apiServices } from "../../apis/apiregistration/index.ts";
import type { APIService } from "../../apis/generated/apiregistration.v1.ts";
import type { Controller } from "../../machinery/controller.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { ControllerContext } from "../context.ts";
import { namespaceDeletion } from "../namespace-deletion.ts";

function mayHoldUp(object: KubeObject | undefined): boolean {
  const apiService = object as APIService | undefined;
  return apiService?.spec.service !== undefined && availabilityOf(apiService)?.status !== "True";
}

/** A namespace that a dead backend holds up is tried ever more rarely. This has it tried as soon as that is over. */
export const namespaceResumption: Controller<ControllerContext> = {
  name: "apiservice-namespaces",

  triggers: ({ resource, previous, next }) =>
    resource === apiServices && mayHoldUp(previous) && !mayHoldUp(next) ? [{ key: "" }] : [],

  async reconcile(_key, { aggregation }) {
    await aggregation.queueForTerminating(namespaceDeletion.name);
    return undefined;
  },
};
