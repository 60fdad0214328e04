import { type ControllerView, webhookControllers } from "../../../apis/webhookcontrollers/index.ts";
import type { Client } from "../../../client/client.ts";
import { type Hook, SyncError } from "../../../controllers/webhook/context.ts";
import { managerOf } from "../../../controllers/webhook/identity.ts";
import { deepEqual, type Json, type JsonObject } from "../../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../../machinery/object.ts";
import { applyConfiguration, sameButForTimes } from "../../../machinery/ownership/index.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { type Selector, selects } from "../../../machinery/selectors/selector.ts";
import { canonical } from "../../../machinery/shape.ts";
import type { GroupResource } from "../../../machinery/status.ts";
import { ownerEntry, resourcePrefix } from "../../../machinery/store/keys.ts";
import type { Call } from "../../contracts/call.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { fieldWriter } from "../../registry/ownership.ts";
import { grantOf } from "../../sharing/access.ts";
import { unlessGone } from "../../storage/errors.ts";
import { Storage } from "../../storage/storage.ts";
import { type Caller, callHook, MAX_SYNC_BYTES, type Posting } from "./call.ts";

export type HookParts = Caller & { readonly catalog: Catalog };

const ENTRIES_PER_LOOKUP = 1000;
/** As many of the largest objects as fit one RPC message, which may take two bytes for each character. */
const KEYS_PER_READ = 8;

/** Which of a resource's objects the hook may be shown, if any. */
export function readableOf(call: Call, resource: GroupResource): Selector | undefined {
  if (!call.viaExport) return [];
  const grant = grantOf(call, resource);
  return grant?.verbs.includes("get") && grant.verbs.includes("list") && !grant.name ? grant.selector : undefined;
}

async function readDependents(
  { store, home, codec }: Storage,
  uid: string,
  count: (bytes: number) => void,
): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for await (const found of store.lookUp(ownerEntry(uid), ENTRIES_PER_LOOKUP)) {
    const keys = found.map(({ key }) => key).filter((key) => key.startsWith(resourcePrefix(home)));
    for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
      const entries = (await store.read(keys.slice(start, start + KEYS_PER_READ))).entries.flatMap((one) => one ?? []);
      count(entries.reduce((sum, { body }) => sum + body.length, 0));
      objects.push(...(await codec.decode(entries)));
    }
  }
  return objects;
}

export class StoredHook implements Hook {
  readonly #parts: HookParts;
  #posting: Posting;
  readonly controller: ControllerView;
  readonly client: Client;

  constructor(parts: HookParts, posting: Posting, client: Client) {
    this.client = client;
    this.#parts = parts;
    this.#posting = posting;
    this.controller = posting.controller;
  }

  get isSuspended(): boolean {
    const { call, home } = this.#posting;
    return Boolean(call.cluster.tenant.spec.suspended || home.cluster.tenant.spec.suspended);
  }

  async refresh(): Promise<boolean> {
    const { call, home, controller } = this.#posting;
    const cluster = await call.cluster.latest();
    const provider = call.viaExport ? await home.cluster.latest().catch(unlessGone) : cluster;
    if (!provider) return false;
    this.#posting = { ...this.#posting, call: { ...call, cluster }, home: { ...home, cluster: provider } };
    return (
      !this.isSuspended && deepEqual(provider.configuration.get(webhookControllers, "", controller.name), controller)
    );
  }

  call(request: JsonObject): Promise<Json> {
    return callHook(this.#parts, this.#posting, request);
  }

  async dependentsOf(uid: string, resources: readonly ResourceSummary[]): Promise<KubeObject[][]> {
    const { call, memory } = this.#posting;
    let total = 0;
    function count(bytes: number): void {
      total += bytes;
      if (total > MAX_SYNC_BYTES)
        throw new SyncError(
          "ChildrenTooLarge",
          `a parent's children may have at most ${MAX_SYNC_BYTES} bytes together`,
        );
      memory.growTo(total);
    }
    const groups: KubeObject[][] = [];
    for (const summary of resources) {
      const selector = readableOf(call, summary);
      const objects = selector
        ? await readDependents(await Storage.open(call, await this.#load(summary)), uid, count)
        : [];
      groups.push(objects.filter(({ metadata }) => selects(selector ?? [], metadata.labels)));
    }
    return groups;
  }

  /** It spares an unchanged child the admission webhooks and the audit event of a write. */
  async isApplied(summary: ResourceSummary, live: KubeObject, applied: KubeObject): Promise<boolean> {
    const { id, call } = this.#posting;
    const resource = await this.#load(summary);
    const { namespace = "", name = "", managedFields } = live.metadata;
    const target = { resource, namespace, name, subresource: "" };
    const writer = fieldWriter(this.#parts.catalog, call, target, resource, managerOf(id));
    const merged = canonical(resource, await applyConfiguration(live, applied, writer, true));
    const kept = resource.subresources?.status ? { ...merged, status: live.status } : merged;
    return (
      sameButForTimes(merged.metadata.managedFields, managedFields) &&
      deepEqual(withMetadata(kept, { managedFields }), live)
    );
  }

  [Symbol.dispose](): void {
    this.#posting.memory[Symbol.dispose]();
  }

  async #load(summary: ResourceSummary): Promise<Resource> {
    const resource = await this.#parts.catalog.find(this.#posting.call, summary);
    if (!resource) throw new SyncError("ResourceNotServed", `${summary.plural} is not served in ${summary.apiVersion}`);
    return resource;
  }
}
