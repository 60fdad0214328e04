import { parseJson } from "../../machinery/json.ts";
import { type KubeObject, splitApiVersion } from "../../machinery/object.ts";
import { type Key, keyOf, OWNER_INDEX, ownerEntry, resourcePrefix, splitKey } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Entry, Occupied } from "../../machinery/store/rpc.ts";
import { records } from "../config/records.ts";
import type { Call } from "../contracts/call.ts";
import { findBuiltin, type ResourceSummary, resourceOfKind, summarizeResources } from "../registry/catalog.ts";
import { decrypted } from "../storage/codec.ts";

type Located = { readonly ref: ResourceSummary; readonly metadata: KubeObject["metadata"] };
type Ref = Pick<ResourceSummary, "apiVersion" | "plural">;

const LINKS = records("links");
const AWAITED = records("awaited");
const EMPTY = { form: "record", body: "{}", bytes: 2 };
/** A reference may name a kind of any length, and no CRD has a group and kind longer than this. */
const MAX_KIND_LENGTH = 320;
/** As many of the largest objects as fit one RPC message, which may take two bytes for each character. */
const KEYS_PER_READ = 8;
const ENTRIES_PER_LOOKUP = 256;

function awaitedKey(apiVersion: string, kind: string): Key {
  const name = `${kind}.${splitApiVersion(apiVersion).group}`.slice(0, MAX_KIND_LENGTH);
  return keyOf(AWAITED, "", encodeURIComponent(name.toWellFormed()));
}

/** Answers the housekeeping controllers from the stores' own indexes. `store` is the one whose job is running. */
export class StoreInventory {
  readonly #call: Call;
  readonly #store: string;

  constructor(call: Call, store: string) {
    this.#call = call;
    this.#store = store;
  }

  resourceOfKind(apiVersion: string, kind: string): ResourceSummary | undefined {
    return resourceOfKind(this.#call, apiVersion, kind);
  }

  async contentsOf(namespace: string): Promise<ResourceSummary[]> {
    const { cluster } = this.#call;
    const candidates = [...this.#stored().values()].filter(({ isNamespaced }) => isNamespaced);
    const contents: ResourceSummary[] = [];
    for (const store of await this.#storesInUse()) {
      const held = candidates.filter((resource) => cluster.storeOf(resource) === store);
      const prefixes = held.map((resource) => keyOf(resource, namespace, ""));
      const { occupied } = await cluster.call<Occupied>(store, (stub, check) => stub.occupied(prefixes, check));
      contents.push(...held.filter((_, i) => occupied[i]));
    }
    return contents;
  }

  async *dependentsOf(uid?: string): AsyncGenerator<Located> {
    const { cluster } = this.#call;
    const resources = this.#stored();
    const prefix = uid === undefined ? OWNER_INDEX : ownerEntry(uid);
    // An object holds one term for each of its owners.
    const seen = new Set<Key>();
    for (const store of await this.#storesInUse()) {
      for await (const holders of cluster.holders(store, prefix, ENTRIES_PER_LOOKUP)) {
        const keys = holders.map(({ key }) => key).filter((key) => !seen.has(key) && seen.add(key));
        for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
          for (const entry of await this.#read(store, keys.slice(start, start + KEYS_PER_READ))) {
            const ref = entry && resources.get(resourcePrefix(splitKey(entry.key)));
            if (!ref) continue;
            const { metadata } = parseJson<KubeObject>((await decrypted(this.#call, entry)).body);
            const isDependent = uid === undefined || metadata.ownerReferences?.some((owner) => owner.uid === uid);
            if (isDependent) yield { ref, metadata: { ...metadata, resourceVersion: String(entry.revision) } };
          }
        }
      }
    }
  }

  /** The link is an entry in the owner's store that holds the owner's term, as a dependent there would. */
  async link(owner: Ref, uid: string): Promise<void> {
    const store = this.#storeOf(owner);
    if (store === this.#store) return;
    const write = {
      key: this.#linkKey(uid),
      expected: 0,
      value: EMPTY,
      addsTerms: [ownerEntry(uid)],
    };
    await this.#call.cluster.write(store, [write]);
  }

  async unlink(owner: Ref, uid: string): Promise<void> {
    const store = this.#storeOf(owner);
    const [link] = await this.#read(store, [this.#linkKey(uid)]);
    if (!link) return;
    const write = { key: link.key, expected: link.revision, dropsTerms: [ownerEntry(uid)] };
    await this.#call.cluster.write(store, [write]);
  }

  async awaitKind(apiVersion: string, kind: string): Promise<void> {
    const { cluster } = this.#call;
    const write = { key: awaitedKey(apiVersion, kind), expected: 0, value: EMPTY };
    await cluster.write(MAIN, [write]);
    await cluster.refresh();
  }

  async isAwaited(apiVersion: string, kind: string): Promise<boolean> {
    const [note] = await this.#read(MAIN, [awaitedKey(apiVersion, kind)]);
    return note !== undefined;
  }

  async stopAwaiting(apiVersion: string, kind: string): Promise<void> {
    const [note] = await this.#read(MAIN, [awaitedKey(apiVersion, kind)]);
    if (!note) return;
    const write = { key: note.key, expected: note.revision };
    await this.#call.cluster.write(MAIN, [write]);
  }

  #linkKey(uid: string): Key {
    return keyOf(LINKS, "", encodeURIComponent(uid.toWellFormed()));
  }

  #storeOf({ apiVersion, plural }: Ref): string {
    return this.#call.cluster.storeOf({ group: splitApiVersion(apiVersion).group, plural });
  }

  async #storesInUse(): Promise<string[]> {
    return [MAIN, ...(await this.#call.cluster.sideStores())];
  }

  async #read(store: string, keys: Key[]): Promise<readonly (Entry | undefined)[]> {
    return (await this.#call.cluster.read(store, keys)).entries;
  }

  /** One view of each stored resource, by its prefix. */
  #stored(): Map<string, ResourceSummary> {
    const homes = summarizeResources(this.#call).filter(({ group, version, plural, verbs }) => {
      const home = findBuiltin(this.#call, group, version, plural)?.conversion?.home;
      return verbs.includes("watch") && (!home || home.group === group);
    });
    return new Map(homes.reverse().map((resource) => [resourcePrefix(resource), resource]));
  }
}
