import { resourceOfRule } from "../../apis/webhookcontrollers/index.ts";
import { controllerOf } from "../../client/runtime/reconciliation.ts";
import { type Change, jobKind, type Origin, type Trigger } from "../../machinery/controller.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { Job } from "../../machinery/store/rpc.ts";
import type { ResourceRule } from "../../machinery/webhook-controller.ts";
import { type Assignment, assignmentsIn } from "./assignments.ts";
import type { ControllerId, ParentName } from "./context.ts";
import { printId, USERNAME_PREFIX, usernameOf } from "./identity.ts";

/** It names the resource, since the controller may be gone while its finalizer is still there. */
export type SyncKey = { readonly id: ControllerId; readonly resource: GroupResource; readonly parent: ParentName };

export const SYNC_JOB = "webhook-controller";
/** How long a change waits for the next, so that a burst makes one call. A new object does not wait. */
export const GATHER_MS = 50;
/** Two hooks that undo each other's work must not run flat out. */
const AFTER_OTHER_HOOK_MS = 200;

function printSyncKey({ id, resource: { group, plural }, parent: { namespace = "", name } }: SyncKey): string {
  return JSON.stringify([id.provider ?? "", id.name, group, plural, namespace, name]);
}

export function parseSyncKey(key: string): SyncKey {
  const [provider, controller = "", group = "", plural = "", namespace, name = ""]: string[] = JSON.parse(key);
  const id = { name: controller, provider: provider || undefined };
  return { id, resource: { group, plural }, parent: { namespace: namespace || undefined, name } };
}

export function syncJob(key: SyncKey): Job {
  return { kind: jobKind(SYNC_JOB, printId(key.id)), key: printSyncKey(key) };
}

export function covers(rule: ResourceRule, { group, plural }: GroupResource): boolean {
  return rule.resource === plural && resourceOfRule(rule).group === group;
}

function* parentsOf(assignment: Assignment, change: Change, { resourceOfKind }: Origin): Generator<ParentName> {
  const { resource, previous, next } = change;
  const { name = "", namespace } = (next ?? previous)?.metadata ?? {};
  if (covers(assignment.for, resource)) yield { namespace, name };
  if (!assignment.owns.some((rule) => covers(rule, resource))) return;
  for (const child of [previous, next]) {
    const owner = child && controllerOf(child);
    const served = owner && resourceOfKind(owner.apiVersion, owner.kind);
    if (served && covers(assignment.for, served))
      yield { namespace: served.isNamespaced ? namespace : undefined, name: owner.name };
  }
}

function delayOf({ previous, next }: Change, { username }: Origin): number {
  if (!previous) return 0;
  return next && username.startsWith(USERNAME_PREFIX) ? AFTER_OTHER_HOOK_MS : GATHER_MS;
}

/** A controller's own writes queue nothing for the parent at hand: its job looks again, and counts how often. */
export function syncTriggers(change: Change, origin: Origin): Trigger[] {
  const triggers: Trigger[] = [];
  for (const assignment of assignmentsIn(change.configuration)) {
    const parents = [...parentsOf(assignment, change, origin)];
    // An object can be one parent's child and a parent itself.
    const isNested = covers(assignment.for, change.resource) && parents.length > 1;
    if (origin.username === usernameOf(assignment.id) && !isNested) continue;
    const { id } = assignment;
    for (const parent of parents) {
      const key = printSyncKey({ id, resource: resourceOfRule(assignment.for), parent });
      triggers.push({ key, lane: printId(id), dueAt: change.now + delayOf(change, origin) });
    }
  }
  return triggers;
}
