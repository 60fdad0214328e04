import type { Change } from "../../machinery/controller.ts";
import { printJson } from "../../machinery/json.ts";
import { type KubeObject, timestamp, withMetadata } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { type GroupResource, tooLarge } from "../../machinery/status.ts";
import { type Key, keyOf, ownerEntry, uniqueEntry } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Attributes, Entry, Write } from "../../machinery/store/rpc.ts";
import { byteLength } from "../../machinery/text.ts";
import { bootstrapObjectsOf, bootstrappedKey } from "../config/bootstrap-objects.ts";
import { isOpen, quotasIn } from "../config/namespaces.ts";
import { recordWrite } from "../config/records.ts";
import type { Call } from "../contracts/call.ts";
import { Codec, decrypted, type Encoded } from "./codec.ts";

const MAX_OBJECT_BYTES = 1.5 * 1024 * 1024;
/** Cloudflare's limit of 2 MB a row, less the other columns. */
const MAX_ROW_BYTES = 1_990_000;
const ENTRIES_PER_LOOKUP = 20_000;

/** An object as it was read, with what a conditional write needs. */
export type Current<T extends KubeObject = KubeObject> = { readonly entry: Entry; readonly object: T };

/** A write that is ready to commit. */
export type Staged = { readonly write: Write; readonly change: Change };

function difference(terms: readonly string[], others: readonly string[]): string[] | undefined {
  const known = new Set(others);
  const rest = [...new Set(terms)].filter((term) => !known.has(term));
  return rest.length ? rest : undefined;
}

/** One resource's objects in one tenant's store. */
export class Storage<T extends KubeObject = KubeObject> {
  readonly call: Call;
  readonly resource: Resource<T>;
  readonly home: GroupResource;
  readonly store: string;
  readonly codec: Codec;

  private constructor(call: Call, resource: Resource<T>) {
    this.call = call;
    this.resource = resource;
    this.home = resource.conversion?.home ?? resource;
    this.store = call.cluster.storeOf(this.home);
    this.codec = new Codec(call, resource);
  }

  static async open<T extends KubeObject>(call: Call, resource: Resource<T>): Promise<Storage<T>> {
    const storage = new Storage(call, resource);
    if (!call.cluster.configuration.isBootstrapped(resource)) await storage.#seed();
    return storage;
  }

  key(namespace: string, name: string): Key {
    return keyOf(this.home, namespace, name);
  }

  async readEntry(namespace: string, name: string): Promise<{ entry: Entry | undefined; head: number }> {
    const keys = [this.key(namespace, name)];
    const { entries, head } = await this.call.cluster.read(this.store, keys);
    return { entry: entries[0], head };
  }

  async read(namespace: string, name: string): Promise<Current<T> | undefined> {
    return this.current((await this.readEntry(namespace, name)).entry);
  }

  async current(sealed: Entry | undefined): Promise<Current<T> | undefined> {
    const entry = sealed && (await decrypted(this.call, sealed));
    return entry && { entry, object: (await this.codec.decodeOne(entry)) as T };
  }

  /** Every value that another object of this resource has claimed. */
  async claimedByOthers(key: Key): Promise<Set<string>> {
    const prefix = uniqueEntry(this.home, "");
    const taken = new Set<string>();
    for await (const holders of this.call.cluster.holders(this.store, prefix, ENTRIES_PER_LOOKUP)) {
      for (const holder of holders) if (holder.key !== key) taken.add(holder.term.slice(prefix.length));
    }
    return taken;
  }

