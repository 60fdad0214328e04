import type { Client } from "../client.ts";
import { type Selection, selectionQuery } from "../collection.ts";
import { type ApiObject, keyOf as keyInTenant, type ResourceRef } from "../ref.ts";
import type { ResourceClient } from "../resource.ts";
import { deferred, sleep } from "../timing.ts";
import type { ConnectionState, WatchEvent, WatchOptions } from "../watch/watch.ts";
import { Cache, type Lister } from "./cache.ts";

/** `idle` → `connecting` → `live` ⇄ `reconnecting` → `stopped`. */
export type InformerState = "idle" | ConnectionState | "stopped";

/** A resync is an update whose `previous` is the object itself. */
export type Change<T> =
  { type: "added" | "deleted"; object: T; previous?: undefined } | { type: "updated"; object: T; previous: T };

export type InformerOptions = Pick<WatchOptions, keyof Selection | "over" | "backoff"> & {
  /** How often to announce every cached object again. Never, unless given. */
  resyncMs?: number;
  /** What the cache keeps an object under. Default: `namespace/name`. */
  keyOf?: (object: ApiObject) => string;
  /** Told of each failure of the watch or of a subscriber. The informer carries on. */
  onError?: (error: unknown) => void;
};

function changesFor<T extends ApiObject>(previous: T | undefined, object: T): Change<T>[] {
  if (!previous) return [{ type: "added", object }];
  // Deleted and made again while the watch was away.
  if (previous.metadata.uid !== object.metadata.uid)
    return [{ type: "deleted", object: previous }, ...changesFor(undefined, object)];
  return previous.metadata.resourceVersion === object.metadata.resourceVersion
    ? []
    : [{ type: "updated", object, previous }];
}

/** What an event means to a cache. A new list becomes the changes that were missed. */
function step<T extends ApiObject>(cache: Lister<T>, event: WatchEvent<T>, keyOf: (object: T) => string): Change<T>[] {
  if (event.type === "DELETED") return [{ type: "deleted", object: event.object }];
  if (event.type !== "SYNC") return changesFor(cache.get(keyOf(event.object)), event.object);
  const present = new Set(event.items.map((object) => keyOf(object)));
  const vanished = cache.list().filter((object) => !present.has(keyOf(object)));
  return [
    ...vanished.map((object): Change<T> => ({ type: "deleted", object })),
    ...event.items.flatMap((object) => changesFor(cache.get(keyOf(object)), object)),
  ];
}

/** A live copy of a collection, with one watch for any number of readers. */
export class Informer<T extends ApiObject> {
  readonly #resource: ResourceClient<T>;
  readonly #options: InformerOptions;
  readonly #cache = new Cache<T>();
  readonly #subscribers = new Set<(change: Change<T>) => void>();
  readonly #synced = deferred<boolean>();
  #state: InformerState = "idle";

  readonly lister: Lister<T> = this.#cache;
  /** True once the first list is in the cache; false if the informer stopped before that. */
  readonly synced: Promise<boolean> = this.#synced.promise;

  constructor(resource: ResourceClient<T>, options: InformerOptions = {}) {
    this.#resource = resource;
    this.#options = options;
  }

  get state(): InformerState {
    return this.#state;
  }

  /** A late subscriber first hears of each cached object. Returns the function that unsubscribes. */
  subscribe(subscriber: (change: Change<T>) => void): () => void {
    for (const object of this.#cache.list()) this.#guard(() => subscriber({ type: "added", object }));
    this.#subscribers.add(subscriber);
    return () => void this.#subscribers.delete(subscriber);
  }

  /** Until the signal aborts. Refusals are waited out too, since a role or a CRD may be on its way. */
  async run(signal: AbortSignal): Promise<void> {
    if (this.#state !== "idle") throw new Error("an informer runs only once");
    const onState = (state: ConnectionState, cause: unknown): void => {
      this.#state = state;
      if (cause) this.#report(cause);
    };
    const events = this.#resource.watch({ ...this.#options, signal, onState, shouldRetry: () => true });
    await Promise.all([this.#follow(events), this.#resync(signal)]);
    this.#state = "stopped";
    this.#synced.resolve(false);
  }

  async #follow(events: AsyncIterable<WatchEvent<T>>): Promise<void> {
    const { keyOf = keyInTenant } = this.#options;
    for await (const event of events) {
      const changes = step(this.#cache, event, keyOf);
      // Subscribers see the whole of a new list in the cache, never a part.
      for (const { type, object } of changes)
        this.#guard(() =>
          type === "deleted" ? this.#cache.delete(keyOf(object)) : this.#cache.set(keyOf(object), object),
        );
      this.#announce(changes);
      this.#synced.resolve(true);
    }
  }

  async #resync(signal: AbortSignal): Promise<void> {
    const { resyncMs = 0 } = this.#options;
    while (resyncMs > 0) {
      await sleep(resyncMs, signal);
      if (signal.aborted) return;
      this.#announce(this.#cache.list().map((object) => ({ type: "updated", object, previous: object })));
    }
  }

  #announce(changes: readonly Change<T>[]): void {
    const subscribers = [...this.#subscribers];
    for (const change of changes) for (const subscriber of subscribers) this.#guard(() => subscriber(change));
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#report(error);
    }
  }

  #report(error: unknown): void {
    (this.#options.onError ?? console.error)(error);
  }
}

/** Hands everyone who asks for the same collection the same running informer. */
export class Informers {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #options: Omit<InformerOptions, keyof Selection>;
  readonly #running = new Map<string, unknown>();

  constructor(client: Client, signal: AbortSignal, options: Omit<InformerOptions, keyof Selection> = {}) {
    this.#client = client;
    this.#signal = signal;
    this.#options = options;
  }

  for<T extends ApiObject>(ref: ResourceRef<T>, scope: Selection & { namespace?: string } = {}): Informer<T> {
    const { labelSelector, fieldSelector } = scope;
    const namespace = ref.isNamespaced ? scope.namespace : undefined;
    const key = JSON.stringify([ref.apiVersion, ref.plural, namespace, selectionQuery(scope)]);
    const running = this.#running.get(key);
    if (running instanceof Informer) return running;

    const options = { ...this.#options, labelSelector, fieldSelector };
    const informer = new Informer(this.#client.resource(ref, namespace), options);
    this.#running.set(key, informer);
    informer.run(this.#signal).catch(options.onError ?? console.error);
    return informer;
  }
}
