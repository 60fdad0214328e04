import type { ListMeta } from "./generated/meta.v1.ts";
import type { KubeObject } from "./object.ts";

/** One change to the object of a name. A deletion has no object. */
export type ObjectRevision<T = KubeObject> = {
  type: "ADDED" | "MODIFIED" | "DELETED";
  resourceVersion: string;
  time: string;
  /** The name of who made it. The server's own controllers are `system:edgeplane:NAME`. */
  user?: string;
  object?: T;
};

/** The answer to `GET …/NAME?history=true`, newest first. */
export type ObjectHistory<T = KubeObject> = {
  kind: "History";
  apiVersion: "meta.edgeplane.dev/v1";
  metadata: Pick<ListMeta, "continue">;
  revisions: ObjectRevision<T>[];
};
