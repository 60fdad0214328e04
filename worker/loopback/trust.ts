import { boundExportsIn } from "../../apis/kcp/bound.ts";
import { isPending, tenants } from "../../apis/tenancy/index.ts";
import type { Reencrypted, TrustUpkeep } from "../../controllers/trust.ts";
import type { Resource } from "../../machinery/resource.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { endOf, resourcePrefix } from "../../machinery/store/keys.ts";
import { MAIN } from "../../machinery/store/placement.ts";
import type { Page, Revision } from "../../machinery/store/rpc.ts";
import { TRUST_KEY } from "../../machinery/trust.ts";
import type { Staged } from "../contracts/admission.ts";
import { type Call, internalCall } from "../contracts/call.ts";
import type { Cluster } from "../contracts/cluster.ts";
import type { JobsFor } from "../registry/triggers.ts";
import type { Clusters } from "../storage/cluster.ts";
import { getObject } from "../storage/objects.ts";
import { Storage } from "../storage/storage.ts";
import { unlessUnreadable } from "../storage/unreadable.ts";
import { pageOfTenants } from "../tenancy/pages.ts";
import { copyTrust, readRollout, rolloutWrite } from "../tenancy/trust.ts";
import { visitInService } from "../tenancy/visit.ts";

interface TrustParts {
  readonly clusters: Clusters;
  readonly resources: readonly Resource[];
  readonly jobsFor: JobsFor;
}

const OBJECTS_PER_PAGE = 250;

/**
 * An export's copy follows its original, so it is re-encrypted with it. But until the consumer heard of the new secret,
 * even an original under that may have been copied under the former one.
 */
async function copiesInDoubtBefore(cluster: Cluster): Promise<Revision> {
  if (boundExportsIn(cluster.configuration).length === 0) return 0;
  return (await cluster.store(MAIN).read([TRUST_KEY])).entries[0]?.revision ?? 0;
}

/** The next page, from the first encrypted resource that has keys after `after`. */
async function reencryptPage({ resources, jobsFor }: TrustParts, call: Call, after = ""): Promise<Reencrypted> {
  const { cluster } = call;
  const [resource, ...later] = resources
    .filter((one) => one.isEncrypted && endOf(resourcePrefix(one)) > after)
    .sort((a, b) => (resourcePrefix(a) < resourcePrefix(b) ? -1 : 1));
  if (!resource) return { reencrypted: 0, unreadable: 0 };
  const prefix = resourcePrefix(resource);
  const start = after > prefix ? after : prefix;
  const storage = await Storage.open(call, resource);
  const page = (await storage.store.list({ prefix }, { after: start, limit: OBJECTS_PER_PAGE })) as Page;

  const copiedBefore = await copiesInDoubtBefore(cluster);
  const staged: Staged[] = [];
  let unreadable = 0;
  for (const entry of page.entries) {
    const secret = await cluster.secretOf(entry.body).catch(unlessUnreadable);
    if (!secret) unreadable++;
    const isDue = secret && (secret !== cluster.trust.current || entry.revision < copiedBefore);
    const current = isDue ? await storage.current(entry) : undefined;
    if (current) staged.push(await storage.stage(current, current.object));
  }
  const [writes, changes] = [staged.map(({ write }) => write), staged.map(({ change }) => change)];
  // Whoever came in between has re-encrypted that object, so the page gets shorter each time.
  if (writes.length && (await storage.store.write(writes, jobsFor(call, changes).queued)).outcome !== "committed")
    return { after: start, reencrypted: 0, unreadable: 0 };
  return { after: page.next ?? (later.length ? endOf(prefix) : undefined), reencrypted: writes.length, unreadable };
}

export function trustUpkeepFor(parts: TrustParts, call: Call): TrustUpkeep {
  const { cluster: root } = call;

  async function visit<T>(name: string, work: (cluster: Cluster) => Promise<T>): Promise<T | undefined> {
    if (name === ROOT_TENANT) return work(root);
    const tenant = await getObject(call, tenants, "", name);
    // One that waits for a restore has no stores yet, and gets its copy with them.
    if (!tenant || isPending(tenant)) return undefined;
    const visited = await visitInService(parts.clusters, tenant, async (cluster) => [await work(cluster)]);
    if (!visited) throw new Error("the tenant has no store");
    return visited[0];
  }

  return {
    read: () => readRollout(root),
    save: async (revision, rollout) => void (await root.store(MAIN).write([rolloutWrite(revision, rollout)])),
    async tenantsAfter(name, limit) {
      const { tenants: found, ...rest } = await pageOfTenants(root, name, limit);
      return { names: found.map(({ metadata }) => metadata.name ?? ""), ...rest };
    },
    announce: (name) => visit(name, (cluster) => copyTrust(cluster, root.trust)),
    async reencrypt(name, after) {
      // It may have begun to fill its stores under the former secret.
      if ((await getObject(call, tenants, "", name))?.status?.restore) throw new Error("a restore is under way");
      const done = await visit(name, (cluster) => reencryptPage(parts, internalCall(cluster, call), after));
      return done ?? { reencrypted: 0, unreadable: 0 };
    },
  };
}
