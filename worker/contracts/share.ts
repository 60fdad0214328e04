/** Bytes of the isolate's memory, held for a tenant until they are disposed of. */
export interface Lease extends Disposable {
  /** For when the true size is known. It never waits. */
  resize(bytes: number): void;
  /** Call it every minute to keep it for longer: the runtime can end a request without running its `finally`. */
  renew(): void;
}

export interface WaitOptions {
  /** Default: 30 seconds. */
  readonly maxWaitMs?: number;
  readonly signal?: AbortSignal;
}

/** One part of the memory budget, as one tenant draws on it. */
export interface Room {
  /** Whether any tenant is waiting for it. */
  readonly isContended: boolean;
  tryHold(bytes: number): Lease | undefined;
  /** Waits for room. Throws a 429 if none comes in time. */
  hold(bytes: number, options?: WaitOptions): Promise<Lease>;
  /** For bytes that are in memory already. */
  force(bytes: number): Lease;
}

/** A client resumes a watch that is ended, so only watches make way for each other. */
export type StreamKind = "watch" | "answer";

/** An answer that is still being sent. It is ended when its tenant has more than its share of a full isolate. */
export interface Stream extends Disposable {
  /** Settles if the stream has to make way. */
  readonly evicted: Promise<void>;
  /** Call it at least once a minute: the runtime can end a request without running its `finally`. */
  renew(): void;
  /** Counts bytes that wait for the client, or with a negative number those that no longer do. */
  add(bytes: number): void;
  /** The same, but only if there is memory to spare. */
  tryAdd(bytes: number): boolean;
  hasSpare(bytes: number): boolean;
  /** Whether many of the isolate's streams have bytes waiting. */
  isInCrowd(): boolean;
}

/**
 * One tenant's share of the isolate's memory and of its one thread. Whoever holds one kind of room may wait only for a
 * kind that is listed later, or two requests could wait for each other.
 */
export interface Share {
  /** Requests in progress, until their answers have been sent. It is counted in requests, and nobody waits for it. */
  readonly requests: Room;
  /** A parent, its children and the answer, while a WebhookController is at work on them. */
  readonly syncs: Room;
  /** Request bodies, as they were sent. */
  readonly uploads: Room;
  /** What a request has decoded. It is held through `Call.memory`. */
  readonly objects: Room;
  /** Requests to webhooks. */
  readonly outbound: Room;
  /** Pages of lists, batches of events and large answers of webhooks. */
  readonly pages: Room;
  /** Short for `pages.hold`. */
  hold(bytes: number): Promise<Lease>;
  openStream(kind: StreamKind): Stream;
  /** Throws a 429 unless the isolate can take one more watch of this tenant's. */
  admitWatch(): void;
  /** Await it before a costly step. Only a tenant that has to let others go first gets a promise. */
  turn(): Promise<void> | undefined;
  /** Notes work that was done, as an estimate of its CPU time. */
  charge(microseconds: number): void;
  /** Runs `work` in the tenant's turn, and charges what it counts with `countWork` before it first awaits. */
  step<T>(work: () => T): T | Promise<T>;
}

/** What one request holds of its tenant's room for objects, until it has been answered. */
export interface RequestMemory {
  /** Whether the request now holds at least this much. */
  tryHold(share: Share, bytes: number): boolean;
  /** Lets go of what it holds while it waits, so the caller drops what it can. */
  hold(share: Share, bytes: number): Promise<void>;
}
