import type { Copying } from "./copies.ts";
import type { Key } from "./keys.ts";
import type { Integrity } from "./loss.ts";
import type { TenantAddress } from "./placement.ts";
import type { Accounts } from "./reports.ts";
import type { ConfigurationRevision, StoreRpc } from "./rpc.ts";
import type { Staging } from "./staging.ts";

/** The keys of configuration that changed after `since`, up to `epoch`. */
export type Announcement = {
  readonly since: ConfigurationRevision;
  readonly epoch: ConfigurationRevision;
  readonly revokedAt: ConfigurationRevision;
  readonly keys: readonly Key[];
};

/** What the stores of one tenant ask of each other. */
export interface Peer {
  /** A store that `isEmpty` is not added yet. It is told instead whether it was added before, and so has lost its data. */
  follow(store: string, isEmpty?: boolean): Promise<(Announcement & { readonly isKnown?: boolean }) | undefined>;
  announce(announcement: Announcement): Promise<void>;
}

export interface Incarnation {
  /** The milliseconds since the store was last started, here or on another machine. */
  age(): Promise<number>;
}

/** All that a store's Durable Object answers. `fetch` opens a watch: see `frames.ts`. */
export type StoreStub = StoreRpc &
  Accounts &
  Staging &
  Copying &
  Peer &
  Integrity &
  Incarnation & { fetch(request: Request): Promise<Response> };

export type StoreCall<T, Stub = StoreStub> = (stub: Stub, isRepeat: boolean) => Promise<T>;

/** Every method of a store may be repeated, and is after a failure that may pass. */
export type CallStore<Stub = StoreStub> = <T>(
  address: TenantAddress,
  store: string,
  call: StoreCall<T, Stub>,
) => Promise<T>;
