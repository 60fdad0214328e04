export type { KubeObject } from "../machinery/object.ts";
export { hasReason, StatusError } from "../machinery/status.ts";
export { Client } from "./client.ts";
export type { List, ListOptions, Selection, TableOptions } from "./collection.ts";
export { type DiscoveredResource, type Discovery, findKind, findNamed } from "./discovery.ts";
export { NetworkError } from "./errors.ts";
export * from "./generated/index.ts";
export {
  type ApiObject,
  customResource,
  type Input,
  keyOf,
  type MergePatch,
  type ResourceRef,
  type Target,
} from "./ref.ts";
export {
  type ApplyOptions,
  type DeleteOptions,
  type GetOptions,
  ignoreNotFound,
  type JsonPatchOperation,
  type ResourceClient,
  type WriteOptions,
} from "./resource.ts";
export { retryOnConflict } from "./retry.ts";
export type { Backoff, RateLimit } from "./timing.ts";
export type { ClientOptions, Fetch, RequestOptions } from "./transport.ts";
