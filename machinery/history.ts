import type { ListMeta } from "./generated/meta.v1.ts";
import type { KubeObject } from "./object.ts";

/** One change to the object of a name. A deletion has no object. */
export type ObjectRevision<T = KubeObject> = {
  type: "ADDED" | "MODIFIED" | "DELETED";
  resourceVersion: string;
  time: string;
  object?: T;
};

/** The answer to `GET …/NAME?history=true`, newest first. */
export type ObjectHistory<T = KubeObject> = {
  kind: "History";
  apiVersion: "meta.edgeplane.dev/v1";
  metadata: Pick<ListMeta, "continue">;
  revisions: ObjectRevision<T>[];
};
