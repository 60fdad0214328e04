import type { TenantRecord } from "../../apis/tenancy/record.ts";
import type { Configuration } from "../../machinery/configuration.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import type { ConfigurationRevision } from "../../machinery/store/rpc.ts";
import type { SecretId, Trust } from "../../machinery/trust.ts";
import type { Share } from "./share.ts";
import type { Store } from "./store.ts";

/**
 * A client's request has a deadline, so its calls can be left to another request that is calling the same store. Those
 * of a job cannot: they must not leave before what its own store has written is durable.
 */
export type StoreUse = { readonly isForRequest?: boolean };

/**
 * One request's view of one tenant: the configuration that it is judged under, and the tenant's stores. Once the request
 * has been answered it can still read objects, and `latest` gives a view that can judge.
 */
export interface Cluster {
  readonly address: TenantAddress;
  readonly configuration: Configuration;
  readonly tenant: TenantRecord;
  /** What its tokens and their keys belong to. Unlike the address, it outlasts a restore. */
  readonly identity: string;
  /** Which of the server's secrets count, and which tokens of all tenants have been ended. */
  readonly trust: Trust;
  /** The tenant's share of this isolate's memory and thread. */
  readonly share: Share;
  store(name: string): Store;
  storeOf(resource: GroupResource, use?: StoreUse): Store;
  /** The stores that have ever been used, `main` first. */
  storesInUse(): Promise<Store[]>;
  /**
   * Throws `StaleConfiguration` unless the configuration is current. Every store call does the same on the way, so this
   * is needed only before an answer or an outside call that no store call has preceded.
   */
  confirm(): Promise<void>;
  /** A view that has proved stale goes on saying so until this is called, for a request that is judged afresh. */
  beginReplay(): void;
  /** Another view, with the current configuration. If the server has revision `atLeast` already, no store is asked. */
  latest(atLeast?: ConfigurationRevision): Promise<Cluster>;
  /** Another view for another request, with the cached configuration and nothing confirmed. */
  reopen(): Cluster;
  /** Under this tenant's key. */
  encrypt(text: string): Promise<string>;
  /** Throws `Unreadable` if none of the server's secrets fits. */
  decrypt(encrypted: string): Promise<string>;
  /** The one that fits. Throws as `decrypt` does. */
  secretOf(encrypted: string): Promise<SecretId>;
}
