// What the clients of one run saw. Times are on the run's one clock, and only their order matters.

export type Span = { readonly start: number; readonly end: number };

/** One revision of an object. Its tag is that of the write which made it: `TENANT/NUMBER`, never used twice. */
export type Version = {
  readonly name: string;
  readonly uid: string;
  readonly revision: number;
  readonly tag: string;
  /** Whether it has the label that selective lists and watches ask for. */
  readonly isPicked: boolean;
};

export type Change = Version & { readonly type: "ADDED" | "MODIFIED" | "DELETED" };
export type Bookmark = { readonly type: "BOOKMARK"; readonly revision: number };

/** `unknown`: no answer, or one that leaves open whether the write took effect. `full`: refused by a limit, by admission or by an overloaded store. */
export type Outcome = "done" | "absent" | "exists" | "conflict" | "full" | "unknown";

export type Operation = Span & {
  readonly verb: "get" | "create" | "update" | "patch" | "delete";
  readonly name: string;
  readonly outcome: Outcome;
  readonly tag?: string;
  /** The revision that an update replaces. */
  readonly expected?: number;
  /** An update of a Lease that has gone creates it, and without an answer nobody knows which it was. */
  readonly mayCreate?: boolean;
  /** What was read or written. A deletion tells only the UID. */
  readonly result?: Partial<Version>;
};

/** A list that was read to its last page. */
export type Listing = Span & {
  readonly isSelective: boolean;
  readonly pages: readonly { readonly revision: number; readonly items: readonly Version[] }[];
};

/** One connection. `cut` by the server or the network; `left` by the client. */
export type Session = Span & {
  readonly after: number;
  readonly isSelective: boolean;
  readonly events: readonly (Change | Bookmark)[];
  readonly ending: "expired" | "cut" | "left";
};

/** One resource of one tenant, which is empty at first. */
export type Collection = {
  readonly tenant: string;
  readonly store: string;
  /** Nothing else is written to its store. */
  readonly isAlone: boolean;
  /** The objects that a ResourceQuota allows. */
  readonly quota?: number;
  /** Every change, as a watch from the beginning saw it. The other records must bear it out. */
  readonly log: Change[];
  readonly operations: Operation[];
  readonly listings: Listing[];
  readonly sessions: Session[];
  readonly compactions: { readonly start: number; readonly revision: number }[];
  /** Read after the last write and one more `kill -9`. */
  readonly survivors: Version[];
};

/** A change of one user's rights, or a request of that user. */
export type Access = Span & { readonly isAllowed: boolean };

/** The creation or deletion of an object that one client has to itself, and what became of it. */
export type Receipt = {
  readonly auditId: string;
  readonly verb: "create" | "delete";
  /** `refused`: a 4xx, or a `Retry-After`, which has clients send the request again. */
  readonly outcome: "done" | "refused" | "unknown";
  /** How many such objects its client found afterwards. After a creation it looks twice, with other writes between. */
  readonly found: number[];
  /** How many events in the audit trail say that it succeeded. */
  audited?: number;
};

export type History = {
  readonly collections: Collection[];
  /** In order; the user has no rights at first. */
  readonly grants: Access[];
  readonly probes: Access[];
  /** The answers to tokens of another tenant. */
  readonly trespasses: number[];
  readonly kills: Span[];
  /** Changes of a CRD, which may end the watches of its kind. */
  readonly redefinitions: Span[];
  readonly receipts: Receipt[];
  /** The tags of the writes that the webhook denied. */
  readonly denied: string[];
  /** How many of each rare thing the run achieved, such as restores. */
  readonly achieved: Record<string, number>;
  /** Calls into stores at the end, while watches were open and nothing was asked. */
  idleCalls: number;
  /** Answers that no fault excuses, and requests that hung. */
  readonly surprises: string[];
};

export function newCollection(tenant: string, store: string, isAlone: boolean): Collection {
  return {
    tenant,
    store,
    isAlone,
    log: [],
    operations: [],
    listings: [],
    sessions: [],
    compactions: [],
    survivors: [],
  };
}

export function newHistory(collections: Collection[]): History {
  const rights = { grants: [], probes: [], trespasses: [] };
  return {
    collections,
    ...rights,
    kills: [],
    redefinitions: [],
    receipts: [],
    denied: [],
    achieved: {},
    idleCalls: 0,
    surprises: [],
  };
}

export function overlap(a: Span, b: Span): boolean {
  return a.start <= b.end && b.start <= a.end;
}
