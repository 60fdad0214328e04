// The socket between a worker and a store. The store sends one page of the log and, if that reached the head, every
// later change. A change may come twice; the worker drops what is at or below its cursor.
import type { Checked, Compacted, ConfigurationCheck, ConfigurationRevision, Range, Revision, Stored } from "./rpc.ts";

export const WATCH_HEADER = "x-watch";
/** The runtime answers this for the store, without waking it. */
export const PING = "ping";
export const PONG = "pong";

/** A watcher that defers is never sent more events at once. */
export const MAX_PUSHED_BYTES = 32 * 1024;

export type WatchRequest = {
  readonly range: Range;
  /** Default: the head. */
  readonly after?: Revision;
  readonly fence: ConfigurationCheck;
  readonly mostWatches: number;
  /** The watcher takes frames that leave large batches of events out. */
  readonly defers?: boolean;
};

/** The body of an answer that is no upgrade. */
export type WatchRefusal = Checked<Compacted | { readonly outcome: "crowded" }>;

export type EventType = "ADDED" | "MODIFIED" | "DELETED";
/** A deletion has the object's last body, and its own revision. */
export type StoredEvent = Stored & { readonly type: EventType };

export type Frame = {
  /** Every matching change up to here has been sent. */
  readonly revision: Revision;
  /** The last configuration revision that may have taken a right away. */
  readonly revokedAt: ConfigurationRevision;
  readonly events: readonly StoredEvent[];
  /** The events that follow `after` are the same for many watchers. They have to be asked for, unless they are enclosed. */
  readonly deferred?: { readonly after: Revision; readonly bytes: number; readonly enclosed?: readonly StoredEvent[] };
};

/** Bodies are compact JSON or base64, so they hold neither a tab nor a line break. */
export function printEvent(type: EventType, revision: Revision, form: string, body: string): string {
  return `\n${type}\t${revision}\t${form}\t${body}`;
}

export function printFrame(revision: Revision, revokedAt: ConfigurationRevision, events = ""): string {
  return `${revision}\t${revokedAt}${events}`;
}

export function printDeferral(
  revision: Revision,
  revokedAt: ConfigurationRevision,
  after: Revision,
  bytes: number,
): string {
  return `${revision}\t${revokedAt}\t${after}\t${bytes}`;
}

export function parseFrame(text: string): Frame {
  const [header = "", ...lines] = text.split("\n");
  const [revision, revokedAt, after, bytes] = header.split("\t");
  const events = lines.map((line): StoredEvent => {
    const [type, at, form = "", body = ""] = line.split("\t", 4);
    return { type: type as EventType, revision: Number(at), form, body };
  });
  const enclosed = events.length ? events : undefined;
  const deferred = after ? { after: Number(after), bytes: Number(bytes), enclosed } : undefined;
  return { revision: Number(revision), revokedAt: Number(revokedAt), events: deferred ? [] : events, deferred };
}
