// Both ends of the copying between a consumer's store and its provider's.

import type { Copy, RangeChange, RangeChanges, Shipment } from "../machinery/store/copies.ts";
import { type Key, prefixesOf } from "../machinery/store/keys.ts";
import { Candidate } from "../machinery/store/matching.ts";
import type { Compacted, Range, Revision, Write } from "../machinery/store/rpc.ts";
import type { Database } from "./database.ts";
import type { Log } from "./log.ts";
import type { OpenStore } from "./open-store.ts";

const BATCH_ROWS = 500;
const BATCH_BYTES = 512 * 1024;
const SWEPT_AT_ONCE = 500;

export function readChanges(log: Log, ranges: readonly Range[], after: Revision): RangeChanges | Compacted {
  if (after < log.compacted) return { outcome: "compacted", oldest: log.compacted };
  const changes: RangeChange[] = [];
  let [reached, bytes] = [after, 0];
  for (const { key, revision, previous, attributes, before } of log.changesAfter(after, BATCH_ROWS)) {
    const isIn = (range: Range, at: Revision, brief: string | null): boolean =>
      brief !== null &&
      new Candidate(
        key,
        () => brief || log.attributesAt(at),
        () => log.at(at).body,
      ).isIn(range);
    for (const [index, range] of ranges.entries()) {
      if (!prefixesOf(key).includes(range.prefix)) continue;
      const stored = isIn(range, revision, attributes) ? log.at(revision) : undefined;
      if (stored || isIn(range, previous, before)) changes.push({ range: index, key, stored });
      bytes += stored?.body.length ?? 0;
    }
    reached = revision;
    if (bytes >= BATCH_BYTES) break;
  }
  return { outcome: "changes", changes, revision: reached, isAtHead: reached >= log.head.revision };
}

function surplus({ sql }: Database, { sweep, copies }: Shipment): Copy[] {
  if (!sweep) return [];
  const query = `SELECT key FROM objects WHERE key > ? AND key <= ? AND key NOT IN (SELECT value FROM json_each(?))
                 ORDER BY key LIMIT ?`;
  return sql.exec<{ key: Key }>(query, ...sweep, JSON.stringify(copies.map(({ key }) => key)), SWEPT_AT_ONCE).toArray();
}

/** None for a copy that is there already. Another object under the same key is a deletion and a creation. */
function writesFor({ objects }: Database, { key, value }: Copy): Write[] {
  const expected = objects.row(key)?.revision ?? 0;
  if (!expected) return value ? [{ key, expected, value }] : [];
  const identity = objects.identityOf(key);
  if (value && identity === value.identity) return [];
  const isReplaced = value && identity?.split(" ")[0] !== value.identity?.split(" ")[0];
  return isReplaced
    ? [
        { key, expected },
        { key, expected: 0, value },
      ]
    : [{ key, expected, value }];
}

/** Nothing is awaited between the writes, so they become durable together. */
export async function takeShipment(
  opened: OpenStore,
  shipment: Shipment,
  now: number,
): Promise<{ outcome: "copied" | "partial" | "conflict" }> {
  const { database } = opened;
  const { progress, copies, jobs } = shipment;
  if ((database.objects.row(progress.key)?.revision ?? 0) !== progress.expected) return { outcome: "conflict" };
  const swept = surplus(database, shipment);
  const isPartial = swept.length === SWEPT_AT_ONCE;
  const transaction = { id: crypto.randomUUID(), epoch: 0 };
  for (const copy of isPartial ? swept : [...swept, ...copies])
    for (const write of writesFor(database, copy)) database.commit({ ...transaction, writes: [write] }, now);
  await opened.commit(isPartial ? { ...transaction, writes: [] } : { ...transaction, writes: [progress], jobs });
  return { outcome: isPartial ? "partial" : "copied" };
}
