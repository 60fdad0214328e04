export type { ObjectMeta } from "../machinery/generated/meta.v1.ts";
export type { ObjectRevision } from "../machinery/history.ts";
export type { Int64, Json } from "../machinery/json.ts";
export type { KubeObject } from "../machinery/object.ts";
export { hasReason, ignoreNotFound, StatusError } from "../machinery/status.ts";
export type { Tenant, TenantSpec } from "../machinery/tenant.ts";
export type { WebhookController } from "../machinery/webhook-controller.ts";
export { Client } from "./client.ts";
export type { List, ListOptions, Row, Selection, TableOptions } from "./collection.ts";
export { type DiscoveredResource, type Discovery, findKind, findNamed } from "./discovery.ts";
export { NetworkError } from "./errors.ts";
export * from "./generated/index.ts";
export type { ApplyOptions, DeleteOptions, GetOptions, JsonPatchOperation, WriteOptions } from "./options.ts";
export {
  type ApiObject,
  customResource,
  type Input,
  keyOf,
  type MergePatch,
  type ResourceRef,
  type Target,
} from "./ref.ts";
export type { ResourceClient } from "./resource.ts";
export { retryOnConflict } from "./retry.ts";
export { type Controller, type ControllerOptions, controller } from "./runtime/controller.ts";
export { EventRecorder } from "./runtime/event-recorder.ts";
export { type Change, Informer, type InformerOptions, type InformerState, Informers } from "./runtime/informer.ts";
export { type ElectionOptions, whileLeading } from "./runtime/leader-election.ts";
export { controlledBy, type Reconciliation } from "./runtime/reconciliation.ts";
export { tenantOf } from "./runtime/tenant-informers.ts";
export { WorkQueue } from "./runtime/work-queue.ts";
export { type SyncAnswer, type SyncOptions, type SyncRequest, syncHandler } from "./sync-handler.ts";
export { tenants } from "./tenants.ts";
export type { Backoff, RateLimit } from "./timing.ts";
export type { ClientOptions, Fetch, RequestOptions, TokenSource } from "./transport.ts";
export type { ConnectionState, WatchEvent, WatchOptions } from "./watch/watch.ts";
