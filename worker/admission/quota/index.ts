import { containersOf } from "../../../apis/core/pod/containers.ts";
import { hasPodLevelResources } from "../../../apis/core/pod/qos.ts";
import { amountOf, type ResourceList, sumOfLists } from "../../../apis/core/pod/resource-list.ts";
import { pods } from "../../../apis/core/pods.ts";
import { covers } from "../../../apis/core/quota/scopes.ts";
import { isMetered, namesFor, quotasIn, usageOf } from "../../../apis/core/quota/usage.ts";
import { resourceQuotas } from "../../../apis/core/resource-quotas.ts";
import type { Pod, ResourceQuota, ResourceQuotaSpec } from "../../../apis/generated/core.v1.ts";
import { deepEqual } from "../../../machinery/json.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { compareQuantities } from "../../../machinery/quantity.ts";
import { forbidden } from "../../../machinery/status.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Admission, AdmissionAttributes, Staged } from "../../contracts/admission.ts";
import { isRace } from "../../registry/update.ts";
import { Storage } from "../../storage/storage.ts";
import type { Current } from "../../storage/writes.ts";
import type { Recount } from "./recount.ts";
import { negated } from "./running-totals.ts";

/** A quota on cpu or memory can only count containers that say how much they want. */
function unstated({ spec }: Pod, names: readonly string[]): string[] {
  if (hasPodLevelResources(spec)) return [];
  const containers = [...containersOf({ ...spec, ephemeralContainers: undefined })].map(([container]) => container);
  return names.flatMap((name) => {
    const [, side, compute] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    const lacking = containers.filter(
      ({ resources }) => compute && !resources[side === "limits" ? side : "requests"]?.[compute],
    );
    return lacking.length ? [`${name} for: ${lacking.map((container) => container.name).sort()}`] : [];
  });
}

/** By how much the write raises each of a quota's names. */
function demandOn(spec: ResourceQuotaSpec, { resource, object, previous }: AdmissionAttributes): ResourceList {
  const counted = (one: KubeObject | undefined): ResourceList =>
    one && covers(spec, resource, one) ? usageOf(resource, one) : {};
  const change = sumOfLists(counted(object), negated(counted(previous)));
  return Object.fromEntries(
    namesFor(resource, spec.hard).flatMap((name) =>
      amountOf(change[name] ?? "0") > 0n ? [[name, change[name] ?? "0"]] : [],
    ),
  );
}

/** A quota that is new, or names something new, is counted on the spot rather than refusing everything meanwhile. */
async function readCounted(
  recount: Recount,
  storage: Storage<ResourceQuota>,
  namespace: string,
  name: string,
  demand: ResourceList,
): Promise<Current<ResourceQuota> | undefined> {
  const current = await storage.read(namespace, name);
  if (!current) return undefined;
  const { spec, status } = current.object;
  if (deepEqual(spec.hard, status.hard) && Object.keys(demand).every((counted) => status.used?.[counted]))
    return current;
  await recount(storage.call, current.object).catch((error) => {
    if (!isRace(error)) throw error;
  });
  return storage.read(namespace, name);
}

async function charge(
  recount: Recount,
  request: AdmissionAttributes,
  name: string,
  spec: ResourceQuotaSpec,
): Promise<Staged[]> {
  const { call, resource, namespace, object, previous, subresource } = request;
  const refuse = (why: string): Error => forbidden(resource, request.name, why);
  const isNewDemand =
    resource === pods && (!previous || subresource === "resize") && covers(spec, resource, object as Pod);
  const missing = isNewDemand ? unstated(object as Pod, namesFor(resource, spec.hard)) : [];
  if (missing.length) throw refuse(`failed quota: ${name}: must specify ${missing.join("; ")}`);

  const demand = demandOn(spec, request);
  if (Object.keys(demand).length === 0) return [];
  const storage = await Storage.open(call, resourceQuotas);
  const current = await readCounted(recount, storage, namespace, name, demand);
  if (!current) return [];
  const { hard = {}, used = {} } = current.object.status;
  const total = sumOfLists(used, demand);
  const exceeded = Object.keys(demand).filter(
    (one) => hard[one] !== undefined && compareQuantities(total[one] ?? "0", hard[one]) > 0,
  );
  if (exceeded.length) {
    const show = (list: ResourceList): string => exceeded.map((one) => `${one}=${list[one] ?? 0}`).join();
    throw refuse(`exceeded quota: ${name}, requested: ${show(demand)}, used: ${show(used)}, limited: ${show(hard)}`);
  }
  // In one transaction with the object, which is what makes the quota exact.
  if (call.cluster.storeOf(resource).name !== MAIN) return [];
  return [await storage.stage(current, { ...current.object, status: { hard, used: total } })];
}

/** Charges a write to the quotas of its namespace. It comes last, to count only what all plugins admit. */
export function quotaReservation(recount: Recount): Admission["reserve"] {
  return async (request) => {
    const { call, namespace, resource, subresource, object, previous } = request;
    if (!object || (subresource && subresource !== "resize") || (previous && !isMetered(resource))) return [];
    const charges: Staged[] = [];
    for (const { name, view } of quotasIn(call.cluster.configuration, namespace))
      charges.push(...(await charge(recount, request, name, view)));
    return charges;
  };
}
