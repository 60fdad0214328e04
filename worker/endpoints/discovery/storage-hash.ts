import type { APIResourceList } from "../../../machinery/generated/meta.v1.ts";
import { splitApiVersion } from "../../../machinery/object.ts";
import type { ResourceSummary } from "../../../machinery/resource-summary.ts";
import { sha256 } from "../../../machinery/sha256.ts";

async function hashOf({ apiVersion, kind, conversion, storageApiVersion }: ResourceSummary): Promise<string> {
  const { group, version } = splitApiVersion(storageApiVersion ?? conversion?.storageApiVersion ?? apiVersion);
  const digest = await sha256(`${group}/${version}/${kind}`);
  return new Uint8Array(digest, 0, 8).toBase64();
}

/** Adds to each stored resource the hash by which a storage migrator tells that its storage version has changed. */
export async function withStorageHashes(
  list: APIResourceList,
  served: readonly ResourceSummary[],
): Promise<APIResourceList> {
  const stored = served.filter(({ apiVersion, verbs }) => apiVersion === list.groupVersion && verbs.includes("watch"));
  const hashes = new Map(await Promise.all(stored.map(async (one) => [one.plural, await hashOf(one)] as const)));
  return {
    ...list,
    resources: list.resources?.map((one) => ({ ...one, storageVersionHash: hashes.get(one.name) })) ?? null,
  };
}
