import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import type { GroupResource } from "../../machinery/status.ts";
import { type Key, keyOf, uniqueEntry } from "../../machinery/store/keys.ts";
import type { Entry } from "../../machinery/store/rpc.ts";
import type { Staged } from "../contracts/admission.ts";
import type { Call } from "../contracts/call.ts";
import type { Store } from "../contracts/store.ts";
import { writeBootstrapObjects } from "./bootstrap.ts";
import { type Codec, decrypted, type Encoded } from "./codec.ts";
import { codecFor } from "./export-codecs.ts";
import { readWithRoom } from "./read-entry.ts";
import type { Current } from "./writes.ts";
import { stageWrite } from "./writes.ts";

const ENTRIES_PER_LOOKUP = 20_000;

/** One resource's objects in one tenant's store. */
export class Storage<T extends KubeObject = KubeObject> {
  readonly call: Call;
  readonly resource: Resource<T>;
  readonly home: GroupResource;
  readonly store: Store;
  readonly codec: Codec;

  private constructor(call: Call, resource: Resource<T>) {
    this.call = call;
    this.resource = resource;
    this.home = resource.copies ?? resource.conversion?.home ?? resource;
    this.store = call.cluster.storeOf(this.home, { isForRequest: call.memory !== undefined && !call.isInternal });
    this.codec = codecFor(call, resource);
  }

  static async open<T extends KubeObject>(call: Call, resource: Resource<T>): Promise<Storage<T>> {
    const storage = new Storage(call, resource);
    if (!call.cluster.configuration.isBootstrapped(resource)) await writeBootstrapObjects(storage);
    return storage;
  }

  /** For a restore, which leaves the bootstrap objects to the resource's first use. */
  static asItIs(call: Call, resource: Resource): Storage {
    return new Storage(call, resource);
  }

  key(namespace: string, name: string): Key {
    return keyOf(this.home, namespace, name);
  }

  async readEntry(namespace: string, name: string): Promise<{ entry: Entry | undefined; head: number }> {
    const { entries, head } = await readWithRoom(this.call, this.store, this.key(namespace, name));
    return { entry: entries[0], head };
  }

  async read(namespace: string, name: string): Promise<Current<T> | undefined> {
    return this.current((await this.readEntry(namespace, name)).entry);
  }

  async current(stored: Entry | undefined): Promise<Current<T> | undefined> {
    const entry = stored && (await decrypted(this.call.cluster, stored));
    return entry && { entry, object: (await this.codec.decodeOne(entry)) as T };
  }

  /** Every unique value that another object of this resource has. */
  async claimedByOthers(key: Key): Promise<Set<string>> {
    const prefix = uniqueEntry(this.home, "");
    const taken = new Set<string>();
    for await (const entries of this.store.lookUp(prefix, ENTRIES_PER_LOOKUP)) {
      for (const entry of entries) if (entry.key !== key) taken.add(entry.term.slice(prefix.length));
    }
    return taken;
  }

  /** Stages a creation, an update or, without `next`, a deletion. */
  stage(current: Current<T> | undefined, next: T | undefined, encoded?: Encoded): Promise<Staged> {
    return stageWrite(this, current, next, encoded);
  }
}
