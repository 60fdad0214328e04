import type { ResourceList } from "../../../apis/core/pod/resource-list.ts";
import { scopesOf } from "../../../apis/core/quota/scopes.ts";
import { isMetered, namesFor } from "../../../apis/core/quota/usage.ts";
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
import { RunningTotals } from "./running-totals.ts";

/** Counts a quota's usage afresh, and writes it if it differs. */
export type Recount = (call: Call, quota: ResourceQuota) => Promise<void>;

async function usedBy(
  totals: RunningTotals,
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
  const total = await totals.of(storage, range, spec);
  return Object.fromEntries(names.map((name) => [name, total[name] ?? "0"]));
}

/** The quota was read before anything is counted, so an admission in between fails the write instead of being lost. */
export function createRecount(catalog: Catalog, registry: Registry): Recount {
  const totals = new RunningTotals();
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
      if (resource) Object.assign(used, await usedBy(totals, call, resource, namespace, spec));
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
