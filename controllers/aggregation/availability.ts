import { AVAILABILITY_JOB, availabilityOf, LOCAL, withAvailability } from "../../apis/apiregistration/availability.ts";
import { apiServices, isHandedOver } from "../../apis/apiregistration/index.ts";
import { services } from "../../apis/core/services.ts";
import type { APIService } from "../../apis/generated/apiregistration.v1.ts";
import type { Service } from "../../apis/generated/core.v1.ts";
import { apiregistration, hasReason, ignoreNotFound } from "../../client/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import { deepEqual } from "../../machinery/json.ts";
import type { ControllerContext } from "../context.ts";

const MIN_WAIT_MS = 1000;
const MAX_WAIT_MS = 30_000;
/** After this, a backend that stays down is checked only while the tenant is in use. */
const GIVE_UP_AFTER_MS = 15 * 60_000;

/** Returns when to check again, if at all. */
async function check(name: string, { client, aggregation, now }: ControllerContext): Promise<number | undefined> {
  const registry = client.resource(apiregistration.apiServices);
  const read = await registry.getOrUndefined(name);
  if (!read) return undefined;
  const judged = withAvailability(read, isHandedOver(read.spec) ? await aggregation.probe(read.spec) : LOCAL, now());
  try {
    if (!deepEqual(judged.status, read.status)) await registry.updateStatus(judged).catch(ignoreNotFound);
  } catch (error) {
    if (hasReason(error, "Conflict")) return now();
    throw error;
  }
  const { status, lastTransitionTime } = availabilityOf(judged) ?? {};
  const downFor = now() - Date.parse(lastTransitionTime ?? "");
  if (status === "True" || downFor > GIVE_UP_AFTER_MS) return undefined;
  return now() + Math.min(Math.max(downFor / 4, MIN_WAIT_MS), MAX_WAIT_MS);
}

/** Keeps the condition `Available`. A key is an APIService's name, or `namespace/name` of an ExternalName Service. */
export const availability: Controller<ControllerContext> = {
  name: AVAILABILITY_JOB,

  triggers({ resource, previous, next }) {
    const { namespace, name = "" } = (next ?? previous)?.metadata ?? {};
    if (resource === services) {
      const isExternal = [previous, next].some((one) => (one as Service | undefined)?.spec.type === "ExternalName");
      return isExternal ? [{ key: `${namespace}/${name}` }] : [];
    }
    if (resource !== apiServices || !next) return [];
    const [before, after] = [previous as APIService | undefined, next as APIService];
    const isRemote = before?.spec.service ?? after.spec.service;
    return (isRemote && !deepEqual(before?.spec, after.spec)) || !availabilityOf(after) ? [{ key: name }] : [];
  },

  async reconcile(key, context) {
    if (!key.includes("/")) return check(key, context);
    const dues = await Promise.all(context.aggregation.servedBy(key).map((name) => check(name, context)));
    return dues.find((due) => due !== undefined);
  },
};
