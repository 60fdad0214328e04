import type { ExportName } from "../../apis/kcp/bindings.ts";
import type { Grant } from "../../apis/kcp/grants.ts";
import type { Clock } from "../../machinery/clock.ts";
import type { Change, RunningJob } from "../../machinery/controller.ts";
import type { User } from "../../machinery/object.ts";
import type { Cluster } from "./cluster.ts";
import type { RequestMemory } from "./share.ts";

/** What a commit carries for its request, and how the request learns that it went through. */
export type CommitNote = { readonly audit: string | undefined; committed(): void };

/** A request that came to an export's URL. */
export interface ViaExport {
  readonly name: ExportName;
  /** The request as the provider sees it. Absent below `clusters/*`, where the call is in the provider itself. */
  readonly provider?: Call;
  /** What it was allowed of the resource that it names. */
  readonly grant?: Grant;
}

/** One request to one tenant, as everything below the endpoints sees it. */
export interface Call {
  readonly cluster: Cluster;
  readonly user: User;
  /** Made by a controller of this server, in process. No outside request can be. */
  readonly isInternal: boolean;
  readonly now: Clock;
  readonly viaExport?: ViaExport;
  /** Absent outside a request, where the server itself decides how much it does at once. */
  readonly memory?: RequestMemory;
  /** Adds a `Warning` header. */
  warn(text: string): void;
  /** Adds an annotation to the audit event. */
  annotate(key: string, value: string): void;
  /** Is shown each commit beforehand. Gives nothing for one that the request only causes, such as a quota's recount. */
  beforeCommit?(changes: readonly Change[], store: string): CommitNote | undefined;
}

/** The server's own work in a tenant. Nobody hears its warnings, and it makes no audit event. */
export function internalCall(cluster: Cluster, { user, now }: Pick<Call, "user" | "now">): Call {
  return { cluster, user, now, isInternal: true, warn() {}, annotate() {} };
}

/** Runs a controller's job at once. Returns when it wants to run again, if at all. */
export type RunJob = (cluster: Cluster, store: string, job: RunningJob) => Promise<number | undefined>;
