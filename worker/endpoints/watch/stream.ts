import { StatusError } from "../../../machinery/status.ts";
import type { StoredEvent } from "../../../machinery/store/frames.ts";
import type { ConfigurationRevision, Revision } from "../../../machinery/store/rpc.ts";
import { isStillEntitled } from "../../auth/entitlement.ts";
import { onDrain } from "../../platform/drain.ts";
import { findResource } from "../../registry/catalog.ts";
import type { Listing } from "../../storage/list.ts";
import type { ResumingWatch } from "../../storage/resuming-watch.ts";
import type { Selection } from "../../storage/selection.ts";
import type { Storage } from "../../storage/storage.ts";
import { BindingWatch } from "../long-running/binding-watch.ts";
import type { Exchange } from "../request/call.ts";
import type { WatchOptions } from "../request/list-options.ts";
import type { EventPrinter } from "./printer.ts";
import type { Sink } from "./sink.ts";

type WatchParts = {
  readonly exchange: Exchange;
  readonly storage: Storage;
  readonly options: WatchOptions;
  readonly initial: Listing | undefined;
  readonly source: ResumingWatch;
  readonly selection: Selection;
  readonly printer: EventPrinter;
  readonly sink: Sink;
};

/** Cloudflare closes connections that stay silent, and a client that left shows only at a write. */
const HEARTBEAT_MS = 30_000;
const USUAL_LIFE_MS = 30 * 60_000;
const MAX_LIFE_MS = 24 * 3_600_000;
/** How long a client has to read the last events. */
const LINGER_MS = 2000;

/** One open watch: the initial events, then the source, until something ends it. */
export class WatchStream {
  readonly #parts: WatchParts;
  #judgedAt: ConfigurationRevision;
  /** Set once the CRD has changed or gone: the store's head at that time. */
  #lastRevision: Revision | undefined;
  #isBeatDue = false;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor(parts: WatchParts) {
    this.#parts = parts;
    this.#judgedAt = parts.exchange.cluster.configuration.revision;
  }

  get #isEnding(): boolean {
    return this.#linger !== undefined;
  }

  /** Never rejects. `failure` is an error that was known before the stream began. */
  async run(failure?: StatusError): Promise<void> {
    const { exchange, options, source, printer, sink } = this.#parts;
    const end = (): void => this.#end();
    const asked = options.timeoutSeconds ? options.timeoutSeconds * 1000 : USUAL_LIFE_MS * (1 + Math.random());
    const deadline = setTimeout(end, Math.min(asked, MAX_LIFE_MS, exchange.expiresAt - Date.now()));
    const binding = exchange.binding && new BindingWatch(exchange, exchange.binding, end);
    const heartbeat = setInterval(() => {
      binding?.beat();
      this.#isBeatDue = true;
      source.checkLiveness();
      source.interrupt();
    }, HEARTBEAT_MS);
    const stopWaiting = onDrain(end);
    sink.onLeave(end);
    try {
      if (failure) throw failure;
      await this.#sendInitial();
      await this.#follow();
    } catch (error) {
      // Anything else means that the client has left, or the tenant.
      if (error instanceof StatusError) await sink.send([printer.error(error.toStatus())]).catch(() => {});
    }
    this.#end();
    clearTimeout(deadline);
    clearInterval(heartbeat);
    binding?.close();
    stopWaiting();
    await sink.close().catch(() => {});
    clearTimeout(this.#linger ?? null);
  }

  #end(): void {
    this.#linger ??= setTimeout(() => this.#parts.sink.cut(), LINGER_MS);
    this.#parts.source.close();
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
    const { exchange, source, selection } = this.#parts;
    while (!this.#isEnding) {
      const frames = await source.take();
      const revokedAt = frames.at(-1)?.revokedAt ?? 0;
      const isDoubtful = revokedAt > this.#judgedAt;
      if (isDoubtful) {
        await exchange.cluster.refresh(revokedAt);
        this.#judgedAt = exchange.cluster.configuration.revision;
        if (!(await isStillEntitled(exchange))) return;
      }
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
    const { call, home, store, resource } = this.#parts.storage;
    if (call.cluster.storeOf(home) !== store) return false;
    const { group, version, plural, definedBy } = resource;
    return (
      !definedBy ||
      (await findResource(this.#parts.exchange, group, version, plural))?.definedBy?.schemaVersion ===
        definedBy.schemaVersion
    );
  }
}
