import type { ListMeta, Status, TableColumnDefinition } from "../../machinery/generated/meta.v1.ts";
import { deepEqual, isObject, parseJson } from "../../machinery/json.ts";
import { StatusError } from "../../machinery/status.ts";
import { type ListOptions, paged, type Selection, selectionQuery } from "../collection.ts";
import { fromStatus, NetworkError } from "../errors.ts";
import { type Backoff, backoffDelay, MAX_TIMER_MS, sleep } from "../timing.ts";
import type { Query, Transport } from "../transport.ts";
import { openHttpWatch } from "./http.ts";
import { openSocketWatch } from "./websocket.ts";

export type WatchEvent<T> =
  /** Everything that exists: it replaces all that came before. Comes first, and again after lost history. */
  | { type: "SYNC"; items: T[]; columns?: TableColumnDefinition[]; resourceVersion: string }
  | { type: "ADDED" | "MODIFIED" | "DELETED"; object: T; resourceVersion: string };

export type ConnectionState = "connecting" | "live" | "reconnecting";

export type WatchOptions = Selection & {
  /** Start after this revision, without a first `SYNC`. */
  resourceVersion?: string;
  over?: "http" | "websocket";
  /** How long one connection lasts before the next takes over. */
  timeoutSeconds?: number;
  backoff?: Backoff;
  /** Called at each change of state, and with the cause at each failure. */
  onState?: (state: ConnectionState, cause?: unknown) => void;
  /** Which failures to wait out rather than throw. By default: network failures, 429 and 5xx. */
  shouldRetry?: (error: unknown) => boolean;
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
};

/** One view of a collection: objects, their metadata, or Table rows. */
export type Source<T, Sent = T> = {
  transport: Transport;
  path: string;
  accept?: string;
  query?: Query;
  list(options: ListOptions): Promise<{ metadata: ListMeta; items: T[]; columns?: TableColumnDefinition[] }>;
  /** The items in the object of one event. */
  unpack(sent: Sent): T[];
  /** The columns that an event names. The first of each connection does. */
  columnsOf?(sent: Sent): TableColumnDefinition[] | null | undefined;
};

type Frame<Sent> =
  | { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: Sent & { metadata?: ListMeta } }
  | { type: "ERROR"; object: Status };

const BACKOFF: Backoff = { initialMs: 200, mostMs: 15_000 };
const MIN_TIMEOUT_SECONDS = 300;
/** A connection that outlives its timeout by this much has died unnoticed. */
const GRACE_SECONDS = 30;
/** A connection that ends sooner, having brought nothing, counts as a failure. */
const HEALTHY_MS = 1000;

export function isTransient(error: unknown): boolean {
  return error instanceof NetworkError || (error instanceof StatusError && (error.code === 429 || error.code >= 500));
}

/** The revision was compacted away, or comes from before a restore. */
function isHistoryLost(error: unknown): boolean {
  if (!(error instanceof StatusError)) return false;
  return error.code === 410 || !!error.details?.causes?.some(({ reason }) => reason === "ResourceVersionTooLarge");
}

function parseFrame<Sent>(text: string, server: string): Frame<Sent> {
  try {
    const frame = parseJson(text);
    if (isObject(frame) && isObject(frame.object)) return frame as unknown as Frame<Sent>;
  } catch {}
  throw new NetworkError(server, `not a watch event: ${JSON.stringify(text.slice(0, 80))}`);
}

/** Lists while it has no revision, and watches while it has one. */
class Watcher<T, Sent> {
  readonly #source: Source<T, Sent>;
  readonly #options: WatchOptions;
  #revision: string | undefined;
  #state: ConnectionState | undefined;
  #failures = 0;
  #columns: TableColumnDefinition[] | undefined;

  constructor(source: Source<T, Sent>, options: WatchOptions) {
    this.#source = source;
    this.#options = options;
    this.#revision = options.resourceVersion;
  }

