import type { Configuration } from "./configuration.ts";
import type { OwnerReference } from "./generated/meta.v1.ts";
import type { KubeObject } from "./object.ts";
import type { Resource } from "./resource.ts";
import type { ResourceSummary } from "./resource-summary.ts";
import type { GroupResource } from "./status.ts";
import type { Job } from "./store/rpc.ts";

/**
 * A write about to commit: a creation has no `previous`, and a deletion no `next`. A restore shows each object as a
 * creation, even one that is being deleted.
 */
export type Change = {
  readonly resource: Resource;
  readonly previous?: KubeObject;
  readonly next?: KubeObject;
  /** Told only of a deletion. */
  readonly isInTerminatingNamespace?: boolean;
  readonly configuration: Configuration;
  readonly now: number;
};

/** An object, as another in `namespace` names it. */
export type Reference = Pick<OwnerReference, "apiVersion" | "kind" | "name" | "uid"> & { readonly namespace?: string };

/** Where a write comes from. */
export interface Origin {
  readonly username: string;
  /** The tenant's resource of a kind, such as an owner's. */
  resourceOfKind(apiVersion: string, kind: string): ResourceSummary | undefined;
}

export type Trigger = Omit<Job, "kind" | "unless"> & {
  /** Jobs in different lanes never wait for each other. Default: the controller's one lane. */
  readonly lane?: string;
  /** Spares the job if the commit finds this object in its own store, and not being deleted. */
  readonly unlessAlive?: Reference;
};

/** Work that follows writes. Its jobs commit with the write, in the same store, and run at least once. */
export interface Controller<Context> {
  /** Stored with each job, so it never changes. */
  readonly name: string;
  /** Pure, and on the path of every write. */
  triggers(change: Change, origin: Origin): readonly Trigger[];
  /** Configuration that decides which writes concern it. A request that was judged before that changed is replayed. */
  readonly triggersDependOn?: readonly GroupResource[];
  /** Does a bounded amount of work. Returns when to run again, if at all; after a throw it runs again with backoff. */
  reconcile(key: string, context: Context): Promise<number | undefined>;
  /** The write is acknowledged only after the job has run. The queued job then only covers a crash in between. */
  readonly runsBeforeAnswer?: boolean;
}

/** What a job is stored under. */
export function jobKind(controller: string, lane?: string): string {
  return lane === undefined ? controller : `${controller}#${lane}`;
}

/** A job at work. One that a store runs can be held. */
export type RunningJob = Pick<Job, "kind" | "key"> & {
  /** Should the server crash before the job ends, it does not start again before this time, whatever is queued. */
  hold?(until: number): void;
};
