import type { Series } from "../tally.ts";
import type { Gone, Revision, Usage } from "./rpc.ts";

/** What one isolate saw of one tenant since its last report. */
export type Report = {
  /** A repeat is not counted again. */
  readonly id: string;
  readonly isolate: string;
  /** Requests that counted against the tenant's rate. */
  readonly admitted: number;
  readonly series: readonly Series[];
  /** Audit events, one to a line, oldest first. */
  readonly events: string;
  /** The side stores whose logs hold further events, which were committed with their writes. */
  readonly sources?: readonly string[];
  /** Committed events of which `events` has a fuller form. */
  readonly replaces?: readonly string[];
  /** Events stay until they pass either of these. */
  readonly retention: { readonly milliseconds: number; readonly bytes: number };
};

/** What the other isolates have reported lately. */
export type Elsewhere = { readonly isolates: number; readonly requestsPerSecond: number };

/** The audit events that were committed with a store's writes, up to the revision `upTo`. */
export type CommittedEvents = {
  readonly events: readonly { readonly revision: Revision; readonly audit: string }[];
  readonly upTo: Revision;
  readonly hasMore: boolean;
};

/** The events of one report. */
export type AuditBatch = { readonly id: number; readonly events: string };
export type AuditSearch = {
  /** The newest batch wanted. */
  readonly from: number;
  /** Milliseconds since 1970. */
  readonly since: number;
  /** Text that every wanted batch holds. */
  readonly needle: string;
};

/** What one store had counted by a time. Only `main` counts requests, work and the watches that were opened. */
export type Reading = Usage & Readonly<Record<"time" | "requests" | "work" | "rowsWritten" | "watches", number>>;

export type StoreUsage = Usage & {
  readonly reading?: Reading;
  readonly databaseBytes: number;
  readonly rowsWritten: number;
  readonly watches: number;
  /** How many objects there are under each resource's prefix. */
  readonly census: readonly (readonly [prefix: string, objects: number])[];
};

/** What a store keeps besides objects. Only `main` takes reports. */
export interface Accounts {
  report(report: Report): Promise<(Elsewhere & { readonly reading?: Reading }) | Gone>;

  /** Newest first, bounded in bytes. Empty when there are no more. */
  auditBatches(search: AuditSearch): Promise<readonly AuditBatch[]>;

  /** Moves the events that were committed with writes from the logs of these stores, and its own, to the audit log. */
  collectAudit(stores: readonly string[]): Promise<void>;

  /** What `main` collects from a store, a page at a time. */
  committedEvents(after: Revision): Promise<CommittedEvents | Gone>;

  /** The sum of all reports. */
  counters(): Promise<readonly Series[]>;

  usage(): Promise<StoreUsage | Gone>;
}
