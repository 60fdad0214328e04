// One informer for each kind covers all of an export's consumers. A reconcile function sees only its own tenant's part.

import type { Client } from "../client.ts";
import type { Selection } from "../collection.ts";
import { type ApiObject, keyOf, type ResourceRef } from "../ref.ts";
import { type Indexer, type Lister, matching } from "./cache.ts";
import { type Change, Informer, type InformerState, Informers } from "./informer.ts";

/** The consumer that an object was read from, through an export's URL. */
export function tenantOf({ metadata }: Pick<ApiObject, "metadata">): string {
  return metadata.annotations?.["kcp.io/cluster"] ?? "";
}

export function inTenant(tenant: string, key: string): string {
  return `${tenant}|${key}`;
}

export function keyAcrossTenants(object: ApiObject): string {
  return inTenant(tenantOf(object), keyOf(object));
}

const byTenant = (object: ApiObject): string[] => [tenantOf(object)];
/** A cache keeps one index for each function, so all tenants must ask with the same. */
const acrossTenants = new WeakMap<Indexer<never>, Indexer<ApiObject>>();

function listerIn<T extends ApiObject>(all: Lister<T>, tenant: string): Lister<T> {
  return {
    get: (key) => all.get(inTenant(tenant, key)),
    list: ({ namespace, labelSelector } = {}) =>
      matching(all.index(byTenant)(tenant), labelSelector).filter(
        ({ metadata }) => !namespace || metadata.namespace === namespace,
      ),
    index(valuesOf) {
      const qualified: Indexer<ApiObject> =
        acrossTenants.get(valuesOf) ??
        ((object) =>
          valuesOf(object as T).map((value) => (value === undefined ? value : inTenant(tenantOf(object), value))));
      acrossTenants.set(valuesOf, qualified);
      const lookUp = all.index(qualified);
      return (value) => lookUp(inTenant(tenant, value));
    },
  };
}

class TenantInformer<T extends ApiObject> extends Informer<T> {
  readonly #all: Informer<T>;
  readonly #tenant: string;
  override readonly lister: Lister<T>;
  override readonly synced: Promise<boolean>;

  constructor(client: Client, ref: ResourceRef<T>, all: Informer<T>, tenant: string) {
    super(client.resource(ref));
    this.#all = all;
    this.#tenant = tenant;
    this.lister = listerIn(all.lister, tenant);
    this.synced = all.synced;
  }

  override get state(): InformerState {
    return this.#all.state;
  }

  override subscribe(subscriber: (change: Change<T>) => void): () => void {
    return this.#all.subscribe((change) => tenantOf(change.object) === this.#tenant && subscriber(change));
  }

  override run(): Promise<void> {
    throw new Error("an informer runs only once");
  }
}

export class TenantInformers extends Informers {
  readonly #client: Client;
  readonly #all: Informers;
  readonly #tenant: string;

  constructor(client: Client, signal: AbortSignal, all: Informers, tenant: string) {
    super(client, signal);
    this.#client = client;
    this.#all = all;
    this.#tenant = tenant;
  }

  override for<T extends ApiObject>(ref: ResourceRef<T>, scope?: Selection & { namespace?: string }): Informer<T> {
    return new TenantInformer(this.#client, ref, this.#all.for(ref, scope), this.#tenant);
  }
}