  /** Stages a creation, an update or, without `next`, a deletion. */
  async stage(current: Current<T> | undefined, next: T | undefined, encoded?: Encoded): Promise<Staged> {
    const previous = current?.object;
    const { namespace = "", name = "" } = (next ?? previous)?.metadata ?? {};
    const [claims, heldClaims] = [this.#claims(next), this.#claims(previous)];
    const [terms, heldTerms] = [this.#terms(next, claims), this.#terms(previous, heldClaims)];
    const write: Write = {
      key: this.key(namespace, name),
      expected: current?.entry.revision ?? 0,
      value: next && (await this.#value(encoded ?? (await this.codec.encode(next)))),
      configures: this.#configures(previous, next),
      addsTerms: difference(terms, heldTerms),
      claims: difference(claims, heldClaims),
      dropsTerms: difference(heldTerms, terms),
    };
    const { configuration, tenant } = this.call.cluster;
    const { simulation } = tenant.spec;
    const quotas = quotasIn(configuration, namespace).map(({ view }) => view.hard ?? {});
    const isInTerminatingNamespace = !next && namespace !== "" && !isOpen(configuration, namespace);
    return {
      write,
      change: {
        resource: this.resource,
        previous,
        next,
        isInTerminatingNamespace,
        quotas,
        simulation,
        now: Date.now(),
      },
    };
  }

  async #value(encoded: Encoded): Promise<Write["value"]> {
    const bytes = byteLength(encoded.body);
    if (bytes > MAX_OBJECT_BYTES) throw tooLarge(`the object has ${bytes} bytes, and the limit is ${MAX_OBJECT_BYTES}`);
    const { form, body } = await this.codec.seal(encoded);
    const attributes = this.#attributes(encoded.object);
    // Labels are part of the body, so only a large body can be near the limit.
    if (bytes > MAX_ROW_BYTES / 3 && byteLength(body + JSON.stringify(attributes)) > MAX_ROW_BYTES) {
      throw tooLarge(`the object as stored, with the index of its labels, has more than ${MAX_ROW_BYTES} bytes`);
    }
    const { uid, deletionTimestamp } = encoded.object.metadata;
    return { form, body, bytes, attributes, identity: deletionTimestamp ? undefined : uid };
  }

  #attributes(stored: KubeObject): Attributes {
    const { fields, definedBy } = this.codec.stored;
    const readers = fields && !definedBy ? Object.entries(fields) : undefined;
    return {
      labels: stored.metadata.labels,
      fields: readers && Object.fromEntries(readers.map(([path, read]) => [path, read(stored)])),
    };
  }

  #configures(previous: T | undefined, next: T | undefined): Write["configures"] {
    if (!this.resource.configurationView) return undefined;
    const [view, earlier] = [next, previous].map(
      (object) => object && printJson(this.resource.configurationView?.(object)),
    );
    return view === earlier ? undefined : { digest: view, revokes: previous !== undefined };
  }

  #claims(object: T | undefined): string[] {
    return (object && this.resource.allocation?.claims(object).map((value) => uniqueEntry(this.home, value))) ?? [];
  }

  #terms(object: T | undefined, claims: string[]): string[] {
    return [...claims, ...(object?.metadata.ownerReferences ?? []).map(({ uid }) => ownerEntry(uid))];
  }

  /** Nobody has read this resource yet, so nobody can tell that its bootstrap objects were not always there. */
  async #seed(): Promise<void> {
    const { cluster } = this.call;
    const creationTimestamp = cluster.tenant.metadata.creationTimestamp ?? timestamp(Date.now());
    const bootstrapObjects = bootstrapObjectsOf(this.resource).filter(
      ({ metadata }) => !metadata.namespace || isOpen(cluster.configuration, metadata.namespace),
    );
    const staged = bootstrapObjects.map((seed) => {
      const generation = this.resource.generationOf ? 1 : undefined;
      return this.stage(
        undefined,
        this.resource.type.conform(
          withMetadata(seed, { uid: seed.metadata.uid ?? crypto.randomUUID(), creationTimestamp, generation }),
        ),
      );
    });
    const writes = [
      recordWrite(bootstrappedKey(this.resource), 0, true, false),
      ...(await Promise.all(staged)).map(({ write }) => write),
    ];
    const { outcome } = await cluster.write(MAIN, writes);
    if (outcome !== "committed") await cluster.refresh();
  }
}
