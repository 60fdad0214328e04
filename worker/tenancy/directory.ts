import { LRUCache } from "lru-cache";
import { type Tenant, type TenantLimits, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant } from "../../apis/tenancy/record.ts";
import type { Clock } from "../../machinery/clock.ts";
import { parseJson } from "../../machinery/json.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { notFound, StatusError } from "../../machinery/status.ts";
import { type Key, keyOf, uniqueEntry } from "../../machinery/store/keys.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { clientOf } from "../platform/peer.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessGone } from "../storage/errors.ts";
import { LookupBudget } from "./lookup-budget.ts";
import { writeTenantRecord } from "./record.ts";

const ROOT: TenantAddress = { id: ROOT_TENANT };
const NO_HOST = new URL("about:blank");
const ROOT_LIMITS: TenantLimits = {
  objects: 2_000_000,
  bytes: 4 * 2 ** 30,
  watches: 30_000,
  requestsPerSecond: 1_000_000,
};

/** How a request names its tenant: by `/clusters/NAME` or, without that, by its hostname. */
export type TenantRoute = { readonly tenant: string | undefined; readonly url: URL };

export function unknownTenant({ tenant }: TenantRoute): StatusError {
  return tenant
    ? notFound(tenants, tenant)
    : new StatusError(404, "NotFound", "this path names no tenant: the API is under /clusters/NAME", {});
}

function routeKey({ tenant, url }: TenantRoute): string {
  return tenant ? `/clusters/${tenant}` : url.hostname;
}

/** Finds tenants by name or hostname, in the store of `root`. */
export class Directory {
  readonly #clusters: Clusters;
  readonly #now: Clock;
  readonly #budget = new LookupBudget();
  /** An entry may be out of date: the tenant's own store then says so. */
  readonly #addresses = new LRUCache<string, TenantAddress>({ max: 20_000 });

  constructor(clusters: Clusters, now: Clock) {
    this.#clusters = clusters;
    this.#now = now;
  }

  /** The first request provisions it. */
  async openRoot(): Promise<Cluster> {
    const root = await this.#clusters.open(ROOT).catch(unlessGone);
    if (root) return root;
    const record = { metadata: { name: ROOT_TENANT, generation: 1 }, spec: { limits: ROOT_LIMITS } };
    await writeTenantRecord(this.#clusters.callStore, ROOT, record);
    return this.#clusters.open(ROOT);
  }

  async open(route: TenantRoute, request: Request): Promise<Cluster> {
    if (route.tenant === ROOT_TENANT) return this.openRoot();
    const cached = this.#addresses.get(routeKey(route));
    const known = cached && (await this.#clusters.open(cached).catch(unlessGone));
    if (known) return known;
    this.forget(route);
    const address = await this.#budget.spend(clientOf(request), this.#now(), () => this.#lookUp(route));
    const found = address && (await this.#clusters.open(address).catch(unlessGone));
    if (!found) throw unknownTenant(route);
    this.#addresses.set(routeKey(route), address);
    return found;
  }

  /** For the server's own work. The configuration is the cached one, and the stores may turn out to be gone. */
  find(name: string): Promise<Cluster | undefined> {
    return name === ROOT_TENANT ? this.openRoot() : this.#find(name, (address) => this.#clusters.open(address));
  }

  findLatest(name: string): Promise<Cluster | undefined> {
    const open = (address: TenantAddress): Promise<Cluster> => this.#clusters.openLatest(address);
    return name === ROOT_TENANT ? open(ROOT) : this.#find(name, open);
  }

  async #find(name: string, open: (address: TenantAddress) => Promise<Cluster>): Promise<Cluster | undefined> {
    const route = { tenant: name, url: NO_HOST };
    const cached = this.#addresses.get(routeKey(route));
    const known = cached && (await open(cached).catch(unlessGone));
    if (known) return known;
    this.forget(route);
    const address = await this.#lookUp(route);
    const found = address && (await open(address).catch(unlessGone));
    if (found) this.#addresses.set(routeKey(route), address);
    return found;
  }

  /** Spares a new tenant's first request the lookup. */
  remember(tenant: Tenant): void {
    this.#addresses.set(`/clusters/${tenant.metadata.name}`, addressOfTenant(tenant));
  }

  /** For when the tenant that a request was taken to is gone, or no longer has that hostname. */
  forget(route: TenantRoute): void {
    this.#addresses.delete(routeKey(route));
  }

  async #lookUp({ tenant, url }: TenantRoute): Promise<TenantAddress | undefined> {
    const key = tenant ? keyOf(tenants, "", tenant) : await this.#keyOfHost(url.hostname);
    if (!key) return undefined;
    const result = await this.#clusters.callStore(ROOT, MAIN, (stub) => stub.read([key], "confirmed"));
    const entry = result.outcome === "read" ? result.entries[0] : undefined;
    return entry && addressOfTenant(parseJson<Tenant>(entry.body));
  }

  async #keyOfHost(hostname: string): Promise<Key | undefined> {
    const wanted = uniqueEntry(tenants, hostname);
    const result = await this.#clusters.callStore(ROOT, MAIN, (stub) => stub.holders(wanted, 1, "confirmed"));
    return result.outcome === "holders" ? result.holders.find(({ term }) => term === wanted)?.key : undefined;
  }
}
