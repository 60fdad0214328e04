import { splitApiVersion } from "../../machinery/object.ts";
import { hasReason, ignoreNotFound } from "../../machinery/status.ts";
import { messageOf } from "../../machinery/text.ts";
import type { Client } from "../client.ts";
import type { Selection } from "../collection.ts";
import { type ApiObject, keyOf, type ResourceRef } from "../ref.ts";
import type { Backoff } from "../timing.ts";
import { type ElectionOptions, whileLeading } from "./leader-election.ts";
import { controllerOf, type Reconciliation, reconciliationOf, type Tools, type WithStatus } from "./reconciliation.ts";
import { scopeOf } from "./scope.ts";
import { WorkQueue } from "./work-queue.ts";

type Outcome = { requeueAfterMs: number } | undefined;
type Reconcile<T extends WithStatus> = (object: T, tools: Reconciliation<T>) => Promise<Outcome> | Promise<void>;

export type ControllerOptions<T extends WithStatus> = Selection & {
  /** Its field manager, the source of its Events and the name of its Lease. */
  name?: string;
  /** Works in every consumer of this APIExport of the client's tenant, with one watch for each kind. */
  export?: string;
  for: ResourceRef<T>;
  /** A change to one of these reconciles the object that controls it. */
  owns?: readonly ResourceRef<ApiObject>[];
  /** A change to one of these reconciles the objects whose keys `keysOf` gives. */
  watches?: readonly { ref: ResourceRef<ApiObject>; keysOf(object: ApiObject): readonly string[] }[];
  /** Must be safe to repeat. A throw is retried with backoff. Not called for an object that is being deleted. */
  reconcile: Reconcile<T>;
  /** Added before the first reconcile; removed once `finalize` returns without asking to run again. */
  finalizer?: { name: string; finalize: Reconcile<T> };
  /** All namespaces, unless given. */
  namespace?: string;
  workers?: number;
  resyncMs?: number;
  backoff?: Backoff;
  /** Work only while holding a Lease. */
  leaderElection?: true | Partial<Omit<ElectionOptions, "onError">>;
  onError?: (error: unknown) => void;
};

export type Controller = {
  /** Resolves once the signal has aborted and the reconciles under way have ended. */
  run(client: Client, signal: AbortSignal): Promise<void>;
};

const DEFAULT_WORKERS = 4;

function controllerKeys(ref: ResourceRef<ApiObject>, dependent: ApiObject): string[] {
  const owner = controllerOf(dependent);
  if (owner?.kind !== ref.kind || splitApiVersion(owner.apiVersion).group !== splitApiVersion(ref.apiVersion).group)
    return [];
  const namespace = ref.isNamespaced ? dependent.metadata.namespace : undefined;
  return [keyOf({ metadata: { name: owner.name, namespace } })];
}

async function reconcileOne<T extends WithStatus>(
  { for: ref, finalizer, reconcile }: ControllerOptions<T>,
  object: T,
  tools: Tools,
): Promise<Outcome> {
  const { finalizers = [], deletionTimestamp, resourceVersion } = object.metadata;
  const isHeld = finalizer !== undefined && finalizers.includes(finalizer.name);
  const resource = tools.client.resource<ApiObject>(ref);
  const options = { fieldManager: tools.name, signal: tools.signal };

  if (deletionTimestamp) {
    if (!isHeld) return undefined;
    const outcome = await finalizer.finalize(object, reconciliationOf(ref, object, tools));
    if (outcome) return outcome;
    // Not by resourceVersion, which `finalize` may have moved by setting the status.
    const path = `/metadata/finalizers/${finalizers.indexOf(finalizer.name)}`;
    const patch = [
      { op: "test", path: "/metadata/uid", value: object.metadata.uid ?? "" },
      { op: "test", path, value: finalizer.name },
      { op: "remove", path },
    ] as const;
    await resource.jsonPatch(object, patch, options).catch(ignoreNotFound);
  } else if (finalizer && !isHeld) {
    // The watch brings this change back, and the first reconcile with it.
    const metadata = { resourceVersion, finalizers: [...finalizers, finalizer.name] };
    await resource.mergePatch(object, { metadata }, options).catch(ignoreNotFound);
  } else return (await reconcile(object, reconciliationOf(ref, object, tools))) ?? undefined;
  return undefined;
}

/** One term of office. It starts from fresh caches, since another leader may have been at work. */
async function work<T extends WithStatus>(
  options: ControllerOptions<T> & { name: string },
  client: Client,
  signal: AbortSignal,
): Promise<void> {
  const { name, namespace, owns = [], watches = [], onError = console.error } = options;
  const { informers, queueKey, toolsFor } = scopeOf(client, signal, { ...options, onError });
  const queue = new WorkQueue(options.backoff);
  signal.addEventListener("abort", () => queue.close());

  const primary = informers.for(options.for, options);
  primary.subscribe(({ object }) => queue.add(queueKey(keyOf(object), object)));
  const owned = owns.map((ref) => ({ ref, keysOf: (object: ApiObject) => controllerKeys(options.for, object) }));
  const related = [...owned, ...watches].map(({ ref, keysOf }) => {
    const informer = informers.for(ref, { namespace });
    informer.subscribe(({ object, previous }) => {
      for (const key of [...keysOf(object), ...(previous ? keysOf(previous) : [])]) queue.add(queueKey(key, object));
    });
    return informer;
  });
  await Promise.all([primary, ...related].map(({ synced }) => synced));
  if (signal.aborted) return;

  const worker = async (): Promise<void> => {
    for (let key = await queue.take(); key !== undefined; key = await queue.take()) {
      const object = primary.lister.get(key);
      try {
        const outcome = object && (await reconcileOne(options, object, toolsFor(object)));
        queue.forget(key);
        if (outcome) queue.addAfter(key, outcome.requeueAfterMs);
      } catch (cause) {
        queue.retry(key);
        // A conflict only means that the cache was behind.
        if (!signal.aborted && !hasReason(cause, "Conflict"))
          onError(new Error(`${name} failed on ${key}: ${messageOf(cause)}`, { cause }));
      }
      queue.done(key);
    }
  };
  await Promise.all(Array.from({ length: options.workers ?? DEFAULT_WORKERS }, worker));
}

/** Joins informers, a work queue, leader election and Events around one reconcile function. */
export function controller<T extends WithStatus>(options: ControllerOptions<T>): Controller {
  const { name = `${options.for.kind.toLowerCase()}-controller`, leaderElection, workers = 1, onError } = options;
  if (!(workers >= 1)) throw new RangeError(`a controller needs at least 1 worker, not ${workers}`);
  return {
    run(client: Client, signal: AbortSignal): Promise<void> {
      const lead = (term: AbortSignal): Promise<void> => work({ ...options, name }, client, term);
      if (!leaderElection) return lead(signal);
      const election = { name, namespace: options.namespace, ...(leaderElection === true ? {} : leaderElection) };
      return whileLeading(client, { ...election, onError }, lead, signal);
    },
  };
}
