import type { Inventory, Located } from "../../controllers/context.ts";
import { parseJson } from "../../machinery/json.ts";
import { type KubeObject, splitApiVersion } from "../../machinery/object.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import {
  AWAITING,
  type Key,
  keyOf,
  OWNER_INDEX,
  ownerEntry,
  resourcePrefix,
  splitKey,
} from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import { records } from "../../machinery/store/records.ts";
import type { Entry } from "../../machinery/store/rpc.ts";
import type { Call } from "../contracts/call.ts";
import type { Catalog } from "../contracts/catalog.ts";
import type { Store } from "../contracts/store.ts";
import { decrypted } from "../storage/codec.ts";
import { unlessUnreadable } from "../storage/unreadable.ts";

type Ref = Pick<ResourceSummary, "apiVersion" | "plural">;

const LINKS = records("links");
const EMPTY = { form: "record", body: "{}", bytes: 2 };
/** As many of the largest objects as fit one RPC message, which may take two bytes for each character. */
const KEYS_PER_READ = 8;
const ENTRIES_PER_LOOKUP = 256;

/** Answers the housekeeping controllers from the stores' own indexes. `store` is the one whose job is running. */
export class StoreInventory implements Inventory {
  readonly #catalog: Catalog;
  #call: Call;
  readonly #store: string;

  constructor(catalog: Catalog, call: Call, store: string) {
    this.#catalog = catalog;
    this.#call = call;
    this.#store = store;
  }

  resourceOfKind(apiVersion: string, kind: string): ResourceSummary | undefined {
    return this.#catalog.ofKind(this.#call, apiVersion, kind);
  }

  async contentsOf(namespace: string): Promise<ResourceSummary[]> {
    const { cluster } = this.#call;
    const candidates = [...this.#stored().values()].filter(({ isNamespaced }) => isNamespaced);
    const contents: ResourceSummary[] = [];
    for (const store of await cluster.storesInUse()) {
      const held = candidates.filter((resource) => cluster.storeOf(resource).name === store.name);
      const prefixes = held.map((resource) => keyOf(resource, namespace, ""));
      const occupied = await store.occupied(prefixes);
      contents.push(...held.filter((_, i) => occupied[i]));
    }
    return contents;
  }

  dependentsOf(uid?: string): AsyncGenerator<Located> {
    return this.#indexedUnder(uid === undefined ? OWNER_INDEX : ownerEntry(uid), uid);
  }

  awaiting(): AsyncGenerator<Located> {
    return this.#indexedUnder(AWAITING);
  }

  async *#indexedUnder(prefix: string, uid?: string): AsyncGenerator<Located> {
    const { cluster } = this.#call;
    const resources = this.#stored();
    // An object has one index entry for each of its owners.
    const seen = new Set<Key>();
    for (const store of await cluster.storesInUse()) {
      for await (const found of store.lookUp(prefix, ENTRIES_PER_LOOKUP)) {
        const keys = found.map(({ key }) => key).filter((key) => !seen.has(key) && seen.add(key));
        for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
          for (const entry of await this.#read(store, keys.slice(start, start + KEYS_PER_READ))) {
            const ref = entry && resources.get(resourcePrefix(splitKey(entry.key)));
            const plain = ref && (await decrypted(cluster, entry).catch(unlessUnreadable));
            if (!plain) continue;
            const { metadata } = parseJson<KubeObject>(plain.body);
            const isDependent = uid === undefined || metadata.ownerReferences?.some((owner) => owner.uid === uid);
            if (isDependent) yield { ref, metadata: { ...metadata, resourceVersion: String(entry.revision) } };
          }
        }
      }
    }
  }

  /** The link is an entry in the owner's store that has the owner's index entry, as a dependent there would. */
  async link(owner: Ref, uid: string): Promise<void> {
    const store = this.#storeOf(owner);
    if (store.name === this.#store) return;
    const write = {
      key: this.#linkKey(uid),
      expected: 0,
      value: EMPTY,
      addsTerms: [ownerEntry(uid)],
    };
    await store.write([write]);
  }

  async unlink(owner: Ref, uid: string): Promise<void> {
    const store = this.#storeOf(owner);
    const [link] = await this.#read(store, [this.#linkKey(uid)]);
    if (!link) return;
    const write = { key: link.key, expected: link.revision, dropsTerms: [ownerEntry(uid)] };
    await store.write([write]);
  }

  async awaitKind(uid: string): Promise<void> {
    const { cluster } = this.#call;
    for (const store of await cluster.storesInUse()) await store.call((stub) => stub.markAwaiting(ownerEntry(uid)));
    this.#call = { ...this.#call, cluster: await cluster.latest() };
  }

  async dropKindRecords(): Promise<boolean> {
    const page = await this.#main.list({ prefix: resourcePrefix(records("awaited")) }, {});
    if (page.outcome !== "page") return true;
    await this.#main.write(page.entries.map(({ key, revision }) => ({ key, expected: revision })));
    return page.next !== undefined;
  }

  #linkKey(uid: string): Key {
    return keyOf(LINKS, "", encodeURIComponent(uid.toWellFormed()));
  }

  #storeOf({ apiVersion, plural }: Ref): Store {
    return this.#call.cluster.storeOf({ group: splitApiVersion(apiVersion).group, plural });
  }

  get #main(): Store {
    return this.#call.cluster.store(MAIN);
  }

  async #read(store: Store, keys: Key[]): Promise<readonly (Entry | undefined)[]> {
    return (await store.read(keys)).entries;
  }

  /** One view of each stored resource, by its prefix. */
  #stored(): Map<string, ResourceSummary> {
    const homes = this.#catalog
      .summarize(this.#call)
      .filter(({ group, verbs, conversion }) => verbs.includes("watch") && (conversion?.home.group ?? group) === group);
    return new Map(homes.reverse().map((resource) => [resourcePrefix(resource), resource]));
  }
}
