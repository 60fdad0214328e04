import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import { badRequest, expired, isPassing, tooManyRequests } from "../../machinery/status.ts";
import {
  type Frame,
  PING,
  PONG,
  parseFrame,
  type StoredEvent,
  WATCH_HEADER,
  type WatchRefusal,
  type WatchRequest,
} from "../../machinery/store/frames.ts";
import type { Compacted, Events, Range, Revision } from "../../machinery/store/rpc.ts";
import type { Stream } from "../contracts/share.ts";
import type { Watch } from "../contracts/store.ts";
import type { ConfigurationChecker } from "./configuration-check.ts";

type Connection =
  { readonly outcome: "connected"; readonly socket: WebSocket } | Compacted | { readonly outcome: "crowded" };

/** Past this the watch lets go of its socket, and resumes from the log once the client has caught up. */
const MAX_BACKLOG_BYTES = 1024 * 1024;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 5000;
/** The store keeps the range in a socket attachment, which has 16 KiB. */
const MAX_RANGE_BYTES = 14 * 1024;
/** What the runtime lets one Durable Object hold. */
const MAX_SOCKETS = 32_768;

function tooOld(revision: Revision | undefined, { oldest }: Compacted): Error {
  return expired(`too old resource version: ${revision} (${oldest})`);
}

/** Every change to a range after a revision, once and in order, across any number of sockets to the store. */
export class ResumingWatch implements Watch {
  readonly #checker: ConfigurationChecker;
  readonly #store: string;
  readonly #range: Range;
  readonly #defers: boolean;
  #stream: Stream | undefined;
  #failures = 0;
  #socket: WebSocket | undefined;
  #backlog: string[] = [];
  #backlogBytes = 0;
  #isPingOpen = false;
  #isClosed = false;
  #wake: (() => void) | undefined;
  cursor: Revision | undefined;

  constructor(checker: ConfigurationChecker, store: string, range: Range, after: Revision | undefined, defers = false) {
    if (JSON.stringify(range).length > MAX_RANGE_BYTES)
      throw badRequest("the selectors have too many terms for a watch");
    this.#checker = checker;
    this.#store = store;
    this.#range = range;
    this.#defers = defers;
    this.cursor = after;
  }

  async connect(): Promise<void> {
    const mostWatches = Math.min(tenantRecordOf(this.#checker.configuration).spec.limits.watches, MAX_SOCKETS);
    const connection = await this.#checker.call<Connection>(this.#store, async (stub, check) => {
      const request: WatchRequest = {
        range: this.#range,
        after: this.cursor,
        fence: check,
        mostWatches,
        defers: this.#defers,
      };
      const headers = { upgrade: "websocket", [WATCH_HEADER]: encodeURIComponent(JSON.stringify(request)) };
      const response = await stub.fetch(new Request("https://store/watch", { headers }));
      return response.webSocket ? { outcome: "connected", socket: response.webSocket } : response.json<WatchRefusal>();
    });
    if (connection.outcome === "compacted") throw tooOld(this.cursor, connection);
    if (connection.outcome === "crowded")
      throw tooManyRequests(`the tenant's store "${this.#store}" may have at most ${mostWatches} watches`, 5);
    this.#listen(connection.socket);
    if (this.#isClosed) this.#disconnect();
  }

  async take(): Promise<Frame[]> {
    if (this.#backlog.length === 0 && !this.#socket && !this.#isClosed) await this.#reconnect();
    if (this.#backlog.length === 0 && this.#socket) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    const frames = this.#backlog.map((text) => this.#advance(parseFrame(text)));
    this.#backlog = [];
    this.#stream?.add(-this.#backlogBytes);
    this.#backlogBytes = 0;
    return frames;
  }

  async eventsOf({ events, deferred, revision }: Frame): Promise<readonly StoredEvent[]> {
    if (!deferred) return events;
    if (deferred.enclosed) return deferred.enclosed;
    const result = await this.#checker.call<Events | Compacted>(this.#store, (stub, check) =>
      stub.events(this.#range, deferred.after, revision, check),
    );
    if (result.outcome === "compacted") throw tooOld(deferred.after, result);
    return parseFrame(result.frame).events;
  }

  chargeTo(stream: Stream): void {
    this.#stream = stream;
    stream.add(this.#backlogBytes);
  }

  catchUp(): void {
    this.#disconnect();
  }

  interrupt(): void {
    this.#wake?.();
  }

  checkLiveness(): void {
    if (this.#isPingOpen) this.#disconnect();
    this.#isPingOpen = this.#socket !== undefined;
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(PING);
  }

  close(): void {
    this.#isClosed = true;
    this.#disconnect();
  }

  /** A store that is away, as in a deploy, costs the client nothing but time. */
  async #reconnect(): Promise<void> {
    try {
      await this.connect();
      this.#failures = 0;
    } catch (error) {
      if (!isPassing(error)) throw error;
      await scheduler.wait(Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, MAX_BACKOFF_MS) * Math.random());
    }
  }

  #advance(frame: Frame): Frame {
    const cursor = this.cursor ?? 0;
    this.cursor = Math.max(cursor, frame.revision);
    const { deferred } = frame;
    if (deferred && deferred.after < cursor)
      return { ...frame, deferred: frame.revision > cursor ? { bytes: deferred.bytes, after: cursor } : undefined };
    const isFresh = (frame.events[0]?.revision ?? Number.POSITIVE_INFINITY) > cursor;
    return isFresh ? frame : { ...frame, events: frame.events.filter(({ revision }) => revision > cursor) };
  }

  #listen(socket: WebSocket): void {
    this.#socket = socket;
    this.#isPingOpen = false;
    const whileCurrent =
      <E>(handle: (event: E) => void) =>
      (event: E): void => {
        if (this.#socket === socket) handle(event);
      };
    socket.addEventListener(
      "message",
      whileCurrent(({ data }: MessageEvent) => this.#receive(data as string)),
    );
    socket.addEventListener(
      "close",
      whileCurrent(() => this.#disconnect()),
    );
    socket.addEventListener(
      "error",
      whileCurrent(() => this.#disconnect()),
    );
    socket.accept();
  }

  #receive(text: string): void {
    this.#isPingOpen = false;
    if (text === PONG) return;
    // One frame is always taken, so a watch gets on even when there is no memory to spare.
    if (this.#backlog.length === 0) this.#stream?.add(text.length);
    else if (this.#stream && !this.#stream.tryAdd(text.length)) {
      this.#disconnect();
      return;
    }
    this.#backlog.push(text);
    this.#backlogBytes += text.length;
    if (this.#backlogBytes > MAX_BACKLOG_BYTES) this.#disconnect();
    this.#wake?.();
  }

  #disconnect(): void {
    if (this.#socket?.readyState !== WebSocket.CLOSED) this.#socket?.close(1000);
    this.#socket = undefined;
    this.#wake?.();
  }
}
