import type { Key } from "../machinery/store/keys.ts";
import type { History, HistoryRequest, PastChange, Revision } from "../machinery/store/rpc.ts";
import type { Database } from "./database.ts";

type Row = {
  revision: Revision;
  previous: Revision;
  time: number;
  size: number;
  form: string | null;
  body: string | null;
  user: string | null;
};

const PAGE_BYTES = 1024 * 1024;

/** One key's changes, newest first, through every object that has had it. */
export function readHistory(
  sql: SqlStorage,
  { log, objects }: Database,
  key: Key,
  { from, limit }: HistoryRequest,
): History {
  // The key is a condition because `from` is the client's to choose.
  const rowAt = (revision: Revision): Row | undefined =>
    sql
      .exec<Row>(
        "SELECT revision, previous, time, size, form, body, user FROM log WHERE revision = ? AND key = ?",
        revision,
        key,
      )
      .toArray()[0];
  // Nothing points to a deletion. A scan of the retained changes beats an index, which every write would pay for.
  const deletionBefore = (revision: Revision): Revision | undefined =>
    sql
      .exec<Pick<Row, "revision">>(
        "SELECT revision FROM log WHERE revision > ? AND revision < ? AND key = ? ORDER BY revision DESC LIMIT 1",
        ...[log.compacted, revision, key],
      )
      .toArray()[0]?.revision;

  const changes: PastChange[] = [];
  let bytes = 0;
  let row = rowAt(from ?? objects.row(key)?.revision ?? deletionBefore(log.head.revision + 1) ?? 0);
  while (row && changes.length < limit && bytes < PAGE_BYTES) {
    const { revision, previous, time, size, form, body, user } = row;
    const stored = form === null || body === null ? undefined : { revision, form, body };
    changes.push({ revision, time, isCreation: previous === 0, stored, user: user ?? undefined });
    bytes += size;
    // What a compacted change replaced may still be there, as a vacant row.
    row = revision > log.compacted ? rowAt(previous || (deletionBefore(revision) ?? 0)) : undefined;
  }
  return { outcome: "history", changes, next: row?.revision };
}
