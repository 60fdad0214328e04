import type { User } from "../../machinery/object.ts";
import type { Runtime } from "../runtime.ts";
import type { Cluster } from "../storage/cluster.ts";

/** One request to one tenant, as everything below the endpoints sees it. */
export interface Call {
  readonly runtime: Runtime;
  readonly cluster: Cluster;
  readonly user: User;
  /** Made by a built-in controller, in process. No outside request can be. */
  readonly isInternal: boolean;
  /** Adds a `Warning` header. */
  warn(text: string): void;
  /** Adds an annotation to the audit event. */
  annotate(key: string, value: string): void;
}

/** The server's own work in a tenant. Nobody hears its warnings, and it makes no audit event. */
export function internalCall(runtime: Runtime, cluster: Cluster, user: User): Call {
  return { runtime, cluster, user, isInternal: true, warn() {}, annotate() {} };
}

export function withoutAdmission({ runtime, cluster, user }: Call): Call {
  return internalCall({ ...runtime, plugins: [] }, cluster, user);
}
