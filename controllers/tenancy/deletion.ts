import { expiryOf, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Change, Controller, Trigger } from "../../machinery/controller.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { StatusError } from "../../machinery/status.ts";
import type { Tenancy } from "./context.ts";

/** How long a tenant that has expired waits for its objects' finalizers. */
const EXPIRY_GRACE_MS = 3_600_000;
const MIN_WAIT_MS = 250;
const MAX_WAIT_MS = 300_000;
const MAX_NAMED_FINALIZERS = 5;

/** A deletion that was forced has no grace, and needs no controller. */
function isGraceful(tenant: KubeObject | undefined): tenant is Tenant {
  return Boolean(tenant?.metadata.deletionTimestamp && tenant.metadata.deletionGracePeriodSeconds);
}

function triggers({ resource, previous, next, now }: Change): Trigger[] {
  if (resource !== tenants || !isGraceful(next)) return [];
  const key = next.metadata.name ?? "";
  if (!isGraceful(previous) || (previous.metadata.finalizers?.length && !next.metadata.finalizers?.length))
    return [{ key }];
  // The run before the answer cannot ask for another, but what it says in the status does.
  return previous.status?.message === next.status?.message ? [] : [{ key, dueAt: now + MIN_WAIT_MS }];
}

function describe(finalizers: ReadonlyMap<string, number>): string {
  const named = [...finalizers].slice(0, MAX_NAMED_FINALIZERS);
  const counts = named.map(([name, count]) => `${name} on ${count} ${count === 1 ? "object" : "objects"}`);
  return `waiting for finalizers: ${counts.join(", ")}${finalizers.size > named.length ? " and more" : ""}`;
}

/** Nothing, if the tenant can go. */
async function obstacleIn(
  tenancy: Tenancy,
  tenant: Tenant,
): Promise<{ message: string; hasMore?: boolean } | undefined> {
  try {
    const { finalizers, hasMore } = await tenancy.drain(tenant);
    return finalizers.size ? { message: describe(finalizers), hasMore } : undefined;
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    return { message: `objects with finalizers cannot be deleted: ${error.message}` };
  }
}

/** Lets the controllers of a deleted tenant clean up what they made outside, and then lets it go. */
export const tenantDeletion: Controller<{ tenancy: Tenancy; now: Clock }> = {
  name: "tenant-deletion",
  runsBeforeAnswer: true,
  triggers,
  async reconcile(name, { tenancy, now }) {
    const tenant = await tenancy.get(name);
    if (!isGraceful(tenant)) return undefined;
    // Whoever holds the Tenant itself, as for a last backup, finds it whole.
    if (tenant.metadata.finalizers?.length)
      return void (await tenancy.setStatus(tenant, { message: "waiting for the Tenant's own finalizers" }));

    const since = Date.parse(tenant.metadata.deletionTimestamp ?? "");
    const forcedAt = Math.max(expiryOf(tenant.spec), since) + EXPIRY_GRACE_MS;
    const obstacle = now() < forcedAt ? await obstacleIn(tenancy, tenant) : undefined;
    if (!obstacle) return void (await tenancy.remove(tenant));
    // A restore under way can no longer finish, and would keep the controllers from writing.
    await tenancy.setStatus(tenant, { message: obstacle.message, restore: undefined });
    const wait = obstacle.hasMore ? 0 : Math.min(Math.max((now() - since) / 4, MIN_WAIT_MS), MAX_WAIT_MS);
    return Math.min(now() + wait, forcedAt);
  },
};
