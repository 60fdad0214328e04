import { CONTENT_FINALIZER } from "../apis/core/namespaces.ts";
import { acceptAs } from "../client/collection.ts";
import {
  type Client,
  core,
  ignoreNotFound,
  type KubeObject,
  type List,
  type ResourceRef,
  StatusError,
} from "../client/index.ts";
import { collectionPath } from "../client/ref.ts";
import type { Controller } from "../machinery/controller.ts";
import { splitApiVersion } from "../machinery/object.ts";
import type { AggregatedRef } from "./aggregation/context.ts";
import type { ControllerContext } from "./context.ts";
import { conditionsFor, type Remains } from "./namespace-conditions.ts";
import { hasProgressed } from "./namespace-progress.ts";

const PAGE = 1000;
const DELETES_PER_RUN = 2000;
/** Follows the namespace's name in the key of the job that an object's going queues. */
const ONE_LEFT = "left";
const GATHER_MS = 50;
const MIN_WAIT_MS = 5000;
/**
 * Tests clean up by deleting, reading and finalizing a namespace, which must neither go nor change meanwhile. This counts
 * from the `deletionTimestamp`, which is up to a second early.
 */
const LINGER_MS = 2000;
const AS_METADATA = acceptAs("PartialObjectMetadataList");

/** Deletes a resource's objects page by page, until `budget` of them have been newly deleted. Returns how many were. */
async function deleteSome(client: Client, ref: ResourceRef, namespace: string, budget: number): Promise<number> {
  let deleted = 0;
  let token: string | undefined;
  do {
    const query = { limit: PAGE, continue: token, propagationPolicy: "Background" };
    const page = await client.request<List<KubeObject>>(collectionPath(ref, namespace), {
      method: "DELETE",
      query,
      accept: AS_METADATA,
    });
    deleted += (page.items ?? []).filter(({ metadata }) => !metadata.deletionTimestamp).length;
    token = page.metadata.continue;
  } while (token && deleted < budget);
  return deleted;
}

async function countRemains(
  client: Client,
  ref: ResourceRef,
  namespace: string,
  { objects, finalizers }: Remains,
): Promise<void> {
  const name = `${ref.plural}.${splitApiVersion(ref.apiVersion).group}`;
  let token: string | undefined;
  do {
    const page = await client.request<List<KubeObject>>(collectionPath(ref, namespace), {
      query: { limit: PAGE, continue: token },
      accept: `${AS_METADATA},application/json`,
    });
    const items = page.items ?? [];
    if (items.length) objects.set(name, (objects.get(name) ?? 0) + items.length);
    for (const finalizer of items.flatMap(({ metadata }) => metadata.finalizers ?? [])) {
      finalizers.set(finalizer, (finalizers.get(finalizer) ?? 0) + 1);
    }
    token = page.metadata?.continue;
  } while (token);
}

async function deleteAggregated(client: Client, ref: AggregatedRef, namespace: string): Promise<void> {
  const objects = client.resource(ref, namespace);
  const options = { propagationPolicy: "Background" } as const;
  if (ref.deletesAtOnce) return objects.deleteCollection(options);
  for await (const object of objects.all()) await objects.delete(object, options).catch(ignoreNotFound);
}

async function sweepAggregated(context: ControllerContext, namespace: string, remains: Remains): Promise<void> {
  const { resources, failures } = await context.aggregation.contents();
  remains.undiscovered.push(...failures);
  for (const ref of resources) {
    const client = context.aggregatedClient();
    try {
      await deleteAggregated(client, ref, namespace);
      await countRemains(client, ref, namespace, remains);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (error.code !== 404) remains.failures.push(error.message);
    }
  }
}

/** Nothing, if this run has done its share and there is more to delete. */
async function sweep(context: ControllerContext, namespace: string): Promise<Remains | undefined> {
  const { client, inventory } = context;
  const remains: Remains = { objects: new Map(), finalizers: new Map(), failures: [], undiscovered: [] };
  const isPods = ({ apiVersion, kind }: ResourceRef): boolean => apiVersion === "v1" && kind === "Pod";
  let budget = DELETES_PER_RUN;
  // Pods go first and alone, so that none outlives the NetworkPolicy that confines it.
  for (const ref of (await inventory.contentsOf(namespace)).sort((a, b) => Number(isPods(b)) - Number(isPods(a)))) {
    try {
      budget -= await deleteSome(client, ref, namespace, budget);
      if (budget <= 0) return undefined;
      await countRemains(client, ref, namespace, remains);
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      remains.failures.push(error.message);
    }
    if (isPods(ref) && remains.objects.size) return remains;
  }
  await sweepAggregated(context, namespace, remains);
  return remains;
}

/** Empties a deleted namespace, says in its conditions what remains, and then lets it go. */
export const namespaceDeletion: Controller<ControllerContext> = {
  name: "namespace-deletion",

  triggers({ resource, previous, next, isInTerminatingNamespace, now }) {
    if (!next)
      return isInTerminatingNamespace
        ? [{ key: `${previous?.metadata.namespace}/${ONE_LEFT}`, dueAt: now + GATHER_MS }]
        : [];
    const isNamespace = resource.kind === "Namespace" && resource.group === "";
    const isOurs = (object: KubeObject | undefined): boolean =>
      Boolean(
        object?.metadata.deletionTimestamp && (object as core.Namespace).spec.finalizers?.includes(CONTENT_FINALIZER),
      );
    return isNamespace && isOurs(next) && !isOurs(previous) ? [{ key: next.metadata.name ?? "" }] : [];
  },

  async reconcile(key, context) {
    const [name = "", occasion] = key.split("/");
    const namespaces = context.client.resource(core.namespaces);
    const namespace = await namespaces.getOrUndefined(name);
    const since = namespace?.metadata.deletionTimestamp;
    if (!since || !namespace.spec.finalizers?.includes(CONTENT_FINALIZER)) return undefined;
    if (occasion === ONE_LEFT) {
      if (await hasProgressed(context, namespace)) await context.queue([name]);
      return undefined;
    }

    const remains = await sweep(context, name);
    const now = context.now();
    if (!remains) return now;
    const earliest = Date.parse(since) + LINGER_MS;
    if (now < earliest) return earliest;
    const conditions = conditionsFor(remains, namespace.status.conditions ?? [], now);
    const told = await namespaces
      .updateStatus({ ...namespace, status: { ...namespace.status, conditions } })
      .catch(ignoreNotFound);
    // Objects that go bring this job back. The timer is for failures and the last counts, and waits ever longer.
    if (remains.objects.size || remains.failures.length || remains.undiscovered.length)
      return now + Math.max(MIN_WAIT_MS, now - Date.parse(since));
    if (!told) return undefined;
    const finalizers = told.spec.finalizers?.filter((finalizer) => finalizer !== CONTENT_FINALIZER);
    await namespaces.update({ ...told, spec: { finalizers } }, { subresource: "finalize" }).catch(ignoreNotFound);
    return undefined;
  },
};
