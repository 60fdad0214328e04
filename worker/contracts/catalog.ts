import type { Resource } from "../../machinery/resource.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import type { Call } from "./call.ts";

export type ResourceName = Pick<Resource, "group" | "version" | "plural">;

/** One served resource, known without loading its schema. */
export interface Published {
  readonly apiVersion: string;
  readonly plural: string;
  /** Changes whenever the resource's definition does. Empty for one of Kubernetes' own. */
  readonly schemaVersion: string;
  /** `undefined` if it has gone meanwhile. */
  load(): Resource | undefined | Promise<Resource | undefined>;
}

/** One source of a tenant's resources, such as the built-in kinds or its CRDs. */
export interface Resolver {
  find(call: Call, name: ResourceName): Resource | undefined | Promise<Resource | undefined>;
  /** What stored objects of this name belong to, whether it is served or not. */
  findStored(call: Call, name: ResourceName): Resource | undefined | Promise<Resource | undefined>;
  /** Groups are in the order that discovery shows, each with its preferred version first. It loads no schema. */
  summarize(call: Call): readonly ResourceSummary[];
  /** For OpenAPI. */
  publish(call: Call): Published[];
}

/** All of a tenant's resources: the first resolver that knows a name decides. */
export interface Catalog extends Resolver {
  /** Any version of the group will do, since all show the same stored objects. */
  ofKind(call: Call, apiVersion: string, kind: string): ResourceSummary | undefined;
}
