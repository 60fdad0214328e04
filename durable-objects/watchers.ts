import { MAX_PUSHED_BYTES, printDeferral, printFrame } from "../machinery/store/frames.ts";
import type { Range, Revision } from "../machinery/store/rpc.ts";
import type { ConfigurationRevisions } from "./configuration-revisions.ts";
import { ChangeEvents } from "./events.ts";
import type { Log, LoggedChange } from "./log.ts";
import { MAX_GROUP_SOCKETS, type Watched, type WatcherGroup, WatcherGroups } from "./watcher-groups.ts";

const BATCH_ROWS = 1000;
const BATCH_BYTES = 512 * 1024;
/** Matching a change against one more range counts as this much of a batch. */
const BYTES_PER_MATCH = 16;
/** What is copied to one group's sockets. Past it the events are deferred, and each isolate prints them once. */
const MAX_COPIED_BYTES = 256 * 1024;
/** A round of sending is followed by a pause in proportion to it, in which writers run and events gather. */
const PAUSE_MS_PER_SOCKET = 0.01;
const PAUSE_MS_PER_MATCH = 0.002;
const MAX_PAUSE_MS = 250;

/** A group's events that follow `after`, at which the store had read `bytesBefore` of its log. */
type Unsent = { readonly after: Revision; readonly bytesBefore: number; events: string };

/**
 * Sends changes to the workers that watch them, off the writer's path. Each round serves the groups that have waited
 * longest, so writers get on between rounds, and no event waits for more than one turn of all. A pending timer keeps the
 * object awake until every socket has been sent everything up to the head. So a socket needs no cursor of its own to
 * hibernate with; a restart drops it, and its worker resumes from the cursor that it keeps.
 */
export class Watchers {
  readonly #state: DurableObjectState;
  readonly #log: Log;
  readonly #revisions: ConfigurationRevisions;
  #loaded: WatcherGroups | undefined;
  /** How far the log has been matched against the groups. */
  #matched: Revision;
  #bytesMatched = 0;
  /** The group that has waited longest first. */
  readonly #unsent = new Map<WatcherGroup, Unsent>();
  #isScheduled = false;

  constructor(state: DurableObjectState, log: Log, revisions: ConfigurationRevisions) {
    this.#state = state;
    this.#log = log;
    this.#revisions = revisions;
    this.#matched = log.head.revision;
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
    if (this.count === 0) this.#matched = this.#log.head.revision;
    if (this.#isScheduled || !this.#isBehind) return;
    this.#isScheduled = true;
    void this.#sendRound();
  }

  async #sendRound(): Promise<void> {
    await scheduler.wait(0);
    try {
      const pause = this.#isBehind ? this.#sendSome() : 0;
      // Workers in this isolate pass the events on before the next tick, and that time is no pause.
      if (pause) await scheduler.wait(0).then(() => scheduler.wait(pause));
    } finally {
      this.#isScheduled = false;
    }
    this.notify();
  }

  /** Brings every worker up to the head: before a compaction passes its cursor, and when rights may have changed. */
  broadcast(): void {
    while (this.#isBehind) this.#sendSome();
    const frame = printFrame(this.#log.head.revision, this.#revisions.revokedAt);
    for (const socket of this.#groups.sockets()) this.#send(socket, frame);
  }

  /** For a store that is being erased: a timer still pending must find nothing to do. */
  forgetAll(): void {
    this.#loaded = new WatcherGroups();
    this.#unsent.clear();
  }

  get #isBehind(): boolean {
    return this.#unsent.size > 0 || (this.count > 0 && this.#matched < this.#log.head.revision);
  }

  /** Returns how many milliseconds to pause for. */
  #sendSome(): number {
    const matches = this.#match();
    let reached = 0;
    for (const [group, unsent] of this.#unsent) {
      if (reached + group.sockets.size > MAX_GROUP_SOCKETS) break;
      reached += group.sockets.size;
      this.#unsent.delete(group);
      this.#sendTo(group, unsent);
    }
    const pause = reached * PAUSE_MS_PER_SOCKET + matches * PAUSE_MS_PER_MATCH;
    return Math.min(Math.floor(pause), MAX_PAUSE_MS);
  }

  #sendTo({ sockets, range }: WatcherGroup, { after, events }: Unsent): void {
    const isSmall = events.length <= MAX_PUSHED_BYTES;
    const isDeferred = range.defers && !(isSmall && events.length * sockets.size <= MAX_COPIED_BYTES);
    const frame = this.#frame(after, this.#matched, events, isDeferred);
    // The first watcher then prints them for its isolate without a call.
    let enclosed = isDeferred && isSmall ? events : "";
    for (const socket of sockets) {
      this.#send(socket, frame + enclosed);
      enclosed = "";
    }
  }

  /** Reads on as far as keeps what is unsent within one batch. Returns the number of matches. */
  #match(): number {
    const [after, bytesBefore] = [this.#matched, this.#bytesMatched];
    const [oldest = { after, bytesBefore }] = this.#unsent.values();
    const rows = BATCH_ROWS - (after - oldest.after);
    const bytes = BATCH_BYTES - (bytesBefore - oldest.bytesBefore);
    if (rows <= 0 || bytes <= 0 || after === this.#log.head.revision) return 0;
    let matches = 0;
    this.#matched = this.#readBatch(this.#log.changesAfter(after, rows), { rows, bytes }, (key, change) => {
      for (const group of this.#groups.concerned(key, change.states)) {
        const event = change.printedFor(group.range);
        const unsent = this.#unsent.get(group);
        if (unsent) unsent.events += event;
        else if (event) this.#unsent.set(group, { after, bytesBefore, events: event });
        change.bytes += BYTES_PER_MATCH;
        matches++;
      }
      this.#bytesMatched += change.bytes;
    });
    return matches;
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
    const reached = this.#readBatch(changes, { rows: BATCH_ROWS, bytes: maxBytes }, (_key, change) => {
      events += change.printedFor(range);
    });
    return { reached, events };
  }

  /** Visits changes until a batch is full. Returns the revision up to which none was left out. */
  #readBatch(
    changes: readonly LoggedChange[],
    most: { readonly rows: number; readonly bytes: number },
    visit: (key: string, change: ChangeEvents) => void,
  ): Revision {
    let bytes = 0;
    for (const [index, logged] of changes.entries()) {
      const change = new ChangeEvents(this.#log, logged);
      visit(logged.key, change);
      bytes += change.bytes;
      if (bytes >= most.bytes || index === most.rows - 1) return logged.revision;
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
