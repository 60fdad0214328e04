import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { apiBindings } from "../../apis/kcp/bindings.ts";
import { type BoundExport, boundExports, boundExportsIn } from "../../apis/kcp/bound.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import { nameOfRule, resourceOfRule, webhookControllers } from "../../apis/webhookcontrollers/index.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { WebhookController } from "../../machinery/webhook-controller.ts";
import type { ControllerContext } from "../context.ts";
import { type Assignment, assignmentsFrom, assignmentsIn } from "./assignments.ts";
import type { ControllerId } from "./context.ts";
import { syncJob } from "./triggers.ts";

type Sweep = { readonly id: ControllerId; readonly resource: GroupResource; readonly after?: string };

function sweepOf({ id, for: rule }: Pick<Assignment, "id" | "for">): Trigger {
  const { group, plural } = resourceOfRule(rule);
  return { key: JSON.stringify({ id, resource: { group, plural } } satisfies Sweep) };
}

export function changesView({ resource, previous, next }: Change): boolean {
  const [before, after] = [previous, next].map((object) => object && resource.configurationView?.(object));
  return !deepEqual(before, after);
}

/** The controllers to which a write of a CRD gives a resource, or from which it takes one. */
function affectedByDefinition(change: Change): Assignment[] {
  const { resource, previous, next, configuration } = change;
  if (resource !== customResourceDefinitions) return [];
  const name = (next ?? previous)?.metadata.name;
  const users = [...assignmentsIn(configuration)].filter((one) =>
    [one.for, ...one.owns].some((rule) => nameOfRule(rule) === name),
  );
  return users.length && changesView(change) ? users : [];
}

/** The providers' controllers that come, go or change, or that reach other objects from now on. */
function affectedByBinding(change: Change): Assignment[] {
  const { resource, previous, next, configuration } = change;
  if (resource === boundExports) {
    const [before, after] = [previous, next].map(
      (bound) => bound && { ...(bound as BoundExport).spec, rulesAt: undefined },
    );
    return deepEqual(before, after) ? [] : [before, after].flatMap((bound) => (bound ? assignmentsFrom(bound) : []));
  }
  if (!isVersionOf(resource, apiBindings) || !changesView(change)) return [];
  const name = (next ?? previous)?.metadata.name;
  return boundExportsIn(configuration).flatMap((bound) => (bound.binding === name ? assignmentsFrom(bound) : []));
}

function triggers(change: Change): Trigger[] {
  const { resource, previous, next } = change;
  if (!resource.configurationView) return [];
  if (resource !== webhookControllers)
    return [...affectedByDefinition(change), ...affectedByBinding(change)].map(sweepOf);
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
