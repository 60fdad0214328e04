// A consumer that was let in has a record in its provider's store of copies. Without one, it copies nothing.

import type { BoundExportSpec } from "../../apis/kcp/bound.ts";
import { parseJson } from "../../machinery/json.ts";
import { type Key, keyOf } from "../../machinery/store/keys.ts";
import { EXPORTS } from "../../machinery/store/placement.ts";
import { records } from "../../machinery/store/records.ts";
import type { Revision } from "../../machinery/store/rpc.ts";
import type { Cluster } from "../contracts/cluster.ts";
import { type Kept, pageOfRecords, readRecord } from "./records.ts";

const MEMBERS = records("members");

/** How far the log of one of the consumer's stores has been copied. */
export type Cursor = {
  revision: Revision;
  /** A feed that is being compared as of that revision, and the last key that was. */
  comparing?: { signature: string; after?: Key };
};

export type Progress = { schemas: string[]; isMigrated: boolean };

export type Member = {
  /** The consumer's. A later tenant of the same name is another. */
  uid: string;
  progress: Progress;
  /** By each prefix that may have copies: the signature of its feed, or nothing while those are incomplete. */
  feeds: Record<string, string>;
  cursors: Record<string, Cursor | undefined>;
};

export function progressOf(bound: BoundExportSpec | undefined): Progress {
  const exported = bound?.resources.filter(({ isExported }) => isExported) ?? [];
  return {
    schemas: exported.map(({ schema }) => schema.name),
    isMigrated: exported.every(({ storageVersions }) => storageVersions.length === 1),
  };
}

export function readMember(provider: Cluster, exportName: string, consumer: string): Promise<Kept<Member>> {
  return readRecord<Member>(provider.store(EXPORTS), keyOf(MEMBERS, exportName, consumer));
}

export async function* membersOf(provider: Cluster, exportName: string): AsyncGenerator<Member> {
  let after: Key | undefined;
  do {
    const { entries, next } = await pageOfRecords(provider.store(EXPORTS), keyOf(MEMBERS, exportName, ""), after);
    for (const { body } of entries) yield parseJson<Member>(body);
    after = next;
  } while (after);
}
