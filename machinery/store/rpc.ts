import type { Labels, Selector } from "../selectors/selector.ts";
import type { Key } from "./keys.ts";

export type Revision = number;
/** The revision of `main` at the last change to the tenant's configuration. */
export type ConfigurationRevision = number;

/** The configuration a request was judged under, until a store vouches for it. */
export type ConfigurationCheck = { readonly epoch: ConfigurationRevision } | "confirmed";

/** One revision of an object. `form` names the encoding, which is how `body` was written; the store reads neither. */
export type Stored = { readonly revision: Revision; readonly form: string; readonly body: string };
export type Entry = Stored & { readonly key: Key };

/** What selectors see of an object, besides its key. */
export type Attributes = { readonly labels?: Labels; readonly fields?: Labels };

/** The objects that match both selectors, at one key or under a prefix that ends in a slash. */
export type Range = { readonly prefix: string; readonly labels?: Selector; readonly fields?: Selector };

export type Write = {
  readonly key: Key;
  /** The key's revision as the writer saw it; 0 if it had none. */
  readonly expected: Revision;
  /** Absent for a deletion. */
  readonly value?: {
    readonly form: string;
    readonly body: string;
    readonly bytes: number;
    readonly attributes?: Attributes;
    /** Tells this object from others that have had its key. One that is on its way out has none. */
    readonly identity?: string;
  };
  /** Makes this a change of configuration. Workers cache the `digest`; if it `revokes`, watches are judged again. */
  readonly configures?: { readonly digest?: string; readonly revokes: boolean };
  /** Index entries under which this key is found from now on. */
  readonly addsTerms?: readonly string[];
  /** Added index entries that must be unique: no other key may have them. */
  readonly claims?: readonly string[];
  readonly dropsTerms?: readonly string[];
};

export type Job = {
  readonly kind: string;
  readonly key: string;
  /** Milliseconds since 1970. Default: now. A job that is queued already keeps the earlier time. */
  readonly dueAt?: number;
  /** Queue it only if, after the writes, some key has this index entry. */
  readonly ifTerm?: string;
  /** Leave it out if, after the writes, this key has this identity. */
  readonly unless?: { readonly key: Key; readonly identity: string };
};

export type Usage = { readonly objects: number; readonly bytes: number };

export type Transaction = {
  /** Stays the same while a writer tries again, after a lost answer or a conflict. */
  readonly id: string;
  /** At most one for each key. */
  readonly writes: readonly Write[];
  readonly jobs?: readonly Job[];
  /** The writer's configuration: a change of configuration is answered with the difference from it. */
  readonly epoch: ConfigurationRevision;
  /** Preconditions: keys of configuration, such as the object's namespace, that must not have changed since `epoch`. */
  readonly guards?: readonly Key[];
  /** Writes may not grow the store past these. */
  readonly limits?: Usage;
  /** The writer answers a conflict by trying again, or by `giveUp`, so the store keeps the key locked for it meanwhile. */
  readonly takesTurns?: boolean;
  /** An earlier call with these writes may have committed. */
  readonly isRepeat?: boolean;
  /** Rises with each call that carries this `id`. */
  readonly sequence?: number;
  /** The first write to a tenant's `main`. */
  readonly founds?: boolean;
  /** The writes take revisions above this one. */
  readonly floor?: Revision;
  /** The name of who is writing, for the history. */
  readonly user?: string;
  /** The request's audit event, as one line of JSON. It is kept if, and only if, the writes are. */
  readonly audit?: string;
};

/** What a worker needs to bring its cached configuration up to `epoch`. A null configuration view is a deletion. */
export type ConfigurationChanges = {
  readonly epoch: ConfigurationRevision;
  /** 0 when this is the whole configuration. */
  readonly since: ConfigurationRevision;
  readonly digests: readonly (readonly [key: Key, digest: string | null])[];
  /** The bytes of the whole configuration, if they were too many. There are no views then. */
  readonly withheld?: number;
  /** For a page that is not the last: the key after which the next begins. */
  readonly next?: Key;
};

/** Only `main` can tell the difference, and it does so only if that is small. */
export type Stale = { readonly outcome: "stale"; readonly changes?: ConfigurationChanges };
/** The tenant was deleted or replaced, or never was. */
export type Gone = { readonly outcome: "gone" };
export type Checked<T> = T | Stale | Gone;

export type Compacted = { readonly outcome: "compacted"; readonly oldest: Revision };
export type Future = { readonly outcome: "future"; readonly head: Revision };

export type Entries = {
  readonly outcome: "read";
  readonly head: Revision;
  readonly entries: readonly (Entry | undefined)[];
  /** The bytes of the bodies, if they were too many. There are no entries then. */
  readonly withheld?: number;
};

/** A frame, as `frames.ts` prints it. */
export type Events = { readonly outcome: "events"; readonly frame: string };

export type PageRequest = {
  /** Default: the head. */
  readonly revision?: Revision;
  readonly after?: Key;
  /** Lets the store leave out objects whose bodies lack this text. */
  readonly mentions?: string;
  /** A page may hold fewer, since it is bounded in bytes too. */
  readonly limit?: number;
  /** Asks for `total`, if there are further pages. */
  readonly counts?: boolean;
  /** A larger page is withheld. */
  readonly maxBytes?: number;
};

