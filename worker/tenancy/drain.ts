// Deletes the objects of a tenant that have finalizers. All else stays to the end, since their controllers need it.

import { customResourceDefinitions } from "../../apis/apiextensions/index.ts";
import { CONTENT_FINALIZER, namespaces } from "../../apis/core/namespaces.ts";
import { secrets } from "../../apis/core/secrets.ts";
import type { Namespace } from "../../apis/generated/core.v1.ts";
import { outsideFinalizersOf } from "../../apis/tenancy/finalizers.ts";
import { parseJson } from "../../machinery/json.ts";
import { type KubeObject, splitApiVersion } from "../../machinery/object.ts";
import { resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import { unlessLost } from "../../machinery/store/loss.ts";
import { EXPORTS, MAIN } from "../../machinery/store/placement.ts";
import type { Entry, PageRequest } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { Store } from "../contracts/store.ts";
import type { Registry } from "../registry/index.ts";
import { apiVersionIn, decrypted } from "../storage/codec.ts";
import { Storage } from "../storage/storage.ts";
import { unlessUnreadable } from "../storage/unreadable.ts";

export interface DrainParts {
  readonly catalog: Catalog;
  /** Without admission: a tenant's policies have no say in its deletion. */
  readonly unadmitted: Registry;
}

/** By finalizer, how many objects have it. With `hasMore`, not all were reached. */
export type Remains = { readonly finalizers: Map<string, number>; hasMore: boolean };

type Held = { readonly entry: Entry; readonly finalizers: readonly string[]; readonly isDeleted: boolean };

const DELETES_PER_RUN = 500;
const CONTAINER_BYTES_PER_RUN = 256 * 1024;
/** Deleting one of these takes other objects along, which a controller may still need. */
const CONTAINERS = [namespaces, customResourceDefinitions].map(resourcePrefix);

function sizeOf(held: readonly Held[]): number {
  return held.reduce((sum, { entry }) => sum + entry.body.length, 0);
}

/** A Namespace has a second list, in its spec. */
function finalizersOf(key: string, object: KubeObject | undefined): string[] {
  const inSpec = key.startsWith(resourcePrefix(namespaces)) ? (object as Namespace | undefined)?.spec?.finalizers : [];
  return [...outsideFinalizersOf(object), ...(inSpec ?? []).filter((name) => name !== CONTENT_FINALIZER)];
}

async function* pagesOf(store: Store, prefix: string, request: PageRequest): AsyncGenerator<readonly Entry[]> {
  let after: string | undefined;
  do {
    const page = await store.list({ prefix }, { ...request, after });
    if (page.outcome !== "page") throw new Error("a list at the head has expired");
    yield page.entries;
    after = page.next;
  } while (after);
}

/** A store finds the word in all bodies but the encrypted ones. */
async function* candidatesIn(store: Store): AsyncGenerator<readonly Entry[]> {
  yield* pagesOf(store, "", { mentions: '"finalizers"' });
  if (store.name === MAIN) yield* pagesOf(store, resourcePrefix(secrets), {});
}

async function heldAmong(cluster: Cluster, entries: readonly Entry[]): Promise<Held[]> {
  const held: Held[] = [];
  for (const stored of entries.filter(({ form }) => form !== "record")) {
    const entry = await Promise.resolve(decrypted(cluster, stored)).catch(unlessUnreadable);
    const object = entry && parseJson<KubeObject>(entry.body);
    const finalizers = finalizersOf(stored.key, object);
    if (entry && finalizers.length)
      held.push({ entry, finalizers, isDeleted: Boolean(object?.metadata.deletionTimestamp) });
  }
  return held;
}

/** Returns how many it could reach. */
async function deleteAll({ catalog, unadmitted }: DrainParts, call: Call, held: readonly Held[]): Promise<number> {
  let deleted = 0;
  const entries = held.map(({ entry }) => entry);
  for (const some of Map.groupBy(entries, ({ key }) => resourcePrefix(splitKey(key))).values()) {
    const [{ key, form }] = some as [Entry];
    const { group, plural } = splitKey(key);
    const { version } = splitApiVersion(apiVersionIn(form));
    const resource = await catalog.findStored(call, { group, version, plural });
    if (!resource) continue;
    await unadmitted.deletePage(await Storage.open(call, resource), some, {});
    deleted += some.length;
  }
  return deleted;
}

/** Does a bounded amount of work. The tenant can go once no finalizer remains. */
export async function drain(parts: DrainParts, call: Call): Promise<Remains> {
  const remains: Remains = { finalizers: new Map(), hasMore: false };
  const containers: Held[] = [];
  let [budget, contents] = [DELETES_PER_RUN, 0];

  async function drainStore(store: Store): Promise<void> {
    for await (const entries of candidatesIn(store)) {
      const live: Held[] = [];
      for (const one of await heldAmong(call.cluster, entries)) {
        for (const name of one.finalizers) remains.finalizers.set(name, (remains.finalizers.get(name) ?? 0) + 1);
        const isContainer = CONTAINERS.some((prefix) => one.entry.key.startsWith(prefix));
        if (!isContainer) contents++;
        if (one.isDeleted) continue;
        if (!isContainer) live.push(one);
        else if (sizeOf(containers) < CONTAINER_BYTES_PER_RUN) containers.push(one);
      }
      budget -= await deleteAll(parts, call, live.slice(0, budget));
      remains.hasMore = budget <= 0;
      if (remains.hasMore) return;
    }
  }

  // That one holds copies of other tenants' objects.
  const stores = (await call.cluster.storesInUse()).filter(({ name }) => name !== EXPORTS);
  for (const store of stores) if (!remains.hasMore) await drainStore(store).catch(unlessLost);
  if (contents > 0 || containers.length === 0) return remains;
  return { ...remains, hasMore: (await deleteAll(parts, call, containers)) > 0 };
}
