import type { ControllerView } from "../../apis/webhookcontrollers/index.ts";
import type { Client, KubeObject } from "../../client/index.ts";
import type { Json, JsonObject } from "../../machinery/json.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import type { GroupResource } from "../../machinery/status.ts";
import type { Job } from "../../machinery/store/rpc.ts";
import type { SyncFailure } from "../../machinery/webhook-controller.ts";

/** Names a controller from where it works. One that works for an APIExport belongs to the `provider`. */
export type ControllerId = { readonly name: string; readonly provider?: string };

export type ParentName = { readonly namespace?: string; readonly name: string };

/** Why a parent could not be brought up to date. It is the doing of the hook or of the tenant, and not the server's. */
export class SyncError extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The tenant's share of memory has no room for this parent at present. */
export class NoRoom extends Error {}

/** A failure as it is kept. `subject` stands for the parent and the controller as they were, and times are exact. */
export type Setback = SyncFailure & { readonly subject: string; readonly dueAt: number };

/** One controller at work in the job's tenant. Until it is disposed of, it holds memory for one parent. */
export interface Hook extends Disposable {
  readonly controller: ControllerView;
  /** Whether the tenant that it works in, or the one that it belongs to, is suspended. */
  readonly isSuspended: boolean;
  /** The tenant's API under the controller's name, with admission and audit. A provider's is held to its claims. */
  readonly client: Client;
  /** Takes the latest configuration, with its claims. False if the controller has changed or may not go on. */
  refresh(): Promise<boolean>;
  /** Signs and sends a request. Throws `SyncError` unless the answer is JSON. */
  call(request: JsonObject): Promise<Json>;
  /** For each resource, its objects that name an owner. Throws `SyncError` if they are too much for one request. */
  dependentsOf(uid: string, resources: readonly ResourceSummary[]): Promise<KubeObject[][]>;
  /** Whether this controller's apply would leave an object as it is. */
  isApplied(resource: ResourceSummary, live: KubeObject, applied: KubeObject): Promise<boolean>;
}

/** Where failures are kept: for the parent's next attempt, and for the controller's status. */
export interface Setbacks {
  get(id: ControllerId, parent: ParentName): Promise<Setback | undefined>;
  /** Without `setback`, the parent has none any longer. The controller's status follows. */
  set(id: ControllerId, parent: ParentName, setback?: Setback): Promise<void>;
  /** Some of those of this tenant's own controller, in whichever tenant. Those due before `expired` are dropped. */
  sample(name: string, expired: number): Promise<{ some: Setback[]; total: number }>;
}

export const STATUS_JOB = "webhook-controller-status";

/** What the controllers behind WebhookControllers need from the server. */
export interface Hooks {
  readonly tenant: string;
  readonly setbacks: Setbacks;
  /** Nothing, if it is not served from the tenant's stores. Without a version, any will do. */
  resource(name: GroupResource & { readonly version?: string }): ResourceSummary | undefined;
  /** Nothing, if no such controller looks after these parents in this tenant. */
  open(id: ControllerId, parents: GroupResource): Promise<Hook | undefined>;
  /** The same as a hook's client, but held to no claim, for taking back the finalizer of one that has gone. */
  clientOf(id: ControllerId): Client;
  /** Sends on the job's audit events, and the work that it did. It never fails. */
  report(): Promise<void>;
  /** Whether the running job is in the store that holds a resource's objects. */
  isBeside(resource: GroupResource): boolean;
  /** A page of the names of a resource's objects, which goes on after the key `after`. */
  namesOf(resource: GroupResource, after?: string): Promise<{ names: ParentName[]; next?: string }>;
  queueBeside(resource: GroupResource, jobs: readonly Job[]): Promise<void>;
}
