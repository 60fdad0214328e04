import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { boundExports } from "../../apis/kcp/bound.ts";
import { apiExports, type ExportView, exportIn } from "../../apis/kcp/exports.ts";
import { isVersionOf } from "../../apis/kcp/older-version.ts";
import { splitSchemaName } from "../../apis/kcp/resource-schemas.ts";
import {
  type ControllerView,
  nameOfRule,
  resourceOfRule,
  webhookControllers,
} from "../../apis/webhookcontrollers/index.ts";
import { truth, withCondition } from "../../machinery/conditions.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import { qualified } from "../../machinery/object.ts";
import type {
  ResourceRule,
  WebhookController,
  WebhookControllerSpec,
  WebhookControllerStatus,
} from "../../machinery/webhook-controller.ts";
import type { ControllerContext } from "../context.ts";
import { type Setback, STATUS_JOB } from "./context.ts";
import { changesView } from "./sweep.ts";

type Cause = { readonly reason: string; readonly message: string };

const MAX_LISTED_FAILURES = 20;
/** An attempt that is this late is not coming: its tenant has gone, or no longer has the controller. */
const OVERDUE_MS = 900_000;
const READY: Cause = { reason: "Ready", message: "no parent is failing" };

/** Whether a write may change which resources are served, or what an export shares. */
function redefines(change: Change): boolean {
  const { resource } = change;
  const isDefinition =
    resource === customResourceDefinitions || resource === boundExports || isVersionOf(resource, apiExports);
  return isDefinition && changesView(change);
}

function triggers(change: Change): Trigger[] {
  const { resource, previous, next, configuration } = change;
  if (redefines(change))
    return [...configuration.table<ControllerView>(webhookControllers).values()].map(({ name }) => ({ key: name }));
  const isNewSpec = resource === webhookControllers && previous?.metadata.generation !== next?.metadata.generation;
  return isNewSpec ? [{ key: (next ?? previous)?.metadata.name ?? "" }] : [];
}

function faultOfExport(view: ExportView | undefined, name: string, rules: readonly ResourceRule[]): Cause | undefined {
  if (!view) return { reason: "ExportNotFound", message: `this tenant has no APIExport ${name}` };
  const shared = [
    ...view.schemas.map(splitSchemaName).map(({ name, group }) => qualified(name, group)),
    ...view.claims.map(({ resource, group }) => qualified(resource, group ?? "")),
  ];
  const missing = rules.map(nameOfRule).find((resource) => !shared.includes(resource));
  return missing
    ? { reason: "ResourceNotServed", message: `the APIExport ${name} neither exports nor claims ${missing}` }
    : undefined;
}

function faultOfSpec({ hooks, configuration }: ControllerContext, spec: WebhookControllerSpec): Cause | undefined {
  const rules = [spec.for, ...(spec.owns ?? [])];
  if (spec.export) return faultOfExport(exportIn(configuration, spec.export), spec.export, rules);
  const missing = rules.find((rule) => !hooks.resource(resourceOfRule(rule)));
  return (
    missing && { reason: "ResourceNotServed", message: `${nameOfRule(missing)} is not served in ${missing.apiVersion}` }
  );
}

function faultOfParent({ tenant, namespace, name, reason, message }: Setback, home: string): Cause {
  const where = tenant === home ? "" : ` in the tenant ${tenant}`;
  return { reason, message: `${namespace ? `${namespace}/` : ""}${name}${where}: ${message}` };
}

async function reconcile(name: string, context: ControllerContext): Promise<number | undefined> {
  const { client, hooks, now } = context;
  const controllers = client.resource<WebhookController>({ ...webhookControllers, type: undefined });
  const controller = await controllers.getOrUndefined(name);
  const { some, total } = await hooks.setbacks.sample(name, now() - OVERDUE_MS);
  if (controller) {
    const fault = faultOfSpec(context, controller.spec) ?? (some[0] && faultOfParent(some[0], hooks.tenant));
    const ready = { type: "Ready", status: truth(!fault), ...(fault ?? READY) };
    const failures = some.slice(0, MAX_LISTED_FAILURES).map(({ subject: _subject, dueAt: _dueAt, ...shown }) => shown);
    const status: WebhookControllerStatus = {
      observedGeneration: Number(controller.metadata.generation),
      conditions: withCondition(controller.status?.conditions, ready, now()),
      failing: total,
      failures: failures.length ? failures : undefined,
    };
    if (!deepEqual(status, controller.status)) await controllers.updateStatus({ ...controller, status });
  }
  return total ? Math.min(now(), ...some.map(({ dueAt }) => dueAt)) + OVERDUE_MS + 1 : undefined;
}

/** Sums up, in a WebhookController's status, how its parents are faring. */
export const webhookStatus: Controller<ControllerContext> = { name: STATUS_JOB, triggers, reconcile };
