import { CLUSTER_ANNOTATION } from "../../apis/kcp/types.ts";
import { own } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import { type Requirement, satisfies } from "../../machinery/selectors/selector.ts";
import { expired } from "../../machinery/status.ts";
import { copyKey } from "../../machinery/store/copies.ts";
import type { StoredEvent } from "../../machinery/store/frames.ts";
import type { Range, Stored } from "../../machinery/store/rpc.ts";
import type { Storage } from "./storage.ts";

/**
 * Splits a range between the store and the worker. The store judges all of it, except for the fields of a version that
 * only a webhook can make from what is stored.
 */
export class Selection {
  readonly #storage: Storage;
  readonly #converted: readonly Requirement[];
  /** The store's part. */
  readonly range: Range;

  constructor(storage: Storage, range: Range) {
    const { conversion, apiVersion, fields } = storage.resource;
    const isReshaped = conversion?.isByWebhook && conversion.storageApiVersion !== apiVersion;
    const converted = isReshaped ? (range.fields?.filter(({ key }) => own(fields, key)) ?? []) : [];
    this.#storage = storage;
    this.#converted = converted;
    this.range = converted.length
      ? { ...range, fields: range.fields?.filter((one) => !converted.includes(one)) }
      : range;
  }

  async entries<T extends Stored>(entries: readonly T[]): Promise<readonly T[]> {
    if (this.#converted.length === 0) return entries;
    const objects = await this.#storage.codec.decode(entries);
    return entries.filter((_, i) => this.#picks(objects[i]));
  }

  /** An object that comes to match is added, and one that ceases to is deleted. */
  async events(events: readonly StoredEvent[]): Promise<readonly StoredEvent[]> {
    if (this.#converted.length === 0) return events;
    const objects = await this.#storage.codec.decode(events);
    const kept: StoredEvent[] = [];
    for (const [i, event] of events.entries()) {
      const object = objects[i];
      const before = event.type === "MODIFIED" && object ? await this.#matchBefore(object, event.revision) : undefined;
      if (this.#picks(object)) kept.push(event.type === "MODIFIED" && !before ? { ...event, type: "ADDED" } : event);
      else if (before) kept.push({ ...before, revision: event.revision, type: "DELETED" });
    }
    return kept;
  }

  #picks(object: KubeObject | undefined): boolean {
    const { fields } = this.#storage.resource;
    return !!object && this.#converted.every((one) => satisfies(own(fields, one.key)?.(object), one));
  }

  /** The object as it was before a change, if it matched then. */
  async #matchBefore(
    { metadata: { namespace = "", name = "", annotations } }: KubeObject,
    revision: number,
  ): Promise<Stored | undefined> {
    const { copies } = this.#storage.resource;
    const tenant = annotations?.[CLUSTER_ANNOTATION] ?? "";
    const range = { prefix: copies ? copyKey(copies, tenant, namespace, name) : this.#storage.key(namespace, name) };
    const page = await this.#storage.store.list(range, { revision: revision - 1 });
    if (page.outcome !== "page") throw expired(`too old resource version: ${revision - 1}`);
    return (await this.entries(page.entries))[0];
  }
}
