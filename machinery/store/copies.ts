// A provider's store `exports` holds a copy of all that its consumers share with it, so that one list or watch there
// covers them all. The consumers' stores fill it from their logs.

import type { GroupResource } from "../status.ts";
import { type Key, resourcePrefix } from "./keys.ts";
import type { Checked, Compacted, ConfigurationCheck, Job, Range, Revision, Stored, Write } from "./rpc.ts";

/** While a store has this job, it has changes that are yet to be copied. */
export const COPYING_JOB = "export-copying";

/** Where one export's copies of a resource lie. No API group has a colon. */
export function copiesOf(exportName: string, { group, plural }: GroupResource): GroupResource {
  return { group: `${exportName}:${group}`, plural };
}

/** A consumer stands where a namespace would. The dot keeps the order of the originals' keys, as a slash would. */
export function copyKey(copies: GroupResource, consumer: string, namespace: string, name: string): Key {
  return `${resourcePrefix(copies)}${consumer}/${namespace}.${name}`;
}

/** The fields under which a copy records what its key does not show to a selector. */
export const COPIED_FIELDS: Readonly<Record<string, string>> = {
  "metadata.name": "original.name",
  "metadata.namespace": "original.namespace",
};

/** Every revision fits, being a safe integer. */
const REVISION_DIGITS = 16;
const OF_A_LIST = "9".repeat(REVISION_DIGITS);

/**
 * A copy's resourceVersion is its revision among the copies, from which a watch resumes, and then that of its original,
 * which an update must name. A list has no original, and comes after every object of its revision.
 */
export function copyVersion(revision: Revision, original = OF_A_LIST): string {
  return `${revision}${original.padStart(REVISION_DIGITS, "0")}`;
}

/** Nothing, if it is not a copy's. That of a list has no original. */
export function splitCopyVersion(version = ""): { revision: string; original?: string } | undefined {
  if (version.length <= REVISION_DIGITS || !/^\d+$/.test(version)) return undefined;
  const digits = version.slice(-REVISION_DIGITS);
  return {
    revision: version.slice(0, -REVISION_DIGITS),
    original: digits === OF_A_LIST ? undefined : String(BigInt(digits)),
  };
}

/** An object in one of the ranges that were asked for. Without `stored`, it has left that range. */
export type RangeChange = { readonly range: number; readonly key: Key; readonly stored?: Stored };

export type RangeChanges = {
  readonly outcome: "changes";
  readonly changes: readonly RangeChange[];
  /** Every change up to here is among them. */
  readonly revision: Revision;
  readonly isAtHead: boolean;
};

/** Its `identity` is the original's UID, a space and the original's revision. Without a value, it is a deletion. */
export type Copy = Pick<Write, "key" | "value">;

export type Shipment = {
  /** The consumer's progress. Nothing is written unless it is as expected, so no change is copied twice. */
  readonly progress: Write;
  /** In order. A key may come more than once. */
  readonly copies: readonly Copy[];
  /** Deletes every key after the first and up to the second, unless it is among the copies. */
  readonly sweep?: readonly [after: Key, upTo: Key];
  readonly jobs?: readonly Job[];
};

/** `partial` means that there is more to sweep, and that the progress has not moved. */
export type ShipmentResult =
  { readonly outcome: "copied"; readonly revision: Revision } | { readonly outcome: "partial" | "conflict" };

export interface Copying {
  /** One batch of the log. */
  changes(
    ranges: readonly Range[],
    after: Revision,
    check: ConfigurationCheck,
  ): Promise<Checked<RangeChanges | Compacted>>;

  /** The revision is that of the progress. */
  copy(shipment: Shipment): Promise<Checked<ShipmentResult>>;
}
