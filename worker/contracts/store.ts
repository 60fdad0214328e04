import type { Frame, StoredEvent } from "../../machinery/store/frames.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type {
  CommitResult,
  Compacted,
  ConfigurationRevision,
  Entries,
  Entry,
  Future,
  History,
  HistoryRequest,
  IndexEntry,
  Job,
  Page,
  PageRequest,
  Range,
  Revision,
  Transaction,
  Write,
} from "../../machinery/store/rpc.ts";
import type { StoreStub } from "../../machinery/store/stub.ts";
import type { Stream } from "./share.ts";

/**
 * One ordered history of one tenant. Revisions only grow, even across a restore. Any call throws `StaleConfiguration`
 * if the request was judged under old configuration, and has then changed nothing. It throws `TenantGone` if the tenant
 * was deleted. `test/server/store-contract.test.ts` checks each promise made here.
 */
export interface Store {
  readonly name: string;
  /** Reads every key at one revision. */
  read(keys: readonly Key[], maxBytes?: number): Promise<Entries>;
  /** Later pages see the revision of the first. */
  list(range: Range, page: PageRequest): Promise<Page | Compacted | Future>;
  /** The index entries that start with `prefix`, in order, a page at a time. */
  lookUp(prefix: string, perPage: number): AsyncIterable<readonly IndexEntry[]>;
  /** For each prefix, whether any key has it. */
  occupied(prefixes: readonly string[]): Promise<readonly boolean[]>;
  /** What the log still holds of a key, newest first. */
  history(key: Key, request: HistoryRequest): Promise<History>;
  /** Every matching change after `after`, or else after the present, once and in order. Frames that may defer stay small. */
  watch(range: Range, after?: Revision, defers?: boolean): Watch;
  /** All writes or none, and once, though an answer is lost on the way. Preconditions count from `judgedAt`. */
  commit(transaction: Omit<Transaction, "epoch">, judgedAt?: ConfigurationRevision): Promise<CommitResult>;
  /** A commit of the server's own, with no preconditions, limits or key locks. */
  write(writes: readonly Write[], jobs?: readonly Job[]): Promise<CommitResult>;
  /** What this server last wrote to a key that existed. It is only a guess, which a commit has to check. */
  lastUpdated(key: Key): Entry | undefined;
  /** For what does not depend on the configuration: usage, audit events and the steps of a restore. */
  call<T>(call: (stub: StoreStub) => Promise<T>): Promise<T>;
}

/** It outlives any number of connections to its store. Once the log has been compacted past it, it throws a 410. */
export interface Watch {
  /** Everything up to here has been taken. Absent until the first frame of a watch that starts at the present. */
  readonly cursor: Revision | undefined;
  connect(): Promise<void>;
  /** Waits for frames. It may return none: after `interrupt`, or when a connection was lost. */
  take(): Promise<Frame[]>;
  /** A frame's events, which are read from the store if it has deferred them. */
  eventsOf(frame: Frame): Promise<readonly StoredEvent[]>;
  /** Counts frames that wait as this stream's. Without room for them, the watch catches up from the log later. */
  chargeTo(stream: Stream): void;
  interrupt(): void;
  /** Has the store say how far it is, which it otherwise does only along with events. */
  catchUp(): void;
  /** Call at intervals: a connection that did not answer since the last call is replaced. */
  checkLiveness(): void;
  close(): void;
}
