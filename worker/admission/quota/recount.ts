import { type ResourceList, sumOfLists } from "../../../apis/core/pod/resource-list.ts";
import { resourceQuotas } from "../../../apis/core/resource-quotas.ts";
import type { ResourceQuota, ResourceQuotaSpec } from "../../../apis/generated/core.v1.ts";
import type { Controller } from "../../../machinery/controller.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { Call } from "../../contracts/call.ts";
import { withoutAdmission } from "../../contracts/call.ts";
import type { JobContext } from "../../loopback/jobs.ts";
import { findResource, summarizeResources } from "../../registry/catalog.ts";
import { isRace, updateObject } from "../../registry/update.ts";
import { listRange } from "../../storage/list.ts";
import { listObjects } from "../../storage/objects.ts";
import { rangeOf } from "../../storage/range.ts";
import { Storage } from "../../storage/storage.ts";
import { covers, scopesOf } from "./scopes.ts";
import { isMetered, namesFor, usageOf } from "./usage.ts";

const GATHER_MS = 50;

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
export async function recount(call: Call, quota: ResourceQuota): Promise<void> {
  const {
    metadata: { namespace = "", name = "" },
    spec,
  } = quota;
  const counted = summarizeResources(call).filter(
    (one) => one.isNamespaced && one.verbs.includes("watch") && namesFor(one, spec.hard).length,
  );
  const used: ResourceList = {};
  for (const { group, version, plural } of new Map(
    counted.map((one) => [`${one.group}/${one.plural}`, one]),
  ).values()) {
    const resource = await findResource(call, group, version, plural);
    if (resource) Object.assign(used, await usedBy(call, resource, namespace, spec));
  }
  const next = resourceQuotas.type.conform({ ...quota, status: { hard: spec.hard, used } });
  if (deepEqual(next.status, quota.status)) return;
  const target = { resource: resourceQuotas, namespace, name, subresource: "status" };
  // Counting is the server's own bookkeeping, on which admission has no say.
  await updateObject(
    withoutAdmission(call),
    target,
    { propose: async () => next },
    { isDryRun: false, manager: "edgeplane", shown: {} },
  );
}

/** Admission only ever raises a quota's usage. This counts it afresh whenever it may have fallen, or is not yet known. */
export const quotaUsage: Controller<JobContext> = {
  name: "quota-usage",

  triggers({ resource, previous, next, quotas, now }) {
    const key = (next ?? previous)?.metadata.namespace ?? "";
    if (resource === resourceQuotas && next && !deepEqual(next.spec, previous?.spec)) return [{ key }];
    if (!quotas?.some((hard) => namesFor(resource, hard).length)) return [];
    // Other stores than `main` cannot charge a creation in its own transaction.
    const mayDiffer =
      previous && next
        ? isMetered(resource)
        : !next || resource.definedBy !== undefined || resource.plural === "leases";
    return mayDiffer ? [{ key, dueAt: now + GATHER_MS }] : [];
  },

  async reconcile(namespace, { call }) {
    let hasRaced = false;
    for (const quota of await listObjects(call, resourceQuotas, namespace)) {
      await recount(call, quota).catch((error) => {
        if (!isRace(error)) throw error;
        hasRaced = true;
      });
    }
    return hasRaced ? Date.now() + GATHER_MS : undefined;
  },
};
