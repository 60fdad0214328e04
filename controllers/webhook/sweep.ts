import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { nameOfRule, resourceOfRule, webhookControllers } from "../../apis/controllers/index.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { WebhookController } from "../../machinery/webhook-controller.ts";
import type { ControllerContext } from "../context.ts";
import { type Assignment, assignmentsIn } from "./assignments.ts";
import type { ControllerId } from "./context.ts";
import { syncJob } from "./triggers.ts";

type Sweep = { readonly id: ControllerId; readonly resource: GroupResource; readonly after?: string };

function sweepOf({ id, for: rule }: Pick<Assignment, "id" | "for">): Trigger {
  const { group, plural } = resourceOfRule(rule);
  return { key: JSON.stringify({ id, resource: { group, plural } } satisfies Sweep) };
}

/** The controllers to which a write of a CRD gives a resource, or from which it takes one. */
export function affectedByDefinition({ resource, previous, next, configuration }: Change): Assignment[] {
  if (resource !== customResourceDefinitions) return [];
  const name = (next ?? previous)?.metadata.name;
  const users = [...assignmentsIn(configuration)].filter((one) =>
    [one.for, ...one.owns].some((rule) => nameOfRule(rule) === name),
  );
  if (users.length === 0) return [];
  const [before, after] = [previous, next].map((crd) => crd && resource.configurationView?.(crd));
  return deepEqual(before, after) ? [] : users;
}

function triggers(change: Change): Trigger[] {
  const { resource, previous, next } = change;
  if (resource !== webhookControllers) return affectedByDefinition(change).map(sweepOf);
  const { metadata, spec } = (next ?? previous) as WebhookController;
  if (spec.export || previous?.metadata.generation === next?.metadata.generation) return [];
  return [sweepOf({ id: { name: metadata.name ?? "" }, for: spec.for })];
}

/** Queues every parent of a controller that is new, changed or gone, a page at a time. */
export const webhookSweep: Controller<ControllerContext> = {
  name: "webhook-controller-sweep",
  triggers,
  async reconcile(key, { hooks, queue }) {
    const { id, resource, after }: Sweep = JSON.parse(key);
    const { names, next } = await hooks.namesOf(resource, after);
    await hooks.queueBeside(
      resource,
      names.map((parent) => syncJob({ id, resource, parent })),
    );
    if (next) await queue([JSON.stringify({ id, resource, after: next } satisfies Sweep)]);
    return undefined;
  },
};