export type Page = {
  readonly outcome: "page";
  readonly revision: Revision;
  readonly entries: readonly Entry[];
  /** Where the next page starts; absent on the last. */
  readonly next?: Key;
  /** How many keys have the prefix, whatever the selectors. */
  readonly total?: number;
  /** It has no entries, and has to be asked for again without `maxBytes`. */
  readonly isWithheld?: boolean;
  /** How many objects were looked at for it. */
  readonly scanned?: number;
};

/** Says that the object at `key` can be found under `term`, such as its owner's UID or its node port. */
export type IndexEntry = { readonly term: string; readonly key: Key };
export type Lookup = { readonly outcome: "holders"; readonly holders: readonly IndexEntry[] };

export type Occupied = { readonly outcome: "occupied"; readonly occupied: readonly boolean[] };

export type HistoryRequest = {
  /** The revision to start at. Default: the key's last. */
  readonly from?: Revision;
  /** A page may hold fewer, since it is bounded in bytes too. */
  readonly limit: number;
};

/** `time` is in milliseconds since 1970. A deletion has nothing stored. */
export type PastChange = {
  readonly revision: Revision;
  readonly time: number;
  readonly isCreation: boolean;
  readonly stored?: Stored;
  /** Absent for a change that was stored in format 1. */
  readonly user?: string;
};

export type History = {
  readonly outcome: "history";
  readonly changes: readonly PastChange[];
  readonly next?: Revision;
};

export type CommitResult =
  /** The writes took the revisions up to and including this one, in order. */
  | { readonly outcome: "committed"; readonly revision: Revision; readonly changes?: ConfigurationChanges }
  // Carries the winner, so a retry needs no second read.
  | { readonly outcome: "conflict"; readonly key: Key; readonly current: Entry | undefined }
  | { readonly outcome: "claimed"; readonly term: string }
  | { readonly outcome: "full"; readonly limit: "objects" | "bytes" | "configuration bytes"; readonly most: number };

/** The methods whose calls can travel together. */
export type Shareable = Pick<StoreRpc, "read" | "commit">;
export type SharedCall =
  | { readonly method: "read"; readonly args: Parameters<StoreRpc["read"]> }
  | { readonly method: "commit"; readonly args: Parameters<StoreRpc["commit"]> };
export type SharedAnswer = Checked<Entries | CommitResult>;

/**
 * The calls that cross from a worker to a Durable Object. During a deploy the two are of different releases, so every
 * method and field in this file keeps its spelling. The worker's own view of a store is in `worker/contracts/store.ts`.
 */
export interface StoreRpc {
  /** Reads every key at one revision. */
  read(keys: readonly Key[], check: ConfigurationCheck, maxBytes?: number): Promise<Checked<Entries>>;

  /** The events that a watch's frame has deferred. */
  events(
    range: Range,
    after: Revision,
    until: Revision,
    check: ConfigurationCheck,
  ): Promise<Checked<Events | Compacted>>;

  /** Later pages see the revision of the first. */
  list(range: Range, page: PageRequest, check: ConfigurationCheck): Promise<Checked<Page | Compacted | Future>>;

  /** The index entries with this prefix, in order. */
  holders(prefix: string, limit: number, check: ConfigurationCheck, after?: IndexEntry): Promise<Checked<Lookup>>;

  /** Gives each key that has this index entry the same one under `AWAITING`, for as long as it has the first. */
  markAwaiting(term: string): Promise<void>;

  /** For each prefix, whether any key has it. */
  occupied(prefixes: readonly string[], check: ConfigurationCheck): Promise<Checked<Occupied>>;

  /** What the log still holds of a key, newest first. */
  history(key: Key, request: HistoryRequest, check: ConfigurationCheck): Promise<Checked<History>>;

  /** All writes or none. Repeating a transaction's id repeats its answer. A broken precondition is `Stale`. */
  commit(transaction: Transaction, check: ConfigurationCheck): Promise<Checked<CommitResult>>;

  /** The calls of several requests. One that would keep the others waiting is not made, and has no answer. */
  together(calls: readonly SharedCall[]): Promise<(SharedAnswer | undefined)[]>;

  /** Releases the key lock of a transaction that lost and will not try again. */
  giveUp(id: string): Promise<void>;

  hasJob(job: Pick<Job, "kind" | "key">): Promise<boolean>;

  /** For a job that must not run again. */
  dropJob(job: Pick<Job, "kind" | "key">): Promise<void>;

  /** Only `main` has configuration. A difference above `maxBytes` is withheld, or with `after` given in pages. */
  configuration(since: ConfigurationRevision, maxBytes?: number, after?: Key): Promise<ConfigurationChanges | Gone>;

  /** Asked of `main`: the tenant's other stores that have ever been used. */
  sideStores(): Promise<readonly string[]>;

  /** Ends all watches and deletes everything. On `main`, the tenant's other stores go too. */
  erase(): Promise<void>;
}
