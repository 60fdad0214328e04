import type { Checked, CommitResult, ConfigurationRevision, Revision, Transaction } from "./rpc.ts";

/** How a restore prepares fresh stores and does away with the ones they replace. Every call may be repeated. */
export interface Staging {
  /** Provisions an empty store whose revisions start above `floor`. It runs no job until `release`. */
  stage(floor: Revision): Promise<void>;

  /** A commit that only a staged store takes, and only until it is sealed. */
  fill(transaction: Transaction): Promise<Checked<CommitResult>>;

  /** Drops the log, so that no watch or page can start before the present. False unless the store was staged. */
  seal(): Promise<boolean>;

  release(): Promise<void>;

  /** Erases the store, unless its configuration has changed since `epoch`. */
  retire(epoch: ConfigurationRevision): Promise<boolean>;
}
