import { LRUCache } from "lru-cache";
import { type ResourceList, sumOfLists } from "../../../apis/core/pod/resource-list.ts";
import { covers } from "../../../apis/core/quota/scopes.ts";
import { usageOf } from "../../../apis/core/quota/usage.ts";
import type { ResourceQuotaSpec } from "../../../apis/generated/core.v1.ts";
import { printJson } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import type { Range, Revision, Stored } from "../../../machinery/store/rpc.ts";
import { visitObjects } from "../../storage/objects.ts";
import type { Storage } from "../../storage/storage.ts";

type Total = { readonly revision: Revision; readonly used: ResourceList };

const CACHE_BYTES = 1024 * 1024;
/** Each changed object costs a call. Past this many, reading them all is cheaper. */
const MAX_CHANGED = 100;

export function negated(list: ResourceList): ResourceList {
  return Object.fromEntries(Object.entries(list).map(([name, amount]) => [name, `-${amount}`]));
}

function usedBy({ resource }: Storage, spec: ResourceQuotaSpec, objects: readonly KubeObject[]): ResourceList {
  return objects
    .filter((object) => covers(spec, resource, object))
    .reduce((total: ResourceList, object) => sumOfLists(total, usageOf(resource, object)), {});
}

/** What the objects in a range use of a quota. Only those that have changed since the last count are read. */
export class RunningTotals {
  readonly #totals = new LRUCache<string, Total>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ used }, key) => key.length + printJson(used).length,
  });

  async of(storage: Storage, range: Range, spec: ResourceQuotaSpec): Promise<ResourceList> {
    const key = printJson([storage.call.cluster.address.id, range.prefix, spec.scopes, spec.scopeSelector]);
    const known = this.#totals.get(key);
    const total = (known && (await advance(storage, range, spec, known))) ?? (await count(storage, range, spec));
    this.#totals.set(key, total);
    return total.used;
  }
}

async function count(storage: Storage, range: Range, spec: ResourceQuotaSpec): Promise<Total> {
  let used: ResourceList = {};
  const revision = await visitObjects(storage, range, (objects) => {
    used = sumOfLists(used, usedBy(storage, spec, objects));
  });
  return { revision, used };
}

/** Nothing, if too much has happened since. */
async function advance(
  storage: Storage,
  range: Range,
  spec: ResourceQuotaSpec,
  known: Total,
): Promise<Total | undefined> {
  const { store, codec } = storage;
  const since = await store.call((stub) => stub.changes([range], known.revision, "confirmed"));
  if (since.outcome !== "changes" || !since.isAtHead) return undefined;
  const latest = new Map(since.changes.map(({ key, stored }) => [key, stored]));
  if (latest.size > MAX_CHANGED) return undefined;
  const usage = async (stored: readonly Stored[]): Promise<ResourceList> =>
    usedBy(storage, spec, await codec.decode(stored));
  let used = sumOfLists(known.used, await usage([...latest.values()].filter((stored) => stored !== undefined)));
  for (const key of latest.keys()) {
    const before = await store.list({ prefix: key }, { revision: known.revision });
    if (before.outcome !== "page") return undefined;
    used = sumOfLists(used, negated(await usage(before.entries)));
  }
  return { revision: since.revision, used };
}
