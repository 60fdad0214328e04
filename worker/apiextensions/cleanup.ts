import { withDefinitionCondition } from "../../apis/apiextensions/conditions.ts";
import { CLEANUP_FINALIZER, customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import type { DefinitionView } from "../../apis/apiextensions/view.ts";
import type { CustomResourceDefinition } from "../../apis/generated/apiextensions.v1.ts";
import type { Controller } from "../../machinery/controller.ts";
import { parseJson } from "../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../machinery/object.ts";
import type { Call } from "../contracts/call.ts";
import { withoutAdmission } from "../contracts/call.ts";
import type { JobContext } from "../loopback/jobs.ts";
import { deletePage } from "../registry/delete.ts";
import { listRange } from "../storage/list.ts";
import { rangeOf } from "../storage/range.ts";
import { Storage } from "../storage/storage.ts";
import { readDefinition, writeStatus } from "./definitions.ts";
import { storedResource } from "./index.ts";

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

/** Deletes some of a CRD's objects, and tells what it found. */
async function sweep(call: Call, view: DefinitionView): Promise<"none" | "deleted" | "held"> {
  const resource = await storedResource(call, view);
  if (!resource) return "none";
  // As in Kubernetes, admission has no say: a CRD often goes together with the webhooks that guard its objects.
  const storage = await Storage.open(withoutAdmission(call), resource);
  let [seen, deleted] = [0, 0];
  for await (const entries of (await listRange(storage, rangeOf(resource, "", {}), {})).batches()) {
    const live = entries.filter(({ body }) => !parseJson<KubeObject>(body).metadata.deletionTimestamp);
    await deletePage(storage, live.slice(0, DELETES_PER_RUN - deleted), {});
    seen += entries.length;
    deleted += live.length;
    if (deleted >= DELETES_PER_RUN) break;
  }
  return deleted ? "deleted" : seen ? "held" : "none";
}

function terminating(crd: CustomResourceDefinition, stage: typeof COMPLETED): CustomResourceDefinition {
  return withDefinitionCondition(crd, { type: "Terminating", ...stage }, Date.now());
}

/** Deletes the objects of a deleted CRD, waits for their finalizers, and then lets the CRD go. */
export const definitionCleanup: Controller<JobContext> = {
  name: "crd-cleanup",

  triggers({ resource, next, now }) {
    if (resource.definedBy?.isTerminating && !next) return [{ key: resource.definedBy.name, dueAt: now + GATHER_MS }];
    return resource === customResourceDefinitions && next?.metadata.deletionTimestamp
      ? [{ key: next.metadata.name ?? "" }]
      : [];
  },

  async reconcile(name, { call }) {
    const view = call.cluster.configuration.get<DefinitionView>(customResourceDefinitions, "", name);
    const crd = view?.isTerminating ? await readDefinition(call, view) : undefined;
    const { finalizers = [], deletionTimestamp = "" } = crd?.metadata ?? {};
    if (!view || !crd || !finalizers.includes(CLEANUP_FINALIZER)) return undefined;

    const found = await sweep(call, view);
    if (found === "none") {
      const rest = finalizers.filter((finalizer) => finalizer !== CLEANUP_FINALIZER);
      await writeStatus(call, crd, withMetadata(terminating(crd, COMPLETED), { finalizers: rest }));
      return undefined;
    }
    await writeStatus(call, crd, terminating(crd, IN_PROGRESS));
    const now = Date.now();
    // The last object's going queues this job, unless that request began before the CRD was deleted.
    return found === "deleted" ? now : now + Math.max(MIN_WAIT_MS, now - Date.parse(deletionTimestamp));
  },
};
