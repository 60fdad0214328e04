// Owners and dependents. Nothing in the API leads from an owner to its dependents, so they are found by listing.
import { type Client, type DiscoveredResource, findKind, hasReason, type ObjectMeta } from "../../client/index.ts";

export type Relative = {
  readonly kind: string;
  /** Absent if the kind is no longer served. */
  readonly resource: DiscoveredResource | undefined;
  readonly metadata: ObjectMeta;
  readonly children: readonly Relative[];
  /** Why an owner is known only from the reference to it. */
  readonly note?: string;
};

export type Family = {
  readonly roots: readonly Relative[];
  /** Kinds that could not be listed, or only in part. */
  readonly unsearched: readonly string[];
};

type Scope = {
  readonly client: Client;
  readonly resources: readonly DiscoveredResource[];
  readonly signal: AbortSignal;
};

const MAX_SEARCHED_OF_A_KIND = 5000;
const MAX_GENERATIONS = 16;

async function searchDependents(
  { client, resources, signal }: Scope,
  namespace: string | undefined,
): Promise<{ byOwner: Map<string, Relative[]>; unsearched: string[] }> {
  const candidates = resources.filter(({ isNamespaced, kind }) => kind !== "Event" && (isNamespaced || !namespace));
  const lists = await Promise.all(
    candidates.map((resource) =>
      client
        .resource(resource, namespace)
        .listMetadata({ limit: MAX_SEARCHED_OF_A_KIND, signal })
        .catch(() => undefined),
    ),
  );
  const byOwner = new Map<string, Relative[]>();
  for (const [i, resource] of candidates.entries()) {
    for (const { metadata } of lists[i]?.items ?? []) {
      for (const { uid } of metadata.ownerReferences ?? []) {
        if (!byOwner.has(uid)) byOwner.set(uid, []);
        byOwner.get(uid)?.push({ kind: resource.kind, resource, metadata, children: [] });
      }
    }
  }
  const unsearched = candidates.filter((_, i) => !lists[i] || lists[i].metadata.continue).map(({ kind }) => kind);
  return { byOwner, unsearched };
}

/** References may form cycles, so each object is followed only the first time that it is met. */
function isFirstMeeting(met: Set<string>, { metadata: { uid = "" } }: Relative, generation: number): boolean {
  return generation < MAX_GENERATIONS && !met.has(uid) && Boolean(met.add(uid));
}

/** The tops of the lines of owners that end in `relative`. */
async function climb(scope: Scope, relative: Relative, met: Set<string>, generation = 0): Promise<Relative[]> {
  const { ownerReferences = [], namespace } = relative.metadata;
  if (!ownerReferences.length || !isFirstMeeting(met, relative, generation)) return [relative];
  const lines = ownerReferences.map(async ({ apiVersion, kind, name, uid }) => {
    const resource = findKind({ resources: scope.resources, stale: [] }, apiVersion, kind);
    const metadata = { name, uid, namespace: resource?.isNamespaced ? namespace : undefined };
    const owner = { kind, resource, metadata, children: [relative] };
    if (!resource) return [{ ...owner, note: "kind not served" }];
    try {
      const found = await scope.client.resource(resource).getMetadata(owner, { signal: scope.signal });
      if (found.metadata.uid !== uid) return [{ ...owner, note: "deleted" }];
      return await climb(scope, { ...owner, metadata: found.metadata }, met, generation + 1);
    } catch (error) {
      return [{ ...owner, note: hasReason(error, "NotFound") ? "deleted" : "cannot be read" }];
    }
  });
  return (await Promise.all(lines)).flat();
}

export async function loadFamily(scope: Scope, resource: DiscoveredResource, metadata: ObjectMeta): Promise<Family> {
  const { byOwner, unsearched } = await searchDependents(scope, metadata.namespace);
  const met = new Set<string>();
  function descend(relative: Relative, generation: number): Relative {
    const dependents = isFirstMeeting(met, relative, generation) ? byOwner.get(relative.metadata.uid ?? "") : [];
    return { ...relative, children: (dependents ?? []).map((each) => descend(each, generation + 1)) };
  }
  const self = descend({ kind: resource.kind, resource, metadata, children: [] }, 0);
  return { roots: await climb(scope, self, new Set()), unsearched };
}
