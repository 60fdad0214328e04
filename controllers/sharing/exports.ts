// The controllers of a provider.

import { resources as admissionRules } from "../../apis/admissionregistration/index.ts";
import { ATTACHMENTS } from "../../apis/kcp/attachments.ts";
import { apiExports, EXPORT_STATUS_JOB, exportsIn } from "../../apis/kcp/exports.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import { apiResourceSchemas } from "../../apis/kcp/resource-schemas.ts";
import { apiExportEndpointSlices } from "../../apis/kcp/slices.ts";
import type { APIExport, APIExportEndpointSlice } from "../../apis/kcp/types.ts";
import type { Change, Controller } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { ControllerContext } from "../context.ts";

/** The exports whose own spec, or one of whose schemas, a write changes. */
function exportsChangedBy({ resource, previous, next, configuration }: Change): string[] {
  const { name = "" } = (next ?? previous)?.metadata ?? {};
  if (isVersionOf(resource, apiExports))
    return previous?.metadata.generation === next?.metadata.generation ? [] : [name];
  if (resource !== apiResourceSchemas || (previous && next)) return [];
  return exportsIn(configuration).flatMap((view) => (view.schemas.includes(name) ? view.name : []));
}

export const exportRollout: Controller<ControllerContext> = {
  name: "export-rollout",

  // The first page of consumers has a change before it is acknowledged.
  runsBeforeAnswer: true,

  triggers(change) {
    const { resource, configuration } = change;
    const isDelivered = admissionRules.includes(resource) || ATTACHMENTS.some(({ source }) => source === resource);
    const names = isDelivered ? exportsIn(configuration).map(({ name }) => name) : exportsChangedBy(change);
    return names.map((key) => ({ key }));
  },

  async reconcile(name, { sharing, queue }) {
    // What a job returns before an answer is not heard.
    if (!(await sharing.rollOut(name))) await queue([name]);
    return undefined;
  },
};

export const exportStatus: Controller<ControllerContext> = {
  name: EXPORT_STATUS_JOB,
  runsBeforeAnswer: true,

  triggers(change) {
    const { resource, previous, next } = change;
    if (resource === apiExportEndpointSlices)
      return previous && next ? [] : [{ key: ((next ?? previous) as APIExportEndpointSlice).spec.export.name }];
    const urlsOf = (object: unknown): { url: string }[] | undefined =>
      (object as APIExport | undefined)?.status?.virtualWorkspaces;
    const hasMoved = next && isVersionOf(resource, apiExports) && !deepEqual(urlsOf(previous), urlsOf(next));
    return (hasMoved ? [next.metadata.name ?? ""] : exportsChangedBy(change)).map((key) => ({ key }));
  },

  // A consumer that comes, goes or changes asks for `NAME recount`.
  async reconcile(key, { sharing }) {
    const [name = "", isRecount] = key.split(" ");
    await (isRecount ? sharing.recount(name) : sharing.writeStatus(name));
    return undefined;
  },
};
