import type { Series } from "../tally.ts";
import type { Checked, CommitResult, ConfigurationRevision, Revision, Transaction } from "./rpc.ts";

export type DatedBatch = { readonly id: number; readonly time: number; readonly events: string };

/** What a store takes over from the one that it replaces. Figures are totals, so later ones replace earlier ones. */
export type Inheritance = {
  readonly rowsWritten?: number;
  readonly series?: readonly Series[];
  readonly batches?: readonly DatedBatch[];
};

/** How a restore prepares fresh stores and does away with the ones they replace. Every call may be repeated. */
export interface Staging {
  /** Provisions an empty store whose revisions start above `floor`. It runs no job until `release`. */
  stage(floor: Revision): Promise<void>;

  /** A commit that only a staged store takes, and only until it is sealed. */
  fill(transaction: Transaction): Promise<Checked<CommitResult>>;

  /** Drops the log, so that no watch or page can start before the present. False unless the store was staged. */
  seal(): Promise<boolean>;

  release(): Promise<void>;

  /** The audit log after a batch, oldest first and bounded in bytes. */
  auditAfter(batch: number): Promise<readonly DatedBatch[]>;

  /** Returns the last batch of the former audit log that it has. */
  inherit(inheritance: Inheritance): Promise<number>;

  /** Erases the store, unless its configuration has changed since `epoch`. */
  retire(epoch: ConfigurationRevision): Promise<boolean>;
}
