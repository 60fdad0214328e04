import { withDefinitionCondition } from "../apis/apiextensions/conditions.ts";
import { CLEANUP_FINALIZER, customResourceDefinitions } from "../apis/apiextensions/index.ts";
import type { DefinitionView } from "../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../apis/generated/apiextensions.v1.ts";
import type { Controller } from "../machinery/controller.ts";
import { withMetadata } from "../machinery/object.ts";
import type { ControllerContext } from "./context.ts";

const DELETES_PER_RUN = 1000;
/** Objects often go in a burst, and one look after it will do. */
const GATHER_MS = 100;
const MIN_WAIT_MS = 5000;

const IN_PROGRESS = {
  status: "True",
  reason: "InstanceDeletionInProgress",
  message: "CustomResource deletion is in progress",
};
const COMPLETED = { status: "False", reason: "InstanceDeletionCompleted", message: "removed all instances" };

function terminating(crd: CustomResourceDefinition, stage: typeof COMPLETED, now: number): CustomResourceDefinition {
  return withDefinitionCondition(crd, { type: "Terminating", ...stage }, now);
}

/** Deletes the objects of a deleted CRD, waits for their finalizers, and then lets the CRD go. */
export const definitionCleanup: Controller<ControllerContext> = {
  name: "crd-cleanup",

  triggers({ resource, next, now }) {
    if (resource.definedBy?.isTerminating && !next) return [{ key: resource.definedBy.name, dueAt: now + GATHER_MS }];
    return resource === customResourceDefinitions && next?.metadata.deletionTimestamp
      ? [{ key: next.metadata.name ?? "" }]
      : [];
  },

  async reconcile(name, context) {
    const { configuration, definitions } = context;
    const view = configuration.get<DefinitionView>(customResourceDefinitions, "", name);
    const crd = view?.isTerminating ? await definitions.read(view) : undefined;
    const { finalizers = [], deletionTimestamp = "" } = crd?.metadata ?? {};
    if (!view || !crd || !finalizers.includes(CLEANUP_FINALIZER)) return undefined;

    const found = await definitions.deleteObjects(view, DELETES_PER_RUN);
    const now = context.now();
    if (found === "none") {
      const rest = finalizers.filter((finalizer) => finalizer !== CLEANUP_FINALIZER);
      await definitions.writeStatus(crd, withMetadata(terminating(crd, COMPLETED, now), { finalizers: rest }));
      return undefined;
    }
    await definitions.writeStatus(crd, terminating(crd, IN_PROGRESS, now));

    // The last object's going queues this job, unless that request began before the CRD was deleted.
    return found === "deleted" ? now : now + Math.max(MIN_WAIT_MS, now - Date.parse(deletionTimestamp));
  },
};
