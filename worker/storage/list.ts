import type { ListMeta, StatusDetails } from "../../machinery/generated/meta.v1.ts";
import { expired, StatusError, timedOut } from "../../machinery/status.ts";
import type { Entry, Page, PageRequest, Range, Revision } from "../../machinery/store/rpc.ts";
import { type Continuation, printContinuation } from "./continuation.ts";
import { Selection } from "./selection.ts";
import type { Storage } from "./storage.ts";

export type ListRequest = {
  readonly limit?: number;
  readonly continuation?: Continuation;
  readonly exactly?: Revision;
  readonly notOlderThan?: Revision;
};

/** A list as pages that all show one revision. */
export interface Listing {
  readonly revision: Revision;
  /** The first page is there already. Each later one is read when the one before has been used. */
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
  const { limit = Number.POSITIVE_INFINITY, continuation, exactly, notOlderThan = 0 } = request;
  const readPage = async (page: PageRequest, within = selection.range): Promise<Page> => {
    const result = await storage.store.list(within, page);
    if (result.outcome === "future") throw tooNew(page.revision ?? 0, result.head);
    if (result.outcome === "page") return { ...result, entries: await selection.entries(result.entries) };
    throw continuation
      ? new ContinuationExpired(continuation.after)
      : expired(`too old resource version: ${page.revision} (${result.oldest})`);
  };

  const isSelective = Boolean(range.labels || range.fields);
  const counts = Number.isFinite(limit) && !isSelective && !continuation;
  const after = continuation && range.prefix + continuation.after;
  let last = await readPage({ revision: continuation?.revision ?? exactly, after, limit, counts });
  const { revision, total = continuation?.remaining } = last;
  if (revision < notOlderThan) throw tooNew(notOlderThan, revision);

  let count = last.entries.length;
  return {
    revision,
    async *batches() {
      yield last.entries;
      while (last.next && count < limit) {
        last = await readPage({ revision, after: last.next, limit: limit - count });
        count += last.entries.length;
        yield last.entries;
      }
      // As in Kubernetes, a full page has a token while any object follows it, selected or not.
      const end = isSelective && count === limit && !last.next && range.prefix.endsWith("/") && last.entries.at(-1);
      if (end && (await readPage({ revision, after: end.key, limit: 1 }, { prefix: range.prefix })).entries.length)
        last = { ...last, next: end.key };
    },
    metadata() {
      if (!last.next) return { resourceVersion: String(revision) };
      const remaining = total === undefined || isSelective ? undefined : total - count;
      const token = printContinuation({ revision, after: last.next.slice(range.prefix.length), remaining });
      return { resourceVersion: String(revision), continue: token, remainingItemCount: remaining };
    },
  };
}
