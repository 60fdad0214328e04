import { LRUCache } from "lru-cache";
import { tenants } from "../../apis/tenancy/index.ts";
import { addressOfTenant, recordOf } from "../../apis/tenancy/record.ts";
import type { Tenancy } from "../../controllers/tenancy/context.ts";
import type { Int64 } from "../../machinery/json.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { MAIN, storesOf } from "../../machinery/store/placement.ts";
import type { Call, RunJob } from "../contracts/call.ts";
import type { Registry } from "../registry/index.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessGone } from "../storage/errors.ts";
import { getObject } from "../storage/objects.ts";
import { queueJobs } from "../storage/queue.ts";
import { carryCredentials } from "../tenancy/credentials.ts";
import type { Directory } from "../tenancy/directory.ts";
import { writeTenantRecord } from "../tenancy/record.ts";
import { abandonRestore } from "../tenancy/restore-status.ts";
import { recordsIn } from "./records.ts";

interface TenancyParts {
  readonly clusters: Clusters;
  readonly directory: Directory;
  readonly registry: Registry;
  readonly runJob: RunJob;
}

/** A tenant whose configuration never rests must not keep two sets of stores in service. */
const MAX_RETIREMENTS = 10;
/** A job that is started by hand is queued in case of a crash, and should not run while it is still at work. */
const FIRST_ATTEMPT_MS = 60_000;

/** Workers reach the former stores until they are erased, so a token may be revoked there up to the last moment. */
async function retire(clusters: Clusters, former: TenantAddress, staged: TenantAddress): Promise<void> {
  for (let attempt = 1; attempt <= MAX_RETIREMENTS; attempt++) {
    const [from, to] = await Promise.all([former, staged].map((at) => clusters.openLatest(at).catch(unlessGone)));
    if (!from || !to) return;
    await carryCredentials(from, to);
    if (await from.store(MAIN).call((stub) => stub.retire(from.configuration.revision))) return;
  }
}

export function createTenancy({ clusters, directory, registry, runJob }: TenancyParts): (call: Call) => Tenancy {
  /** By tenant id, the generation that has reached it. It keeps a job's second run from waking an idle store. */
  const provided = new LRUCache<string, Int64>({ max: 10_000 });

  return (call) => ({
    get: (name) => getObject(call, tenants, "", name),

    async delete({ metadata: { name = "", uid, resourceVersion } }) {
      const target = { resource: tenants, namespace: "", name, subresource: "" };
      await registry.delete(call, target, { preconditions: { uid, resourceVersion } }).catch(ignoreNotFound);
    },

    async provision(tenant) {
      const address = addressOfTenant(tenant);
      const { generation = 0 } = tenant.metadata;
      if (provided.get(address.id) === generation) return "current";
      const outcome = await writeTenantRecord(clusters.callStore, address, recordOf(tenant));
      if (outcome === "gone") return outcome;
      provided.set(address.id, generation);
      directory.remember(tenant);
      return outcome;
    },

    erase: (address) => clusters.callStore(address, MAIN, (stub) => stub.erase()),

    abandonRestore: (name, id) => abandonRestore(registry, call, name, id),

    async handOver(tenant, former) {
      const staged = addressOfTenant(tenant);
      await retire(clusters, former, staged);
      for (const store of storesOf(tenant.spec.ownStores))
        await clusters.callStore(staged, store, (stub) => stub.release());
    },

    async start(tenant, { key, value }, job) {
      const cluster = await clusters.openLatest(addressOfTenant(tenant)).catch(unlessGone);
      if (!cluster) return false;
      // A failure does not fail the caller: the job is made due, and reports its own failures.
      if (await recordsIn(cluster).create(key, value, [{ ...job, dueAt: call.now() + FIRST_ATTEMPT_MS }]))
        await runJob(cluster, MAIN, job).catch(() => queueJobs(cluster.store(MAIN), job.kind, [job.key]));
      return true;
    },
  });
}