  async *run(): AsyncGenerator<WatchEvent<T>> {
    const { signal, backoff = BACKOFF, shouldRetry = isTransient } = this.#options;
    this.#report("connecting");
    while (!signal?.aborted) {
      try {
        yield* this.#step();
      } catch (error) {
        if (signal?.aborted) return;
        if (isHistoryLost(error)) this.#revision = undefined;
        else if (!shouldRetry(error)) throw error;
        this.#report("reconnecting", error);
        await sleep(backoffDelay(backoff, this.#failures++), signal);
      }
    }
  }

  async *#step(): AsyncGenerator<WatchEvent<T>> {
    // Spread out, so that watches opened together do not reconnect together.
    const { signal, timeoutSeconds = Math.floor(MIN_TIMEOUT_SECONDS * (1 + Math.random())) } = this.#options;
    const connection = new AbortController();
    const giveUp = (): void => connection.abort(new NetworkError(this.#source.transport.options.server, "timed out"));
    const timer = setTimeout(giveUp, Math.min((timeoutSeconds + GRACE_SECONDS) * 1000, MAX_TIMER_MS));
    const close = (): void => {
      clearTimeout(timer);
      connection.abort();
    };
    signal?.addEventListener("abort", close);
    try {
      if (this.#revision) yield* this.#follow(timeoutSeconds, connection.signal);
      else yield await this.#list(connection.signal);
    } finally {
      signal?.removeEventListener("abort", close);
      close();
    }
  }

  async #list(signal: AbortSignal): Promise<WatchEvent<T>> {
    const { labelSelector, fieldSelector } = this.#options;
    const pages = [];
    for await (const page of paged(this.#source.list, { labelSelector, fieldSelector, signal })) pages.push(page);
    const resourceVersion = pages[0]?.metadata.resourceVersion;
    if (!resourceVersion) throw new StatusError(405, "MethodNotAllowed", `${this.#source.path} cannot be watched`);
    this.#revision = resourceVersion;
    this.#columns = pages[0]?.columns;
    return { type: "SYNC", items: pages.flatMap(({ items }) => items), columns: pages[0]?.columns, resourceVersion };
  }

  async *#follow(timeoutSeconds: number, signal: AbortSignal): AsyncGenerator<WatchEvent<T>> {
    const { transport, path, accept, unpack } = this.#source;
    const { over = transport.options.watchOver, backoff = BACKOFF } = this.#options;
    const from = this.#revision;
    const query = { ...this.#source.query, ...selectionQuery(this.#options), resourceVersion: from, timeoutSeconds };
    const request = { query: { ...query, watch: true, allowWatchBookmarks: true }, accept, signal };
    const texts = await (over === "websocket" ? openSocketWatch : openHttpWatch)(transport, path, request);
    const openedAt = Date.now();
    this.#report("live");
    try {
      for await (const text of texts) {
        if (signal.aborted) return;
        const { type, object: sent } = parseFrame<Sent>(text, transport.options.server);
        if (type === "ERROR") throw fromStatus(sent);
        const columns = this.#source.columnsOf?.(sent);
        // The kind's definition has changed, so the rows that were listed no longer fit those that come.
        if (columns?.length && this.#columns && !deepEqual(columns, this.#columns)) {
          this.#revision = undefined;
          return;
        }
        const resourceVersion = sent.metadata?.resourceVersion || this.#revision || "";
        this.#revision = resourceVersion;
        if (type !== "BOOKMARK") for (const object of unpack(sent)) yield { type, object, resourceVersion };
      }
    } finally {
      if (this.#revision !== from || Date.now() - openedAt >= HEALTHY_MS) this.#failures = 0;
    }
    if (this.#revision === from && Date.now() - openedAt < HEALTHY_MS)
      await sleep(backoffDelay(backoff, this.#failures++), signal);
  }

  #report(state: ConnectionState, cause?: unknown): void {
    if (state !== this.#state || cause) this.#options.onState?.(state, cause);
    this.#state = state;
  }
}

/** Every change once and in order, across any number of connections. */
export function watch<T, Sent>(source: Source<T, Sent>, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
  return new Watcher(source, options).run();
}
