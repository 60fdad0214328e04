import type { Change, Controller, Reference, Trigger } from "../../machinery/controller.ts";
import type { OwnerReference } from "../../machinery/generated/meta.v1.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { ownerEntry } from "../../machinery/store/keys.ts";
import type { ControllerContext, Located } from "../context.ts";
import { amend, collect, disown } from "./dependents.ts";
import { Owners, stateOf } from "./owners.ts";
import { asDefinition, type KindJob, resume, upgrade } from "./unserved.ts";

/** A job is about one owner, so a burst of its dependents makes one job. */
type OwnerJob = Reference & {
  readonly isGone?: boolean;
  /** A dependent has stopped blocking it, and nothing else has happened. */
  readonly isFreed?: boolean;
};

const WRITES_PER_RUN = 200;
const MAX_WRITES_PER_RUN = 5000;
/** Deletions that are under way together share a flush to disk, and wait for a webhook together. */
const AT_ONCE = 20;
const GATHER_MS = 50;
/** How often to look again at an owner that waits for a dependent, should the dependent's own job not come. */
const RECHECK_MS = 3_600_000;

function keyOf({ apiVersion, kind, name, uid, namespace, isGone, isFreed }: OwnerJob): string {
  return JSON.stringify({ apiVersion, kind, name, uid, namespace, isGone, isFreed });
}

function asOwner({ resource: { apiVersion, kind }, previous, next }: Change): Trigger[] {
  const { name = "", uid = "", namespace } = (previous ?? next)?.metadata ?? {};
  if (!next) return [{ key: keyOf({ apiVersion, kind, name, uid, namespace, isGone: true }), ifTerm: ownerEntry(uid) }];
  const state = stateOf(next.metadata);
  const hasMoved = state !== "alive" && (!previous || state !== stateOf(previous.metadata));
  return hasMoved ? [{ key: keyOf({ apiVersion, kind, name, uid, namespace }) }] : [];
}

/** A new reference may name an owner that is gone already, and one that stops blocking may free its owner. */
function asDependent({ previous, next, now }: Change): Trigger[] {
  const [before = [], after = []] = [previous?.metadata.ownerReferences, next?.metadata.ownerReferences];
  if (before.length + after.length === 0) return [];
  const uids = (references: OwnerReference[]): Set<string> => new Set(references.map(({ uid }) => uid));
  const [named, blocked] = [uids(before), uids(after.filter(({ blockOwnerDeletion }) => blockOwnerDeletion))];
  const { namespace } = (next ?? previous)?.metadata ?? {};
  return [
    ...after.filter(({ uid }) => !named.has(uid)),
    ...before
      .filter(({ uid, blockOwnerDeletion }) => blockOwnerDeletion && !blocked.has(uid))
      .map((reference) => ({ ...reference, isFreed: true })),
  ].map((reference) => {
    const owner = { ...reference, namespace };
    return { key: keyOf(owner), dueAt: now + GATHER_MS, unlessAlive: owner };
  });
}

function blocks({ metadata }: Located, uid: string): boolean {
  // An object that owns itself would wait for ever.
  if (metadata.uid === uid) return false;
  return metadata.ownerReferences?.some((owner) => owner.uid === uid && owner.blockOwnerDeletion) ?? false;
}

async function isStillBlocked({ inventory }: ControllerContext, uid: string): Promise<boolean> {
  for await (const dependent of inventory.dependentsOf(uid)) if (blocks(dependent, uid)) return true;
  return false;
}

async function* inGroups<T>(items: AsyncIterable<T>, size: number): AsyncGenerator<T[]> {
  let group: T[] = [];
  for await (const item of items) {
    if (group.push(item) < size) continue;
    yield group;
    group = [];
  }
  if (group.length) yield group;
}

async function reconcile(key: string, context: ControllerContext): Promise<number | undefined> {
  const { inventory, now } = context;
  const job: OwnerJob | KindJob | { isUpgrade: true } = JSON.parse(key);
  if ("isUpgrade" in job) return upgrade(context, keyOf);
  if ("isNewKind" in job) return resume(context, job, keyOf);
  const { uid } = job;
  const ref = inventory.resourceOfKind(job.apiVersion, job.kind);
  // Before looking: an owner that goes after the look then finds the link.
  if (ref && !job.isGone) await inventory.link(ref, uid);
  const owners = new Owners(context, job.isGone ? uid : undefined);
  const { state, found } = await owners.find(job);
  if (state === "alive" || (state === "unknown" && ref)) return undefined;
  // The owner's own job deletes its dependents, so one that goes need not have them all read again.
  if (job.isFreed && state === "waiting" && (await isStillBlocked(context, uid))) return undefined;

  let seen = 0;
  let writes = 0;
  let isBlocked = false;
  let isOwning = false;
  for await (const dependents of inGroups(inventory.dependentsOf(uid), AT_ONCE)) {
    if (state === "unknown") {
      await inventory.awaitKind(uid);
      // Its CRD may have come just before the marks.
      return inventory.resourceOfKind(job.apiVersion, job.kind) && now();
    }
    const haveWritten = await Promise.all(
      dependents.map((one) =>
        state === "orphaning" ? disown(context, one, uid).then(() => true) : collect(context, one, owners),
      ),
    );
    writes += haveWritten.filter(Boolean).length;
    seen += dependents.length;
    // Each run first reads past those that are done, so it does more the more those are.
    if (writes >= Math.min(Math.max(WRITES_PER_RUN, seen - writes), MAX_WRITES_PER_RUN)) break;
    isBlocked ||= dependents.some((one) => blocks(one, uid));
    isOwning = true;
  }
  if (writes > 0) return now();
  if (state === "waiting" && isBlocked) return now() + RECHECK_MS;
  if (found) {
    const done = state === "waiting" ? FOREGROUND_FINALIZER : ORPHAN_FINALIZER;
    await amend(context, found, { finalizers: found.metadata.finalizers?.filter((finalizer) => finalizer !== done) });
  } else if (ref && (job.isGone || !isOwning)) await inventory.unlink(ref, uid);
  return undefined;
}

/** Deletes objects whose owners are gone, and finishes foreground and orphaning deletions. */
export const garbageCollection: Controller<ControllerContext> = {
  name: "garbage-collection",
  triggers: (change) => [...asOwner(change), ...asDependent(change), ...asDefinition(change)],
  reconcile,
};
