import type { ControllerView } from "../../../apis/controllers/index.ts";
import { type Hook, SyncError } from "../../../controllers/webhook/context.ts";
import { managerOf } from "../../../controllers/webhook/identity.ts";
import { deepEqual, type Json, type JsonObject } from "../../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../../machinery/object.ts";
import { applyConfiguration, sameButForTimes } from "../../../machinery/ownership/index.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { canonical } from "../../../machinery/shape.ts";
import { ownerEntry, resourcePrefix } from "../../../machinery/store/keys.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import { fieldWriter } from "../../registry/ownership.ts";
import { Storage } from "../../storage/storage.ts";
import { type Caller, callHook, MAX_SYNC_BYTES, type Posting } from "./call.ts";

export type HookParts = Caller & { readonly catalog: Catalog };

const ENTRIES_PER_LOOKUP = 1000;
/** As many of the largest objects as fit one RPC message, which may take two bytes for each character. */
const KEYS_PER_READ = 8;

export class StoredHook implements Hook {
  readonly #parts: HookParts;
  readonly #posting: Posting;
  readonly controller: ControllerView;

  constructor(parts: HookParts, posting: Posting) {
    this.#parts = parts;
    this.#posting = posting;
    this.controller = posting.controller;
  }

  get isSuspended(): boolean {
    const { call, home } = this.#posting;
    return Boolean(call.cluster.tenant.spec.suspended || home.cluster.tenant.spec.suspended);
  }

  call(request: JsonObject): Promise<Json> {
    return callHook(this.#parts, this.#posting, request);
  }

  async dependentsOf(uid: string, resources: readonly ResourceSummary[]): Promise<KubeObject[][]> {
    const groups: KubeObject[][] = [];
    let bytes = 0;
    for (const summary of resources) {
      const { store, home, codec } = await Storage.open(this.#posting.call, await this.#load(summary));
      const objects: KubeObject[] = [];
      for await (const found of store.lookUp(ownerEntry(uid), ENTRIES_PER_LOOKUP)) {
        const keys = found.map(({ key }) => key).filter((key) => key.startsWith(resourcePrefix(home)));
        for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
          const entries = (await store.read(keys.slice(start, start + KEYS_PER_READ))).entries.flatMap(
            (one) => one ?? [],
          );
          bytes += entries.reduce((sum, { body }) => sum + body.length, 0);
          if (bytes > MAX_SYNC_BYTES)
            throw new SyncError(
              "ChildrenTooLarge",
              `a parent's children may have at most ${MAX_SYNC_BYTES} bytes together`,
            );
          this.#posting.memory.growTo(bytes);
          objects.push(...(await codec.decode(entries)));
        }
      }
      groups.push(objects);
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
