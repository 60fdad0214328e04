import { LRUCache } from "lru-cache";
import { type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant, INSPECTION_JOB } from "../../apis/tenancy/record.ts";
import type { Clock } from "../../machinery/clock.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { notFound, StatusError } from "../../machinery/status.ts";
import { type Key, keyOf, uniqueEntry } from "../../machinery/store/keys.ts";
import { StoreLost } from "../../machinery/store/loss.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { RunJob } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { clientOf } from "../platform/peer.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessAbsent, unlessGone } from "../storage/errors.ts";
import { LookupBudget } from "./lookup-budget.ts";
import { explainAbsence, ROOT, readTenant } from "./losses.ts";
import { Root } from "./root.ts";

const NO_HOST = new URL("about:blank");
/** Finding out what is lost reads a tenant's stores, and any request to it asks for that. */
const INSPECTION_INTERVAL_MS = 30_000;

interface DirectoryParts {
  readonly clusters: Clusters;
  readonly runJob: RunJob;
  readonly now: Clock;
  readonly hasRunBefore: boolean;
}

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
  readonly #root: Root;
  readonly #runJob: RunJob;
  readonly #now: Clock;
  readonly #budget = new LookupBudget();
  /** An entry may be out of date: the tenant's own store then says so. */
  readonly #addresses = new LRUCache<string, TenantAddress>({ max: 20_000 });
  readonly #inspectedAt = new LRUCache<string, number>({ max: 1000 });

  constructor({ clusters, runJob, now, hasRunBefore }: DirectoryParts) {
    this.#root = new Root(clusters, hasRunBefore);
    this.#runJob = runJob;
    this.#clusters = clusters;
    this.#now = now;
  }

  openRoot(): Promise<Cluster> {
    return this.#root.open();
  }

  async open(route: TenantRoute, request: Request): Promise<Cluster> {
    if (route.tenant === ROOT_TENANT) return this.openRoot();
    const cached = this.#addresses.get(routeKey(route));
    const known = cached && (await this.#clusters.open(cached).catch(unlessAbsent));
    if (known) return known;
    this.forget(route);
    // A restore may replace the stores between the lookup and their opening.
    for (let attempt = 1; attempt <= 2; attempt++) {
      const tenant = await this.#budget.spend(clientOf(request), this.#now(), () => this.#lookUp(route));
      if (!tenant) break;
      const found = await this.#openTenant(tenant);
      if (!found) continue;
      this.#addresses.set(routeKey(route), found.address);
      return found;
    }
    throw unknownTenant(route);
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
    const known = cached && (await open(cached).catch(unlessAbsent));
    if (known) return known;
    this.forget(route);
    const tenant = await this.#lookUp(route);
    const found = tenant && (await open(addressOfTenant(tenant)).catch(unlessGone));
    if (found) this.#addresses.set(routeKey(route), found.address);
    // One that is lost must not pass for deleted.
    else if (tenant) await explainAbsence(this.#clusters.callStore, tenant);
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

  /** Has the Tenant's status say which of its stores are lost. `root` has no Tenant, only the log. It never fails. */
  async inspect(name: string, loss?: StoreLost): Promise<void> {
    const now = this.#now();
    if (Math.abs(now - (this.#inspectedAt.get(name) ?? 0)) < INSPECTION_INTERVAL_MS) return;
    this.#inspectedAt.set(name, now);
    if (name === ROOT_TENANT)
      return console.error(
        JSON.stringify({ message: "root has lost a store", store: loss?.store, error: loss?.damage }),
      );
    await this.openRoot()
      .then((root) => this.#runJob(root, MAIN, { kind: INSPECTION_JOB, key: name }))
      .catch((error) => console.warn(JSON.stringify({ message: "an inspection failed", name, error: String(error) })));
  }

  async #openTenant(tenant: Tenant): Promise<Cluster | undefined> {
    const { name = "" } = tenant.metadata;
    // A store that has come back must first hear of the changes that it missed.
    if (tenant.status?.lost) await this.inspect(name);
    try {
      const cluster = await this.#clusters.open(addressOfTenant(tenant)).catch(unlessGone);
      if (!cluster) await explainAbsence(this.#clusters.callStore, tenant);
      return cluster;
    } catch (error) {
      if (error instanceof StoreLost) await this.inspect(name);
      throw error;
    }
  }

  async #lookUp({ tenant, url }: TenantRoute): Promise<Tenant | undefined> {
    const key = tenant ? keyOf(tenants, "", tenant) : await this.#keyOfHost(url.hostname);
    return key ? readTenant(this.#clusters.callStore, key) : undefined;
  }

  async #keyOfHost(hostname: string): Promise<Key | undefined> {
    const wanted = uniqueEntry(tenants, hostname);
    const result = await this.#clusters.callStore(ROOT, MAIN, (stub) => stub.holders(wanted, 1, "confirmed"));
    return result.outcome === "holders" ? result.holders.find(({ term }) => term === wanted)?.key : undefined;
  }
}
