import { LRUCache } from "lru-cache";
import { type Tenant, type TenantLimits, tenants } from "../../apis/tenancy/index.ts";
import { parseJson } from "../../machinery/json.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { notFound, StatusError } from "../../machinery/status.ts";
import { type Key, keyOf, uniqueEntry } from "../../machinery/store/keys.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Exchange } from "../endpoints/request/call.ts";
import type { RequestInfo } from "../endpoints/request/info.ts";
import type { Env } from "../platform/env.ts";
import { callStore } from "../platform/stubs.ts";
import type { Runtime } from "../runtime.ts";
import { Cluster, TenantGone } from "../storage/cluster.ts";
import { clientOf, withinBudget } from "./lookup-budget.ts";
import { writeTenantRecord } from "./record.ts";

const ROOT: TenantAddress = { id: ROOT_TENANT };
const ROOT_LIMITS: TenantLimits = {
  objects: 2_000_000,
  bytes: 4 * 2 ** 30,
  watches: 30_000,
  requestsPerSecond: 1_000_000,
};

/** By `/clusters/NAME` or by hostname. An entry may be out of date: the tenant's own store then says so. */
const addresses = new LRUCache<string, TenantAddress>({ max: 20_000 });

export function addressOf({ metadata, status, spec: { jurisdiction, locationHint } }: Tenant): TenantAddress {
  return { id: status?.stores ?? metadata.uid ?? "", jurisdiction, locationHint };
}

/** Spares a new tenant's first request the lookup. */
export function rememberTenant(tenant: Tenant): void {
  addresses.set(`/clusters/${tenant.metadata.name}`, addressOf(tenant));
}

export function unknownTenant({ tenant }: RequestInfo): StatusError {
  return tenant
    ? notFound(tenants, tenant)
    : new StatusError(404, "NotFound", "this path names no tenant: the API is under /clusters/NAME", {});
}

async function keyOfHost(env: Env, hostname: string): Promise<Key | undefined> {
  const term = uniqueEntry(tenants, hostname);
  const result = await callStore(env, ROOT, MAIN, (stub) => stub.holders(term, 1, "confirmed"));
  return result.outcome === "holders" ? result.holders.find((holder) => holder.term === term)?.key : undefined;
}

async function lookUp(env: Env, { tenant, url }: RequestInfo): Promise<TenantAddress | undefined> {
  const key = tenant ? keyOf(tenants, "", tenant) : await keyOfHost(env, url.hostname);
  if (!key) return undefined;
  const result = await callStore(env, ROOT, MAIN, (stub) => stub.read([key], "confirmed"));
  const entry = result.outcome === "read" ? result.entries[0] : undefined;
  return entry && addressOf(parseJson<Tenant>(entry.body));
}

export function unlessGone(error: unknown): undefined {
  if (error instanceof TenantGone) return undefined;
  throw error;
}

/** The first request provisions it. */
export async function openRoot({ env }: Runtime): Promise<Cluster> {
  const root = await Cluster.open(env, ROOT).catch(unlessGone);
  if (root) return root;
  await writeTenantRecord(env, ROOT, { metadata: { name: ROOT_TENANT, generation: 1 }, spec: { limits: ROOT_LIMITS } });
  return Cluster.open(env, ROOT);
}

/** The tenant that a request's prefix or, without one, its hostname names. */
export async function openTenant({ runtime, info, request }: Exchange): Promise<Cluster> {
  if (info.tenant === ROOT_TENANT) return openRoot(runtime);
  const route = info.prefix || info.url.hostname;
  const cached = addresses.get(route);
  const known = cached && (await Cluster.open(runtime.env, cached).catch(unlessGone));
  if (known) return known;

  addresses.delete(route);
  const address = await withinBudget(clientOf(request), () => lookUp(runtime.env, info));
  const found = address && (await Cluster.open(runtime.env, address).catch(unlessGone));
  if (!found) throw unknownTenant(info);
  addresses.set(route, address);
  return found;
}

/** For when the tenant that a request was taken to is gone, or no longer has that hostname. */
export function reopenTenant(exchange: Exchange): Promise<Cluster> {
  addresses.delete(exchange.info.prefix || exchange.info.url.hostname);
  return openTenant(exchange);
}

/** Lets a request to `root` look into a tenant as it is now. Gives nothing if the tenant has no store. */
export async function visitTenant<T>(
  { env }: Runtime,
  tenant: Tenant,
  visit: (cluster: Cluster) => Promise<T>,
): Promise<T | undefined> {
  // The configuration check would take `TenantGone` to be about `root`.
  return Cluster.openCurrent(env, addressOf(tenant)).then(visit).catch(unlessGone);
}
