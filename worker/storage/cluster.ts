import type { TenantRecord } from "../../apis/tenancy/record.ts";
import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { MAIN, placement, type TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationRevision, Shareable } from "../../machinery/store/rpc.ts";
import type { CallStore } from "../../machinery/store/stub.ts";
import { type SecretId, TRUST, type Trust } from "../../machinery/trust.ts";
import type { CachedConfiguration } from "../config/configuration.ts";
import type { Cluster, StoreUse } from "../contracts/cluster.ts";
import type { Share } from "../contracts/share.ts";
import type { Store } from "../contracts/store.ts";
import type { ServerSecrets } from "../platform/secrets.ts";
import type { Shares } from "../platform/shares/index.ts";
import type { ConfigurationCache } from "./configuration-cache.ts";
import { ConfigurationChecker } from "./configuration-check.ts";
import type { Encryption } from "./encryption.ts";
import type { RecentWrites } from "./recent-writes.ts";
import { StoreClient } from "./store-client.ts";
import { Unreadable } from "./unreadable.ts";

/** What all of a server's requests share on their way to the stores. */
export interface ClusterParts {
  readonly callStore: CallStore;
  /** May join a call to those of other requests. */
  readonly callTogether: CallStore<Shareable>;
  readonly configurations: ConfigurationCache;
  readonly recentWrites: RecentWrites;
  readonly shares: Shares;
  readonly secrets: ServerSecrets;
  readonly encryption: Encryption;
}

/** Opens tenants by their address. Both methods throw `TenantGone` if no tenant is there. */
export interface Clusters {
  /** With the cached configuration, if there is any. */
  open(address: TenantAddress): Promise<Cluster>;
  openLatest(address: TenantAddress): Promise<Cluster>;
  /** For the stores of a tenant that cannot be opened, because it is being provisioned or erased. */
  readonly callStore: CallStore;
}

export function createClusters(parts: ClusterParts): Clusters {
  return {
    async open(address) {
      const cluster = new TenantCluster(parts, address);
      return cluster.configuration.revision ? cluster : cluster.load();
    },
    openLatest: (address) => new TenantCluster(parts, address).load(),
    callStore: parts.callStore,
  };
}

class TenantCluster implements Cluster {
  readonly #parts: ClusterParts;
  readonly #checker: ConfigurationChecker;
  readonly address: TenantAddress;

  constructor(parts: ClusterParts, address: TenantAddress, known?: CachedConfiguration) {
    this.#parts = parts;
    this.#checker = new ConfigurationChecker(parts.callStore, parts.configurations, address, known);
    this.address = address;
  }

  get configuration(): Configuration {
    return this.#checker.configuration;
  }

  get tenant(): TenantRecord {
    return tenantRecordOf(this.configuration);
  }

  get identity(): string {
    return this.tenant.metadata.uid ?? this.address.id;
  }

  get trust(): Trust {
    return this.#parts.secrets.latest(this.configuration.get<Trust>(TRUST, "", "self"));
  }

  get share(): Share {
    return this.#parts.shares.of(this.address.id);
  }

  store(name: string, { isForRequest }: StoreUse = {}): Store {
    const { callStore, recentWrites } = this.#parts;
    const callTogether = isForRequest ? this.#parts.callTogether : callStore;
    const connection = { address: this.address, checker: this.#checker, callStore, callTogether, recentWrites };
    return new StoreClient(connection, name);
  }

  storeOf(resource: GroupResource, use?: StoreUse): Store {
    return this.store(placement(resource, this.tenant.spec.ownStores ?? []), use);
  }

  async storesInUse(): Promise<Store[]> {
    const sides = await this.store(MAIN).call((main) => main.sideStores());
    return [MAIN, ...sides].map((name) => this.store(name));
  }

  confirm(): Promise<void> {
    return this.#checker.confirm();
  }

  beginReplay(): void {
    this.#checker.beginReplay();
  }

  latest(atLeast?: ConfigurationRevision): Promise<Cluster> {
    return this.reopen().load(atLeast);
  }

  async load(atLeast?: ConfigurationRevision): Promise<Cluster> {
    await this.#checker.load(atLeast);
    return this;
  }

  reopen(): TenantCluster {
    return new TenantCluster(this.#parts, this.address, this.#checker.configuration);
  }

  encrypt(text: string): Promise<string> {
    return this.#parts.encryption.encrypt(this.trust.current, this.address.id, text);
  }

  async decrypt(encrypted: string): Promise<string> {
    return (await this.#decrypt(encrypted)).text;
  }

  async secretOf(encrypted: string): Promise<SecretId> {
    return (await this.#decrypt(encrypted)).secret;
  }

  async #decrypt(encrypted: string): Promise<{ text: string; secret: SecretId }> {
    const result = await this.#parts.encryption.decrypt(this.trust.current, this.address.id, encrypted);
    if (!result) throw new Unreadable();
    return result;
  }
}
