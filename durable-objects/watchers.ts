import { MAX_PUSHED_BYTES, printDeferral, printFrame } from "../machinery/store/frames.ts";
import type { Range, Revision } from "../machinery/store/rpc.ts";
import type { ConfigurationRevisions } from "./configuration-revisions.ts";
import { ChangeEvents } from "./events.ts";
import type { Log, LoggedChange } from "./log.ts";
import { type Watched, type WatcherGroup, WatcherGroups } from "./watcher-groups.ts";

const BATCH_ROWS = 1000;
const BATCH_BYTES = 512 * 1024;
/** Matching a change against one more range counts as this much of a batch. */
const BYTES_PER_MATCH = 16;
/** What one round copies to sockets. Past it workers are told to fetch the events, which each isolate does once. */
const ROUND_BYTES = 1024 * 1024;
/** Not worth a call, however many watch. */
const TRIFLING_BYTES = 2048;
/** A round of sending is followed by a pause in proportion to it, in which writers run and events gather. */
const PAUSE_MS_PER_SOCKET = 0.05;
const PAUSE_MS_PER_MATCH = 0.002;
const MAX_PAUSE_MS = 250;

/**
 * Sends changes to the workers that watch them, off the writer's path. An attached socket has been sent everything up
 * to `#sent`, and a pending timer keeps the object awake until that is the head. So a socket needs no cursor of its
 * own to hibernate with; a restart drops it, and its worker resumes from the cursor that it keeps.
 */
export class Watchers {
  readonly #state: DurableObjectState;
  readonly #log: Log;
  readonly #revisions: ConfigurationRevisions;
  #loaded: WatcherGroups | undefined;
  #sent: Revision;
  #isScheduled = false;

  constructor(state: DurableObjectState, log: Log, revisions: ConfigurationRevisions) {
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
      const range: Watched | null = socket.deserializeAttachment();
      if (range) this.#loaded.add(socket, range);
    }
    return this.#loaded;
  }

  /** Sends one batch of what was missed. If more remains the socket closes, and its worker asks again when it is ready. */
  attach(socket: WebSocket, range: Watched, after: Revision): void {
    const groups = this.#groups;
    this.#state.acceptWebSocket(socket);
    const { reached, events } = this.#read(range, after, this.#log.head.revision);
    socket.send(this.#frame(after, reached, events, range.defers && events.length > MAX_PUSHED_BYTES));
    if (reached < this.#log.head.revision) {
      socket.close(1000);
      return;
    }
    socket.serializeAttachment(range);
    groups.add(socket, range);
  }

  /** The events that a frame has deferred, which were one batch. */
  deferred(range: Range, after: Revision, until: Revision): string {
    return this.#frame(after, until, this.#read(range, after, until, Number.POSITIVE_INFINITY).events);
  }

  detach(socket: WebSocket): void {
    this.#loaded?.delete(socket);
  }

  /** Call after every commit. */
  notify(): void {
    if (this.count === 0) this.#sent = this.#log.head.revision;
    if (this.#isScheduled || this.#sent === this.#log.head.revision) return;
    this.#isScheduled = true;
    void this.#sendRound();
  }

  async #sendRound(): Promise<void> {
    await scheduler.wait(0);
    try {
      const pause = this.count > 0 ? this.#sendBatch() : 0;
      // Workers in this isolate pass the events on before the next tick, and that time is no pause.
      if (pause) await scheduler.wait(0).then(() => scheduler.wait(pause));
    } finally {
      this.#isScheduled = false;
    }
    this.notify();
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

  /** Returns how many milliseconds to pause for. */
  #sendBatch(): number {
    const pending = new Map<WatcherGroup, string>();
    const after = this.#sent;
    let matches = 0;
    this.#sent = this.#readBatch(this.#log.changesAfter(after, BATCH_ROWS), BATCH_BYTES, (key, change) => {
      for (const group of this.#groups.concerned(key, change.states)) {
        const event = change.printedFor(group.range);
        if (event) pending.set(group, (pending.get(group) ?? "") + event);
        change.bytes += BYTES_PER_MATCH;
        matches++;
      }
    });
    let [reached, room] = [0, ROUND_BYTES];
    for (const [{ sockets, range }, events] of pending) {
      const { length } = events;
      const isPushed = length <= TRIFLING_BYTES || (length <= MAX_PUSHED_BYTES && length * sockets.size <= room);
      const frame = this.#frame(after, this.#sent, events, range.defers && !isPushed);
      for (const socket of sockets) this.#send(socket, frame);
      if (isPushed) room -= length * sockets.size;
      reached += sockets.size;
    }
    const pause = reached * PAUSE_MS_PER_SOCKET + matches * PAUSE_MS_PER_MATCH;
    return Math.min(Math.floor(pause), MAX_PAUSE_MS);
  }

  #frame(after: Revision, reached: Revision, events: string, isDeferred = false): string {
    const { revokedAt } = this.#revisions;
    return isDeferred
      ? printDeferral(reached, revokedAt, after, events.length)
      : printFrame(reached, revokedAt, events);
  }

  #read(range: Range, after: Revision, until: Revision, maxBytes = BATCH_BYTES): { reached: Revision; events: string } {
    const rows = Math.max(0, Math.min(BATCH_ROWS, until - after));
    const changes = this.#log.changesAfter(after, rows, range.prefix).filter(({ revision }) => revision <= until);
    let events = "";
    const reached = this.#readBatch(changes, maxBytes, (_key, change) => {
      events += change.printedFor(range);
    });
    return { reached, events };
  }

  /** Visits changes until a batch is full. Returns the revision up to which none was left out. */
  #readBatch(
    changes: readonly LoggedChange[],
    maxBytes: number,
    visit: (key: string, change: ChangeEvents) => void,
  ): Revision {
    let bytes = 0;
    for (const [index, logged] of changes.entries()) {
      const change = new ChangeEvents(this.#log, logged);
      visit(logged.key, change);
      bytes += change.bytes;
      if (bytes >= maxBytes || index === BATCH_ROWS - 1) return logged.revision;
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
