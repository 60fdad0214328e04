// Both ends of the copying between a consumer's store and its provider's.

import type { Copy, RangeChange, RangeChanges, Shipment, ShipmentResult } from "../machinery/store/copies.ts";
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

function uidIn(identity: string | null | undefined): string | undefined {
  return identity?.split(" ", 1)[0];
}

/** Nothing is awaited between the writes, so they become durable together. */
export async function takeShipment(opened: OpenStore, shipment: Shipment, now: number): Promise<ShipmentResult> {
  const { database } = opened;
  const { progress, copies, jobs } = shipment;
  if ((database.objects.row(progress.key)?.revision ?? 0) !== progress.expected) return { outcome: "conflict" };
  const swept = surplus(database, shipment);
  const isPartial = swept.length === SWEPT_AT_ONCE;
  const transaction = { id: crypto.randomUUID(), epoch: 0 };
  // A transaction writes a key once, so a key that comes again starts the next.
  let writes = new Map<Key, Write>();
  const add = (write: Write): void => void writes.set(write.key, write);
  const flush = (): void => {
    database.commit({ ...transaction, writes: [...writes.values()] }, now);
    writes = new Map();
  };
  for (const { key, value } of isPartial ? swept : [...swept, ...copies]) {
    if (writes.has(key)) flush();
    const expected = database.objects.row(key)?.revision ?? 0;
    const identity = expected ? database.objects.identityOf(key) : undefined;
    if (value ? identity === value.identity : !expected) continue;
    // Another object under the same key is a deletion and a creation.
    const isReplaced = value && expected && uidIn(identity) !== uidIn(value.identity);
    if (isReplaced) {
      add({ key, expected });
      flush();
    }
    add({ key, expected: isReplaced ? 0 : expected, value });
  }
  if (!isPartial) add(progress);
  const result = await opened.commit({ ...transaction, writes: [...writes.values()], jobs });
  return result.outcome === "committed" && !isPartial
    ? { outcome: "copied", revision: result.revision }
    : { outcome: "partial" };
}
