// Calls the hook and applies its answer, until that changes nothing.

import { namespaces } from "../../apis/core/namespaces.ts";
import { webhookControllers } from "../../apis/webhookcontrollers/index.ts";
import type { KubeObject } from "../../client/index.ts";
import { deepEqual } from "../../machinery/json.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { type Child, groupChildren, observeChildren, wantedChildren, writeChildren } from "./children.ts";
import { SyncError } from "./context.ts";
import { hasFinalizer, intentOf, setFinalizer, setStatus } from "./parent.ts";
import type { Run } from "./run.ts";
import { GATHER_MS } from "./triggers.ts";

/** Answers in a row that may each change something. */
const MAX_ROUNDS = 8;
const MIN_RESYNC_MS = 100;
const MAX_RESYNC_MS = 366 * 24 * 3_600_000;

type Round = { readonly answer: Answer; readonly wroteChildren: boolean; readonly wroteStatus: boolean };

async function ask(run: Run, parent: KubeObject, children: readonly Child[]): Promise<Answer> {
  const { name, uid, generation, spec } = run.hook.controller;
  const { apiVersion, kind } = webhookControllers;
  run.context.hold(run.context.now() + spec.timeoutSeconds * 1000);
  return readAnswer(
    await run.hook.call({
      controller: { apiVersion, kind, metadata: { name, uid, generation }, spec },
      parent,
      children: groupChildren(run, parent, children),
      related: {},
      finalizing: Boolean(parent.metadata.deletionTimestamp),
      tenant: run.context.hooks.tenant,
    }),
  );
}

/** The garbage collector is then deleting or freeing the children, and must not be worked against. */
function isCollecting({ metadata: { deletionTimestamp, finalizers } }: KubeObject): boolean {
  return Boolean(
    deletionTimestamp && finalizers?.some((name) => name === FOREGROUND_FINALIZER || name === ORPHAN_FINALIZER),
  );
}

function isInTerminatingNamespace({ context }: Run, { metadata: { namespace } }: KubeObject): boolean {
  return Boolean(
    namespace && context.configuration.get<KubeObject>(namespaces, "", namespace)?.metadata.deletionTimestamp,
  );
}

async function playRound(run: Run, parent: KubeObject, observed: readonly Child[]): Promise<Round> {
  const answer = await ask(run, parent, observed);
  const wanted = wantedChildren(run, parent, answer.children);
  const isFinalized = answer.finalized && Boolean(parent.metadata.deletionTimestamp);
  const onlyDeletes = isFinalized || isInTerminatingNamespace(run, parent);
  const outcome = isCollecting(parent)
    ? undefined
    : await writeChildren(run, parent, { observed, wanted, onlyDeletes });
  const written = await setStatus(run, parent, answer.status);
  if (outcome?.error) throw outcome.error;
  if (isFinalized) await setFinalizer(run, written, false);
  return {
    answer,
    wroteChildren: outcome?.hasWritten ?? false,
    wroteStatus: !deepEqual(written.status, parent.status),
  };
}

function revisionsOf(children: readonly Child[]): string {
  return children.map(({ object }) => object.metadata.resourceVersion).join();
}

function resyncTime({ context }: Run, { resyncAfterSeconds: seconds }: Answer): number | undefined {
  if (seconds <= 0) return undefined;
  return context.now() + Math.ceil(Math.min(Math.max(seconds * 1000, MIN_RESYNC_MS), MAX_RESYNC_MS));
}

/** Returns when to look at the parent again, if at all. */
export async function settle(run: Run, found: KubeObject): Promise<number | undefined> {
  const { context, id, client, parents, hook } = run;
  let parent = await setFinalizer(run, found, hook.controller.spec.finalizer ?? false);
  if (parent.metadata.deletionTimestamp && !hasFinalizer(id, parent)) return undefined;
  let children = await observeChildren(run, parent);
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const { answer, wroteChildren, wroteStatus } = await playRound(run, parent, children);
    if (!wroteChildren && !wroteStatus) return resyncTime(run, answer);
    if (!(await hook.refresh())) return context.now();
    const next = await client.resource(parents).getOrUndefined(parent);
    if (!next) return undefined;
    const observed = await observeChildren(run, next);
    // What others change is news, and does not count against the hook.
    const isNews = !wroteChildren && revisionsOf(observed) !== revisionsOf(children);
    if (isNews || !deepEqual(intentOf(next), intentOf(parent))) return context.now() + GATHER_MS;
    [parent, children] = [next, observed];
  }
  throw new SyncError(
    "NeverSettles",
    `${MAX_ROUNDS} answers in a row each changed the status or a child: the hook must give the same answer for the same objects`,
  );
}
