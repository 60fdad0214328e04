import type { Configuration } from "./configuration.ts";
import type { OwnerReference } from "./generated/meta.v1.ts";
import type { KubeObject } from "./object.ts";
import type { Resource } from "./resource.ts";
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

export type Trigger = Omit<Job, "kind" | "unless"> & {
  /** Spares the job if the commit finds this object in its own store, and not being deleted. */
  readonly unlessAlive?: Reference;
};

/** Work that follows writes. Its jobs commit with the write, in the same store, and run at least once. */
export interface Controller<Context> {
  /** Stored with each job, so it never changes. */
  readonly name: string;
  /** Pure, and on the path of every write. */
  triggers(change: Change): readonly Trigger[];
  /** Does a bounded amount of work. Returns when to run again, if at all; after a throw it runs again with backoff. */
  reconcile(key: string, context: Context): Promise<number | undefined>;
  /** The write is acknowledged only after the job has run. The queued job then only covers a crash in between. */
  readonly runsBeforeAnswer?: boolean;
}
