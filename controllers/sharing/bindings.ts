// The controllers of a consumer.

import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import {
  apiBindings,
  BINDING_JOB,
  bindingsIn,
  exportNamedBy,
  parseExportName,
  printExportName,
} from "../../apis/kcp/bindings.ts";
import { type BoundExport, boundExports } from "../../apis/kcp/bound.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import type { APIBinding } from "../../apis/kcp/types.ts";
import { anyIsTrue } from "../../machinery/conditions.ts";
import type { Change, Controller } from "../../machinery/controller.ts";
import type { ControllerContext } from "../context.ts";

/** Objects often go in a burst, and one look after it will do. */
const GATHER_MS = 100;
const ASK_AGAIN_MS = 300_000;

function keyOfBinding({ previous, next, configuration }: Change): string {
  return printExportName(exportNamedBy(((next ?? previous) as APIBinding).spec.reference.export, configuration));
}

export const apiBinding: Controller<ControllerContext> = {
  name: BINDING_JOB,

  // A binding's kinds are served, and a withdrawn claim's copies gone, before its write is acknowledged.
  runsBeforeAnswer: true,

  triggers(change) {
    const { resource, previous, next, configuration, now } = change;
    const isChanged = previous?.metadata.generation !== next?.metadata.generation || !next;
    if (isVersionOf(resource, apiBindings)) {
      // Any edit has one that is not ready try again.
      const isWaiting =
        next?.metadata.deletionTimestamp || !anyIsTrue((next as APIBinding | undefined)?.status?.conditions, "Ready");
      return isChanged || isWaiting ? [{ key: keyOfBinding(change) }] : [];
    }
    // A name that a binding waits for may have come free.
    if (!previous || !isChanged || (resource !== customResourceDefinitions && resource !== boundExports)) return [];
    return bindingsIn(configuration).map(({ reference }) => ({
      key: printExportName(exportNamedBy(reference, configuration)),
      dueAt: now,
    }));
  },

  reconcile: async (key, { sharing, now }) =>
    (await sharing.settle(parseExportName(key))) ? undefined : now() + ASK_AGAIN_MS,
};

/** Deletes the objects of a deleted binding, and brings stored objects to a new storage version. */
export const boundObjectUpkeep: Controller<ControllerContext> = {
  name: "bound-objects",

  triggers(change) {
    const { resource, next, now } = change;
    const { export: key, isTerminating } = resource.definedBy ?? {};
    if (key && isTerminating && !next) return [{ key, dueAt: now + GATHER_MS }];
    if (isVersionOf(resource, apiBindings) && next?.metadata.deletionTimestamp) return [{ key: keyOfBinding(change) }];
    const kinds = resource === boundExports ? (next as BoundExport | undefined)?.spec.resources : undefined;
    return kinds?.some(({ storageVersions }) => storageVersions.length > 1) ? [{ key: next?.metadata.name ?? "" }] : [];
  },

  async reconcile(key, { sharing, now }) {
    const name = parseExportName(key);
    const left = await sharing.keepUp(name);
    // The last object's going queues this job, unless that request began before the binding was deleted.
    if (left !== "done") return left === "more" ? now() : now() + ASK_AGAIN_MS;
    await sharing.settle(name);
    return undefined;
  },
};
