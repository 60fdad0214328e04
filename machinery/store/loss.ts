import { StatusError } from "../status.ts";

export const STORE_LOST = "StoreLost";
/** What a store throws if it should have data and has none. */
export const MISSING = "it has no data";

/** One store, which holds nothing else, tries the disk for all. */
export const DISK_PROBE = { address: { id: "server" }, store: "disk" };

/** A store's data is missing or cannot be read. Trying again does not help. */
export class StoreLost extends StatusError {
  readonly store: string;
  /** What is wrong, and with which file. */
  readonly damage: string;

  constructor(store: string, damage: string, remedy = 'Put the file back, or run "edgeplane restore" with a backup') {
    super(503, STORE_LOST, `the tenant's store "${store}" is lost: ${damage}. ${remedy}`);
    this.store = store;
    this.damage = damage;
  }
}

/** For `.catch`, where the rest goes on without a store that is lost. */
export function unlessLost(error: unknown): undefined {
  if (!(error instanceof StoreLost)) throw error;
}

/** How loss is told from absence. */
export interface Integrity {
  /** Throws unless the store has data. With `isThorough`, all of it is read. */
  verify(isThorough?: boolean): Promise<void>;

  /** Asked of a store that holds nothing else, and outlives the loss of `root`'s `main`. */
  isMarked(): Promise<boolean>;
  mark(): Promise<void>;

  /** Asked of `DISK_PROBE`. Throws unless its disk has room. */
  probeDisk(): Promise<void>;
}
