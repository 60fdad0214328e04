import { type BoundExportSpec, boundExportsIn } from "../../apis/kcp/bound.ts";
import { controllersAttachedTo } from "../../apis/webhookcontrollers/attachment.ts";
import { type ControllerView, webhookControllers } from "../../apis/webhookcontrollers/index.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { ResourceRule } from "../../machinery/webhook-controller.ts";
import type { ControllerId } from "./context.ts";

/** As much of a controller as it takes to tell which writes concern it. */
export type Assignment = {
  readonly id: ControllerId;
  readonly for: ResourceRule;
  readonly owns: readonly ResourceRule[];
};

export function assignmentsFrom(bound: BoundExportSpec): Assignment[] {
  return controllersAttachedTo(bound).map(({ name, ...rules }) => ({
    id: { name, provider: bound.provider },
    ...rules,
  }));
}

/** The controllers that work in a tenant: its own, and those of the exports that it binds. */
export function* assignmentsIn(configuration: Configuration): Generator<Assignment> {
  for (const { name, spec } of configuration.table<ControllerView>(webhookControllers).values())
    if (!spec.export) yield { id: { name }, for: spec.for, owns: spec.owns ?? [] };
  for (const bound of boundExportsIn(configuration)) yield* assignmentsFrom(bound);
}
