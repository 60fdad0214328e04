import type { ListMeta, StatusDetails } from "../../machinery/generated/meta.v1.ts";
import { expired, StatusError, timedOut } from "../../machinery/status.ts";
import type { Key } from "../../machinery/store/keys.ts";
import type { Entry, Page, PageRequest, Range, Revision } from "../../machinery/store/rpc.ts";
import { type Continuation, printContinuation } from "./continuation.ts";
import { UNANNOUNCED_BYTES } from "./read-entry.ts";
import { Selection } from "./selection.ts";
import type { Storage } from "./storage.ts";

export type ListRequest = {
  readonly limit?: number;
  readonly continuation?: Continuation;
  readonly exactly?: Revision;
  readonly notOlderThan?: Revision;
  /**
   * For a caller that finds room for pages by itself: whether it has none yet, so that the first is read at once only if
   * it is small. Otherwise the request holds that room.
   */
  readonly hasNoRoom?: boolean;
};

/** What a page of 1 MiB takes while it is read and printed. */
export const PAGE_ROOM = 3 * 1024 * 1024;
const MICROSECONDS_PER_ROW = 2;
const BYTES_PER_MICROSECOND = 400;

/** Items a page at a time. There is at least one page, and any may be empty. */
export interface Pages<Item> {
  readonly isDone: boolean;
  next(): Promise<readonly Item[]>;
  /** The page that `next` gave last. */
  readonly again?: () => Promise<readonly Item[]>;
}

/** A list as pages that all show one revision. It keeps no page that it has handed out. */
export interface Listing extends Required<Pages<Entry>> {
  readonly revision: Revision;
  /** Whether there is more to it than what has been read already. */
  readonly needsRoom: boolean;
  batches(): AsyncGenerator<readonly Entry[]>;
  /** Complete once all pages have been read. */
  metadata(): ListMeta;
}

export function tooNew(
  wanted: Revision,
  head: Revision,
  advice: StatusDetails = { retryAfterSeconds: 1 },
): StatusError {
  const cause = { reason: "ResourceVersionTooLarge", message: "Too large resource version" };
  return timedOut(`Too large resource version: ${wanted}, current: ${head}`, { causes: [cause], ...advice });
}

/** A 410 whose token goes on from the same place in the present, for a client that can do without consistency. */
class ContinuationExpired extends StatusError {
  readonly #token: string;

  constructor(after: string) {
    super(
      410,
      "Expired",
      "The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.",
    );
    this.#token = printContinuation({ after });
  }

  override toStatus(): ReturnType<StatusError["toStatus"]> {
    return { ...super.toStatus(), metadata: { continue: this.#token } };
  }
}

export async function listRange(storage: Storage, range: Range, request: ListRequest): Promise<Listing> {
  const selection = new Selection(storage, range);
  const { limit = Number.POSITIVE_INFINITY, continuation, exactly, notOlderThan = 0, hasNoRoom } = request;
  const readPage = async (page: PageRequest, within = selection.range): Promise<Page> => {
    const result = await storage.store.list(within, page);
    if (result.outcome === "future") throw tooNew(page.revision ?? 0, result.head);
    if (result.outcome === "compacted") {
      throw continuation
        ? new ContinuationExpired(continuation.after)
        : expired(`too old resource version: ${page.revision} (${result.oldest})`);
    }
    const { entries, scanned = entries.length } = result;
    const bytes = entries.reduce((sum, { body }) => sum + body.length, 0);
    storage.call.cluster.share.charge(scanned * MICROSECONDS_PER_ROW + bytes / BYTES_PER_MICROSECOND);
    return { ...result, entries: await selection.entries(entries) };
  };

  const isSelective = Boolean(range.labels || range.fields);
  const counts = Number.isFinite(limit) && !isSelective && !continuation;
  let asked: PageRequest = { after: continuation && range.prefix + continuation.after, limit, counts };
  const { memory, cluster } = storage.call;
  const maxBytes = (hasNoRoom ?? memory) ? UNANNOUNCED_BYTES : undefined;
  let first: Page | undefined = await readPage({ ...asked, revision: continuation?.revision ?? exactly, maxBytes });
  const { revision, total = continuation?.remaining } = first;
  if (revision < notOlderThan) throw tooNew(notOlderThan, revision);
  const needsRoom = Boolean(first.isWithheld || (first.next && first.entries.length < limit));
  if (first.isWithheld) first = undefined;
  if (needsRoom && hasNoRoom === undefined) await memory?.hold(cluster.share, 2 * PAGE_ROOM);

  let count = 0;
  let rest: Key | undefined;
  let isDone = false;
  async function next(): Promise<readonly Entry[]> {
    asked = rest ? { revision, after: rest, limit: limit - count } : { ...asked, revision, counts: false };
    const page = first ?? (await readPage(asked));
    first = undefined;
    count += page.entries.length;
    rest = page.next;
    isDone = !rest || count >= limit;
    // As in Kubernetes, a full page has a token while any object follows it, selected or not.
    const end = isSelective && count === limit && !rest && range.prefix.endsWith("/") && page.entries.at(-1);
    if (end && (await readPage({ revision, after: end.key, limit: 1 }, { prefix: range.prefix })).entries.length)
      rest = end.key;
    return page.entries;
  }
  return {
    revision,
    needsRoom,
    get isDone() {
      return isDone;
    },
    next,
    again: async () => (await readPage(asked)).entries,
    async *batches() {
      while (!isDone) yield await next();
    },
    metadata() {
      const resourceVersion = storage.codec.versionAt(revision);
      if (!rest) return { resourceVersion };
      const remaining = total === undefined || isSelective ? undefined : total - count;
      const token = printContinuation({ revision, after: rest.slice(range.prefix.length), remaining });
      return { resourceVersion, continue: token, remainingItemCount: remaining };
    },
  };
}
