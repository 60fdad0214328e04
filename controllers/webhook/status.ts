import { nameOfRule, resourceOfRule, webhookControllers } from "../../apis/controllers/index.ts";
import { truth, withCondition } from "../../machinery/conditions.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type {
  WebhookController,
  WebhookControllerSpec,
  WebhookControllerStatus,
} from "../../machinery/webhook-controller.ts";
import type { ControllerContext } from "../context.ts";
import { type Hooks, type Setback, STATUS_JOB } from "./context.ts";
import { affectedByDefinition } from "./sweep.ts";

type Cause = { readonly reason: string; readonly message: string };

const MAX_LISTED_FAILURES = 20;
/** An attempt that is this late is not coming: its tenant has gone, or no longer has the controller. */
const OVERDUE_MS = 900_000;
const READY: Cause = { reason: "Ready", message: "no parent is failing" };

function triggers(change: Change): Trigger[] {
  const { resource, previous, next } = change;
  if (resource !== webhookControllers)
    return affectedByDefinition(change).flatMap(({ id }) => (id.provider ? [] : [{ key: id.name }]));
  return next && previous?.metadata.generation !== next.metadata.generation ? [{ key: next.metadata.name ?? "" }] : [];
}

function faultOfSpec(hooks: Hooks, spec: WebhookControllerSpec): Cause | undefined {
  if (spec.export) return undefined;
  const missing = [spec.for, ...(spec.owns ?? [])].find((rule) => !hooks.resource(resourceOfRule(rule)));
  return (
    missing && { reason: "ResourceNotServed", message: `${nameOfRule(missing)} is not served in ${missing.apiVersion}` }
  );
}

function faultOfParent({ tenant, namespace, name, reason, message }: Setback, home: string): Cause {
  const where = tenant === home ? "" : ` in the tenant ${tenant}`;
  return { reason, message: `${namespace ? `${namespace}/` : ""}${name}${where}: ${message}` };
}

async function reconcile(name: string, { client, hooks, now }: ControllerContext): Promise<number | undefined> {
  const controllers = client.resource<WebhookController>({ ...webhookControllers, type: undefined });
  const controller = await controllers.getOrUndefined(name);
  const { some, total } = await hooks.setbacks.sample(name, now() - OVERDUE_MS);
  if (controller) {
    const fault = faultOfSpec(hooks, controller.spec) ?? (some[0] && faultOfParent(some[0], hooks.tenant));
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
