import { boundExports } from "../../apis/kcp/bound.ts";
import { nameOfRule, resourceOfRule, webhookControllers } from "../../apis/webhookcontrollers/index.ts";
import type { KubeObject } from "../../client/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import { printJson } from "../../machinery/json.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import { hasReason, StatusError } from "../../machinery/status.ts";
import { digestOf } from "../../machinery/sync-signature.ts";
import type { ControllerContext } from "../context.ts";
import { type Hook, type Hooks, NoRoom, type Setback, SyncError } from "./context.ts";
import { backOff } from "./failure.ts";
import { intentOf, setFinalizer } from "./parent.ts";
import type { Run } from "./run.ts";
import { settle } from "./settle.ts";
import { GATHER_MS, parseSyncKey, SYNC_JOB, type SyncKey, syncJob, syncTriggers } from "./triggers.ts";

type Attempt = { readonly dueAt?: number; readonly hasSucceeded?: boolean };

/** Nothing tells a job that its tenant has been resumed. */
const WHILE_SUSPENDED_MS = 60_000;
/** The server had no memory to spare, which is no failure of the hook's. */
const WHEN_BUSY_MS = 250;

function ownedBy({ controller }: Hook, hooks: Hooks): ResourceSummary[] {
  return (controller.spec.owns ?? []).map((rule) => {
    const resource = hooks.resource(resourceOfRule(rule));
    if (!resource) throw new SyncError("ResourceNotServed", `${nameOfRule(rule)} is not served in ${rule.apiVersion}`);
    return resource;
  });
}

/** Changes when a user may have mended what kept the hook from settling. */
function subjectOf({ controller }: Hook, parent: KubeObject): Promise<string> {
  return digestOf(printJson([controller.uid, controller.generation, intentOf(parent)]));
}

async function attempt(run: Omit<Run, "owned">, parent: KubeObject, earlier: Setback | undefined): Promise<Attempt> {
  const { context, id, hook } = run;
  // Others may react to what such a hook writes, and their changes must not cut its wait short.
  const isWaiting = earlier?.reason === "NeverSettles" && earlier.dueAt > context.now();
  if (isWaiting && earlier.subject === (await subjectOf(hook, parent))) return { dueAt: earlier.dueAt };
  try {
    return { dueAt: await settle({ ...run, owned: ownedBy(hook, context.hooks) }, parent), hasSucceeded: true };
  } catch (cause) {
    if (cause instanceof NoRoom) return { dueAt: context.now() + WHEN_BUSY_MS };
    const error =
      cause instanceof StatusError
        ? new SyncError(cause.code === 429 ? "ServerBusy" : "ParentRefused", cause.message)
        : cause;
    if (!(error instanceof SyncError)) throw error;
    const latest = await run.client.resource(run.parents).getOrUndefined(parent);
    const isOvertaken =
      hasReason(cause, "Conflict") && latest?.metadata.resourceVersion !== parent.metadata.resourceVersion;
    if (isOvertaken || latest?.metadata.uid !== parent.metadata.uid) return { dueAt: context.now() + GATHER_MS };
    return { dueAt: await backOff(context, { id, parent, subject: await subjectOf(hook, parent), error, earlier }) };
  }
}

/** A parent that the controller does not reach, because either has gone or a claim has, must not wait for it. */
async function release(hooks: Hooks, { id, resource, parent: { namespace, name } }: SyncKey): Promise<void> {
  const [client, parents] = [hooks.clientOf(id), hooks.resource(resource)];
  const parent = parents && (await client.resource(parents, namespace).getOrUndefined(name));
  if (parent) await setFinalizer({ id, client, parents }, parent, false);
}

async function reconcile(key: string, context: ControllerContext): Promise<number | undefined> {
  const { hooks, now } = context;
  const job = parseSyncKey(key);
  const { id, resource } = job;
  // A child in another store queues its job there. One store makes all calls for a parent, so never two at once.
  if (!hooks.isBeside(resource)) return void (await hooks.queueBeside(resource, [syncJob(job)]));

  using hook = await hooks.open(id, resource);
  if (hook?.isSuspended) return now() + WHILE_SUSPENDED_MS;
  const earlier = await hooks.setbacks.get(id, job.parent);
  const parents = hook && hooks.resource(resourceOfRule(hook.controller.spec.for));
  const parent = parents && (await hook.client.resource(parents, job.parent.namespace).getOrUndefined(job.parent.name));
  // A version that is not served yet is no reason to give the parent up.
  if (!parent && (!hook || parents)) await release(hooks, job);
  const { dueAt, hasSucceeded }: Attempt = parent
    ? await attempt({ context, id, hook, client: hook.client, parents }, parent, earlier)
    : { hasSucceeded: true };
  if (earlier && hasSucceeded) await hooks.setbacks.set(id, job.parent);
  return dueAt;
}

/** Brings one parent up to date for one WebhookController. Each controller has a lane, so none waits for another's hook. */
export const webhookSync: Controller<ControllerContext> = {
  name: SYNC_JOB,
  triggers: syncTriggers,
  triggersDependOn: [webhookControllers, boundExports],
  reconcile: (key, context) => reconcile(key, context).finally(context.hooks.report),
};
