import type { ObjectMeta } from "./generated/meta.v1.ts";
import type { Json } from "./json.ts";

export type KubeObject = {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
  [field: string]: Json | undefined;
};

/** Who is asking. */
export type User = { username: string; uid?: string; groups: string[]; extra?: { [key: string]: string[] } };

export function apiVersionOf(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: slash < 0 ? "" : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) };
}

/** `deployments.apps`, `Deployment.apps`; in the core group, the bare name. */
export function qualified(name: string, group: string): string {
  return group ? `${name}.${group}` : name;
}

export function withMetadata<T extends KubeObject>(object: T, changes: ObjectMeta): T {
  return { ...object, metadata: { ...object.metadata, ...changes } };
}

/** Milliseconds since 1970 as a `meta.v1.Time`, which has whole seconds. */
export function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}

/** Milliseconds since 1970 as a `meta.v1.MicroTime`. */
export function microTimestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 23)}000Z`;
}
