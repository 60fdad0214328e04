import type { StatusError } from "../../../machinery/status.ts";
import type { StoredEvent } from "../../../machinery/store/frames.ts";
import type { Revision } from "../../../machinery/store/rpc.ts";
import type { Catalog } from "../../contracts/catalog.ts";
import type { Watch } from "../../contracts/store.ts";
import { TenantGone } from "../../storage/errors.ts";
import type { Listing } from "../../storage/list.ts";
import type { Selection } from "../../storage/selection.ts";
import type { Storage } from "../../storage/storage.ts";
import { asExpired } from "../../storage/unreadable.ts";
import { StreamAuthorizer } from "../long-running/authorizer.ts";
import { LINGER_MS, limitLifetime, onAbort } from "../long-running/lifetime.ts";
import type { ApiCall } from "../request/call.ts";
import type { WatchOptions } from "../request/list-options.ts";
import { statusOfFailure } from "../response/failure.ts";
import type { EventPrinter } from "./printer.ts";
import type { Sink } from "./sink.ts";
import { ClientGone } from "./sink.ts";

type WatchParts = {
  readonly call: ApiCall;
  readonly storage: Storage;
  readonly options: WatchOptions;
  readonly initial: Listing | undefined;
  readonly catalog: Catalog;
  readonly source: Watch;
  readonly selection: Selection;
  readonly printer: EventPrinter;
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

  constructor(parts: WatchParts) {
    this.#parts = parts;
    this.#authorizer = new StreamAuthorizer(parts.call);
  }

  get #isEnding(): boolean {
    return this.#ending.signal.aborted;
  }

  /** Never rejects. `failure` is an error that was known before the stream began. */
  async run(failure?: StatusError): Promise<void> {
    const { call, options, source, printer, sink } = this.#parts;
    const ending = this.#ending;
    let linger: ReturnType<typeof setTimeout> | null = null;
    onAbort(ending.signal, () => {
      linger = setTimeout(sink.cut, LINGER_MS);
      source.close();
    });
    const beat = (): void => {
      this.#isBeatDue = true;
      source.checkLiveness();
      source.interrupt();
    };
    limitLifetime(call, ending, beat, (options.timeoutSeconds ?? 0) * 1000 || USUAL_LIFE_MS * (1 + Math.random()));
    sink.onLeave(() => ending.abort());
    try {
      if (failure) throw failure;
      await this.#sendInitial();
      await this.#follow().catch(asExpired);
    } catch (error) {
      if (!(error instanceof ClientGone || error instanceof TenantGone))
        await sink.send([printer.error(statusOfFailure(error, call.request))]).catch(() => {});
    }
    ending.abort();
    await sink.close().catch(() => {});
    clearTimeout(linger);
  }

  async #sendInitial(): Promise<void> {
    const { initial, options, printer, sink } = this.#parts;
    if (!initial) return;
    for await (const entries of initial.batches()) {
      await this.#send(entries.map((entry) => ({ ...entry, type: "ADDED" })));
      if (this.#isEnding) return;
    }
    const annotations = { "k8s.io/initial-events-end": "true" };
    if (options.marksInitialEnd)
      await sink.send([printer.bookmark({ resourceVersion: String(initial.revision), annotations })]);
  }

  async #follow(): Promise<void> {
    const { source, selection } = this.#parts;
    while (!this.#isEnding) {
      const frames = await source.take();
      const isDoubtful = this.#authorizer.isInDoubt(frames);
      if (isDoubtful && !(await this.#authorizer.isStillAllowed(frames))) return;
      const events = frames.length === 1 ? (frames[0]?.events ?? []) : frames.flatMap((frame) => frame.events);
      const last = this.#lastRevision;
      await this.#send(
        await selection.events(last === undefined ? events : events.filter(({ revision }) => revision <= last)),
      );
      if (isDoubtful && last === undefined && !(await this.#isStillServed())) await this.#windUp();
      if ((source.cursor ?? 0) >= (this.#lastRevision ?? Number.POSITIVE_INFINITY)) return;
      if (this.#isBeatDue) await this.#beat();
    }
  }

  async #send(events: readonly StoredEvent[]): Promise<void> {
    if (events.length) await this.#parts.sink.send(await this.#parts.printer.changes(events));
  }

  async #beat(): Promise<void> {
    const { options, source, printer, sink } = this.#parts;
    this.#isBeatDue = false;
    await (options.allowsBookmarks && source.cursor
      ? sink.send([printer.bookmark({ resourceVersion: String(source.cursor) })])
      : sink.idle());
  }

  /** The source may be behind the configuration, and the deletions that came before a CRD's own must still arrive. */
  async #windUp(): Promise<void> {
    const { storage, source } = this.#parts;
    this.#lastRevision = (await storage.readEntry("", "")).head;
    source.catchUp();
  }

  async #isStillServed(): Promise<boolean> {
    const { call } = this.#authorizer;
    const { home, store, resource } = this.#parts.storage;
    if (call.cluster.storeOf(home).name !== store.name) return false;
    const { schemaVersion } = resource;
    return !schemaVersion || (await this.#parts.catalog.find(call, resource))?.schemaVersion === schemaVersion;
  }
}
