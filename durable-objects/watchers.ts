import type { Clock } from "../machinery/clock.ts";
import { printFrame } from "../machinery/store/frames.ts";
import type { Range, Revision } from "../machinery/store/rpc.ts";
import type { ConfigurationRevisions } from "./configuration-revisions.ts";
import { ChangeEvents } from "./events.ts";
import type { Log, LoggedChange } from "./log.ts";
import { type WatcherGroup, WatcherGroups } from "./watcher-groups.ts";

const BATCH_ROWS = 1000;
const BATCH_BYTES = 512 * 1024;
/** A round of sending is followed by a pause in proportion to it, in which writers run and events gather. */
const PAUSE_MS_PER_SOCKET = 0.15;
const MAX_PAUSE_MS = 250;

/**
 * Sends changes to the workers that watch them, off the writer's path. An attached socket has been sent everything up
 * to `#sent`, and a pending timer keeps the object awake until that is the head. So a socket needs no cursor of its
 * own to hibernate with; a restart drops it, and its worker resumes from the cursor that it keeps.
 */
export class Watchers {
  readonly #state: DurableObjectState;
  readonly #log: Log;
  readonly #now: Clock;
  readonly #revisions: ConfigurationRevisions;
  #loaded: WatcherGroups | undefined;
  #sent: Revision;
  #isScheduled = false;
  #resumesAt = 0;

  constructor(state: DurableObjectState, log: Log, revisions: ConfigurationRevisions, now: Clock) {
    this.#now = now;
    this.#state = state;
    this.#log = log;
    this.#revisions = revisions;
    this.#sent = log.head.revision;
  }

  get count(): number {
    return this.#groups.size;
  }

  get #groups(): WatcherGroups {
    if (this.#loaded) return this.#loaded;
    this.#loaded = new WatcherGroups();
    for (const socket of this.#state.getWebSockets()) {
      const range: Range | null = socket.deserializeAttachment();
      if (range) this.#loaded.add(socket, range);
    }
    return this.#loaded;
  }

  /** Sends one batch of what was missed. If more remains the socket closes, and its worker asks again when it is ready. */
  attach(socket: WebSocket, range: Range, after: Revision): void {
    const groups = this.#groups;
    this.#state.acceptWebSocket(socket);
    let events = "";
    const reached = this.#readBatch(this.#log.changesAfter(after, BATCH_ROWS, range.prefix), (_key, change) => {
      events += change.printedFor(range);
    });
    socket.send(printFrame(reached, this.#revisions.revokedAt, events));
    if (reached < this.#log.head.revision) {
      socket.close(1000);
      return;
    }
    socket.serializeAttachment(range);
    groups.add(socket, range);
  }

  detach(socket: WebSocket): void {
    this.#loaded?.delete(socket);
  }

  /** Call after every commit. */
  notify(): void {
    if (this.count === 0) this.#sent = this.#log.head.revision;
    if (this.#isScheduled || this.#sent === this.#log.head.revision) return;
    this.#isScheduled = true;
    setTimeout(
      () => {
        this.#isScheduled = false;
        if (this.count > 0) this.#sendBatch();
        this.notify();
      },
      Math.max(0, this.#resumesAt - this.#now()),
    );
  }

  /** Brings every worker up to the head: before a compaction passes its cursor, and when rights may have changed. */
  broadcast(): void {
    while (this.count > 0 && this.#sent < this.#log.head.revision) this.#sendBatch();
    const frame = printFrame(this.#log.head.revision, this.#revisions.revokedAt);
    for (const socket of this.#groups.sockets()) this.#send(socket, frame);
  }

  /** For a store that is being erased: a timer still pending must find nothing to do. */
  forgetAll(): void {
    this.#loaded = new WatcherGroups();
  }

  #sendBatch(): void {
    const pending = new Map<WatcherGroup, string>();
    this.#sent = this.#readBatch(this.#log.changesAfter(this.#sent, BATCH_ROWS), (key, change) => {
      for (const group of this.#groups.concerned(key, change.states)) {
        const event = change.printedFor(group.range);
        if (event) pending.set(group, (pending.get(group) ?? "") + event);
      }
    });
    let reached = 0;
    for (const [{ sockets }, events] of pending) {
      const frame = printFrame(this.#sent, this.#revisions.revokedAt, events);
      for (const socket of sockets) this.#send(socket, frame);
      reached += sockets.size;
    }
    this.#resumesAt = this.#now() + Math.min(Math.floor(reached * PAUSE_MS_PER_SOCKET), MAX_PAUSE_MS);
  }

  /** Visits changes until a batch is full. Returns the revision up to which none was left out. */
  #readBatch(changes: readonly LoggedChange[], visit: (key: string, change: ChangeEvents) => void): Revision {
    let bytes = 0;
    for (const [index, logged] of changes.entries()) {
      const change = new ChangeEvents(this.#log, logged);
      visit(logged.key, change);
      bytes += change.bytes;
      if (bytes >= BATCH_BYTES || index === BATCH_ROWS - 1) return logged.revision;
    }
    return this.#log.head.revision;
  }

  #send(socket: WebSocket, frame: string): void {
    try {
      socket.send(frame);
    } catch {
      // It closed, and the runtime has yet to say so.
      this.detach(socket);
    }
  }
}
