import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import { badRequest, expired, tooManyRequests } from "../../machinery/status.ts";
import {
  type Frame,
  PING,
  PONG,
  parseFrame,
  WATCH_HEADER,
  type WatchRefusal,
  type WatchRequest,
} from "../../machinery/store/frames.ts";
import type { Compacted, Range, Revision } from "../../machinery/store/rpc.ts";
import type { Watch } from "../contracts/store.ts";
import type { ConfigurationChecker } from "./configuration-check.ts";

type Connection =
  { readonly outcome: "connected"; readonly socket: WebSocket } | Compacted | { readonly outcome: "crowded" };

/** Past this the watch lets go of its socket, and resumes from the log once the client has caught up. */
const MAX_BACKLOG_BYTES = 1024 * 1024;
/** The store keeps the range in a socket attachment, which has 16 KiB. */
const MAX_RANGE_BYTES = 14 * 1024;
/** What the runtime lets one Durable Object hold. */
const MAX_SOCKETS = 32_768;

/** Every change to a range after a revision, once and in order, across any number of sockets to the store. */
export class ResumingWatch implements Watch {
  readonly #checker: ConfigurationChecker;
  readonly #store: string;
  readonly #range: Range;
  #socket: WebSocket | undefined;
  #backlog: string[] = [];
  #backlogBytes = 0;
  #isPingOpen = false;
  #isClosed = false;
  #wake: (() => void) | undefined;
  cursor: Revision | undefined;

  constructor(checker: ConfigurationChecker, store: string, range: Range, after: Revision | undefined) {
    if (JSON.stringify(range).length > MAX_RANGE_BYTES)
      throw badRequest("the selectors have too many terms for a watch");
    this.#checker = checker;
    this.#store = store;
    this.#range = range;
    this.cursor = after;
  }

  async connect(): Promise<void> {
    const mostWatches = Math.min(tenantRecordOf(this.#checker.configuration).spec.limits.watches, MAX_SOCKETS);
    const connection = await this.#checker.call<Connection>(this.#store, async (stub, check) => {
      const request: WatchRequest = { range: this.#range, after: this.cursor, fence: check, mostWatches };
      const headers = { upgrade: "websocket", [WATCH_HEADER]: encodeURIComponent(JSON.stringify(request)) };
      const response = await stub.fetch(new Request("https://store/watch", { headers }));
      return response.webSocket ? { outcome: "connected", socket: response.webSocket } : response.json<WatchRefusal>();
    });
    if (connection.outcome === "compacted")
      throw expired(`too old resource version: ${this.cursor} (${connection.oldest})`);
    if (connection.outcome === "crowded")
      throw tooManyRequests(`the tenant's store "${this.#store}" may have at most ${mostWatches} watches`, 5);
    this.#listen(connection.socket);
    if (this.#isClosed) this.#disconnect();
  }

  async take(): Promise<Frame[]> {
    if (this.#backlog.length === 0 && !this.#socket && !this.#isClosed) await this.connect();
    if (this.#backlog.length === 0 && this.#socket) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    const frames = this.#backlog.map((text) => this.#advance(parseFrame(text)));
    this.#backlog = [];
    this.#backlogBytes = 0;
    return frames;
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

  #advance(frame: Frame): Frame {
    const cursor = this.cursor ?? 0;
    this.cursor = Math.max(cursor, frame.revision);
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
