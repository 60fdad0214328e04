import * as v from "valibot";
import type { Configuration } from "../../machinery/configuration.ts";
import type { BoundExportSpec } from "../kcp/bound.ts";
import { type ControllerView, webhookControllers } from "./index.ts";

const rule = v.object({ apiVersion: v.string(), resource: v.string() });
const attached = v.array(v.object({ name: v.string(), version: v.string(), for: rule, owns: v.array(rule) }));

/** What a consumer needs to tell which of its writes concern a provider's controller. The rest is read at each call. */
export type AttachedController = v.InferOutput<typeof attached>[number];

export const controllerAttachment = {
  name: "webhookControllers",
  source: webhookControllers,
  of(provider: Configuration, exportName: string): AttachedController[] | undefined {
    const controllers = provider
      .table<ControllerView>(webhookControllers)
      .inNamespace("")
      .filter(({ view }) => view.spec.export === exportName)
      .map(({ view: { name, uid, generation, spec } }) => ({
        name,
        version: `${uid} ${generation}`,
        for: spec.for,
        owns: spec.owns ?? [],
      }));
    return controllers.length ? controllers : undefined;
  },
};

/** An attachment has no schema, and a snapshot may bring anything. */
export function controllersAttachedTo({ attachments }: BoundExportSpec): readonly AttachedController[] {
  const controllers = attachments[controllerAttachment.name];
  return controllers && v.is(attached, controllers) ? controllers : [];
}
