import { type ResourceList, sumOfLists } from "../../../apis/core/pod/resource-list.ts";
import { covers, scopesOf } from "../../../apis/core/quota/scopes.ts";
import { isMetered, namesFor, usageOf } from "../../../apis/core/quota/usage.ts";
import { resourceQuotas } from "../../../apis/core/resource-quotas.ts";
import type { ResourceQuota, ResourceQuotaSpec } from "../../../apis/generated/core.v1.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { Call } from "../../contracts/call.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { Registry } from "../../registry/index.ts";
import { listRange } from "../../storage/list.ts";
import { rangeOf } from "../../storage/range.ts";
import { Storage } from "../../storage/storage.ts";

/** Counts a quota's usage afresh, and writes it if it differs. */
export type Recount = (call: Call, quota: ResourceQuota) => Promise<void>;

async function usedBy(
  call: Call,
  resource: Resource,
  namespace: string,
  spec: ResourceQuotaSpec,
): Promise<ResourceList> {
  const names = namesFor(resource, spec.hard);
  const storage = await Storage.open(call, resource);
  const range = rangeOf(resource, namespace, {});
  if (!isMetered(resource)) {
    const listing = await listRange(storage, range, { limit: 1 });
    const count =
      (await Array.fromAsync(listing.batches())).flat().length + Number(listing.metadata().remainingItemCount ?? 0);
    return Object.fromEntries(names.map((name) => [name, String(scopesOf(spec).length ? 0 : count)]));
  }
  let total: ResourceList = {};
  for await (const entries of (await listRange(storage, range, {})).batches()) {
    for (const object of await storage.codec.decode(entries))
      if (covers(spec, resource, object)) total = sumOfLists(total, usageOf(resource, object));
  }
  return Object.fromEntries(names.map((name) => [name, total[name] ?? "0"]));
}

/** The quota was read before anything is counted, so an admission in between fails the write instead of being lost. */
export function createRecount(catalog: Catalog, registry: Registry): Recount {
  return async (call, quota) => {
    const {
      metadata: { namespace = "", name = "" },
      spec,
    } = quota;
    const counted = catalog
      .summarize(call)
      .filter((one) => one.isNamespaced && one.verbs.includes("watch") && namesFor(one, spec.hard).length);
    const used: ResourceList = {};
    for (const summary of new Map(counted.map((one) => [`${one.group}/${one.plural}`, one])).values()) {
      const resource = await catalog.find(call, summary);
      if (resource) Object.assign(used, await usedBy(call, resource, namespace, spec));
    }
    const next = resourceQuotas.type.conform({ ...quota, status: { hard: spec.hard, used } });
    if (deepEqual(next.status, quota.status)) return;
    const target = { resource: resourceQuotas, namespace, name, subresource: "status" };
    await registry.update(
      call,
      target,
      { propose: async () => next },
      { isDryRun: false, manager: "edgeplane", shown: {} },
    );
  };
}
