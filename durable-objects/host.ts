import type { TenantAddress } from "../machinery/store/placement.ts";
import type { Announcement } from "./configuration-revisions.ts";
import type { Retention } from "./log.ts";

/** What the stores of one tenant ask of each other. */
export interface Peer {
  follow(store: string): Promise<Announcement | undefined>;
  announce(announcement: Announcement): Promise<void>;
  erase(): Promise<void>;
}

/** What the entry module supplies. */
export interface StoreHost {
  readonly retention: Retention;
  callPeer<T>(address: TenantAddress, store: string, call: (peer: Peer) => Promise<T>): Promise<T>;
  runJob(address: TenantAddress, store: string, kind: string, key: string): Promise<number | undefined>;
}
