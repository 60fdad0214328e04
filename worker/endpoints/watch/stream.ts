import { isPassing, type StatusError } from "../../../machinery/status.ts";
import type { Revision } from "../../../machinery/store/rpc.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { Stream } from "../../contracts/share.ts";
import type { Watch } from "../../contracts/store.ts";
import { TenantGone } from "../../storage/errors.ts";
import type { Listing } from "../../storage/list.ts";
import type { Storage } from "../../storage/storage.ts";
import { asExpired } from "../../storage/unreadable.ts";
import { StreamAuthorizer } from "../long-running/authorizer.ts";
import { LINGER_MS, limitLifetime, onAbort } from "../long-running/lifetime.ts";
import type { ApiCall } from "../request/call.ts";
import type { WatchOptions } from "../request/list-options.ts";
import { statusOfFailure } from "../response/failure.ts";
import { ClientGone, type Outflow } from "../response/outflow.ts";
import type { EventSender } from "./sender.ts";
import type { Sink } from "./sink.ts";

type WatchParts = {
  readonly call: ApiCall;
  readonly storage: Storage;
  readonly options: WatchOptions;
  readonly initial: Listing | undefined;
  readonly catalog: Catalog;
  readonly source: Watch;
  readonly sender: EventSender;
  readonly stream: Stream;
  readonly outflow: Outflow;
  readonly sink: Sink;
};

const USUAL_LIFE_MS = 30 * 60_000;

/** One open watch: the initial events, then the source, until something ends it. */
export class WatchStream {
  readonly #parts: WatchParts;
  readonly #authorizer: StreamAuthorizer;
  readonly #ending = new AbortController();
  /** Set once the CRD has changed or gone: the store's head at that time. */
  #lastRevision: Revision | undefined;
  #isBeatDue = false;
  #observer: ((isOpen: boolean) => void) | undefined;

  constructor(parts: WatchParts) {
    this.#parts = parts;
    this.#authorizer = new StreamAuthorizer(parts.call);
    parts.call.attempt.watching = (observer) => {
      this.#observer = observer;
      observer(!this.#isEnding);
    };
  }

  get #isEnding(): boolean {
    return this.#ending.signal.aborted;
  }

  /** Never rejects. `failure` is an error that was known before the stream began. */
  async run(failure?: StatusError): Promise<void> {
    const { call, options, source, sender, stream, outflow, sink } = this.#parts;
    const ending = this.#ending;
    let linger: ReturnType<typeof setTimeout> | null = null;
    onAbort(ending.signal, () => {
      linger = setTimeout(() => outflow.cut(), LINGER_MS);
      source.close();
      this.#observer?.(false);
    });
    const beat = (): void => {
      this.#isBeatDue = true;
      stream.renew();
      this.#observer?.(true);
      source.checkLiveness();
      source.interrupt();
    };
    limitLifetime(call, ending, beat, (options.timeoutSeconds ?? 0) * 1000 || USUAL_LIFE_MS * (1 + Math.random()));
    sink.onLeave(() => ending.abort());
    void stream.evicted.then(() => {
      ending.abort();
      if (outflow.pendingWrite) outflow.cut();
    });
    try {
      if (failure) throw failure;
      await this.#sendInitial();
      await this.#follow().catch(asExpired);
    } catch (error) {
      if (!(error instanceof ClientGone || error instanceof TenantGone))
        await sender.error(statusOfFailure(error, call.request)).catch(() => {});
    }
    ending.abort();
    await outflow.finish(sink.close).catch(() => {});
    clearTimeout(linger);
    stream[Symbol.dispose]();
  }

  async #sendInitial(): Promise<void> {
    const { initial, options, sender } = this.#parts;
    if (!initial) return;
    while (!initial.isDone) {
      await sender.initial(initial);
      if (this.#isEnding) return;
    }
    const annotations = { "k8s.io/initial-events-end": "true" };
    if (options.marksInitialEnd) await sender.bookmark({ resourceVersion: String(initial.revision), annotations });
  }

  /** If a store goes away while frames are in hand, the watch ends without an error, and its client resumes. */
  async #follow(): Promise<void> {
    try {
      while (!this.#isEnding && (await this.#forward())) if (this.#isBeatDue) await this.#beat();
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
  }

  /** Returns whether to go on. It is a function of its own so that an idle watch keeps none of its last frames. */
  async #forward(): Promise<boolean> {
    const { source, sender } = this.#parts;
    const frames = await source.take();
    const verdict = this.#authorizer.isInDoubt(frames)
      ? await this.#authorizer.judge(frames, (call) => this.#lastRevision !== undefined || this.#isStillServed(call))
      : "served";
    if (verdict === "refused") return false;
    await sender.changes(frames, this.#lastRevision);
    if (verdict === "unserved") await this.#windUp();
    return (source.cursor ?? 0) < (this.#lastRevision ?? Number.POSITIVE_INFINITY);
  }

  /** Unlike Kubernetes, it sends a bookmark unasked where the framing has no other way to keep a connection open. */
  async #beat(): Promise<void> {
    const { options, source, sender, outflow, sink } = this.#parts;
    this.#isBeatDue = false;
    if (source.cursor && (options.allowsBookmarks || !sink.filler))
      await sender.bookmark({ resourceVersion: String(source.cursor) });
    else if (sink.filler) await outflow.sendNow(sink.filler);
  }

  /** The source may be behind the configuration, and the deletions that came before a CRD's own must still arrive. */
  async #windUp(): Promise<void> {
    const { storage, source } = this.#parts;
    this.#lastRevision = (await storage.readEntry("", "")).head;
    source.catchUp();
  }

  async #isStillServed(call: ApiCall): Promise<boolean> {
    const { home, store, resource } = this.#parts.storage;
    if (call.cluster.storeOf(home).name !== store.name) return false;
    const { schemaVersion } = resource;
    return !schemaVersion || (await this.#parts.catalog.find(call, resource))?.schemaVersion === schemaVersion;
  }
}
