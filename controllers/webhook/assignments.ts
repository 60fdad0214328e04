import { type ControllerView, webhookControllers } from "../../apis/controllers/index.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { ResourceRule } from "../../machinery/webhook-controller.ts";
import type { ControllerId } from "./context.ts";

/** As much of a controller as it takes to tell which writes concern it. */
export type Assignment = {
  readonly id: ControllerId;
  readonly for: ResourceRule;
  readonly owns: readonly ResourceRule[];
};

/** The controllers that work in a tenant. */
export function* assignmentsIn(configuration: Configuration): Generator<Assignment> {
  for (const { name, spec } of configuration.table<ControllerView>(webhookControllers).values())
    if (!spec.export) yield { id: { name }, for: spec.for, owns: spec.owns ?? [] };
}
