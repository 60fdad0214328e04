import { LRUCache } from "lru-cache";
import { type Tenant, tenants, withStatus } from "../../apis/tenancy/index.ts";
import { addressOfTenant, creationJobOf, recordOf } from "../../apis/tenancy/record.ts";
import type { Tenancy } from "../../controllers/tenancy/context.ts";
import { deepEqual, type Int64 } from "../../machinery/json.ts";
import { ignoreNotFound } from "../../machinery/status.ts";
import { StoreLost, unlessLost } from "../../machinery/store/loss.ts";
import type { TenantAddress } from "../../machinery/store/placement.ts";
import { MAIN, storesOf } from "../../machinery/store/placement.ts";
import { type Call, internalCall, type RunJob } from "../contracts/call.ts";
import type { Registry } from "../registry/index.ts";
import type { Clusters } from "../storage/cluster.ts";
import { unlessAbsent, unlessGone } from "../storage/errors.ts";
import { getObject } from "../storage/objects.ts";
import { queueJobs } from "../storage/queue.ts";
import { deliver } from "../tenancy/delivery.ts";
import type { Directory } from "../tenancy/directory.ts";
import { type DrainParts, drain } from "../tenancy/drain.ts";
import { type HandoverParts, releaseWrites, retire } from "../tenancy/handover.ts";
import { findLosses, isBeingCreated } from "../tenancy/losses.ts";
import { changeHolds, writeRecord } from "../tenancy/record.ts";
import { abandonRestore, changeStatus } from "../tenancy/restore-status.ts";
import type { UsageMeter } from "../usage/meter.ts";
import { recordsIn } from "./records.ts";

interface TenancyParts extends DrainParts, HandoverParts {
  readonly directory: Directory;
  readonly registry: Registry;
  readonly runJob: RunJob;
  readonly meter: UsageMeter;
}

/** A job that is started by hand is queued in case of a crash, and should not run while it is still at work. */
const FIRST_ATTEMPT_MS = 60_000;

async function erase({ callStore }: Clusters, address: TenantAddress, ownStores?: readonly string[]): Promise<void> {
  const isLost = await callStore(address, MAIN, (main) => main.verify()).then(
    () => false,
    (error) => unlessLost(error) ?? true,
  );
  for (const store of isLost ? storesOf(ownStores) : [MAIN]) {
    await callStore(address, store, (stub) => stub.erase()).catch((error) => {
      if (!(error instanceof StoreLost)) throw error;
      console.warn(JSON.stringify({ message: "a store could not be erased: remove its file", error: error.damage }));
    });
  }
}

export function createTenancy(parts: TenancyParts): (call: Call) => Tenancy {
  const { clusters, directory, registry, runJob, meter } = parts;
  const { callStore } = clusters;
  /** By tenant id, the generation that has reached it. It keeps a job's second run from waking an idle store. */
  const provided = new LRUCache<string, { generation: Int64; staying: readonly string[] }>({ max: 10_000 });

  async function takeLastReadings(address: TenantAddress): Promise<void> {
    await parts.flushReports(address);
    await meter.readAll(address, { isErased: true });
  }

  return (call) => ({
    get: (name) => getObject(call, tenants, "", name),

    async delete({ metadata: { name = "", uid, resourceVersion } }) {
      const target = { resource: tenants, namespace: "", name, subresource: "" };
      await registry.delete(call, target, { preconditions: { uid, resourceVersion } }).catch(ignoreNotFound);
    },

    async remove({ metadata: { name = "", uid } }) {
      await registry
        .rewrite(call, { resource: tenants, namespace: "", name }, async (current, storage) => {
          const { metadata } = current.object;
          return metadata.uid === uid && !metadata.finalizers?.length ? [await storage.stage(current, undefined)] : [];
        })
        .catch(ignoreNotFound);
    },

    async setStatus(tenant, changes) {
      const isNews = (current: Tenant): boolean =>
        addressOfTenant(current).id === addressOfTenant(tenant).id &&
        !deepEqual(current.status, tenants.type.conform(withStatus(current, { ...current.status, ...changes })).status);
      if (!isNews(tenant)) return;
      const { name = "" } = tenant.metadata;
      await changeStatus(registry, call, name, (current) => (isNews(current) ? changes : undefined)).catch(
        ignoreNotFound,
      );
    },

    async provision(tenant) {
      const [address, record] = [addressOfTenant(tenant), recordOf(tenant)];
      const { generation = 0 } = tenant.metadata;
      const known = provided.get(address.id);
      if (known?.generation === generation) return known.staying;
      const isNew = await isBeingCreated(callStore, tenant);
      const isProvisioned = isNew && (await writeRecord(callStore, address, undefined, record).catch(unlessGone));
      const staying = isProvisioned ? [] : await deliver(clusters, address, record).catch(unlessAbsent);
      if (!staying) return undefined;
      // From here on, a store that is missing is lost.
      if (isNew) await call.cluster.store(MAIN).call((root) => root.dropJob(creationJobOf(tenant)));
      provided.set(address.id, { generation, staying });
      directory.remember(tenant);
      return staying;
    },

    findLosses: (tenant) => findLosses(callStore, tenant),

    async drain(tenant) {
      const address = addressOfTenant(tenant);
      const remains = await changeHolds(callStore, address, () => ({ isTerminating: true }))
        .then(async () => drain(parts, internalCall(await clusters.openLatest(address), call)))
        .catch(unlessAbsent);
      return remains ?? { finalizers: new Map(), hasMore: false };
    },

    async erase(address, ownStores) {
      await takeLastReadings(address);
      await erase(clusters, address, ownStores);
    },

    releaseWrites: (address, restore) => releaseWrites(callStore, address, restore),

    abandonRestore: (name, id) => abandonRestore(registry, call, name, id),

    async handOver(tenant, former) {
      const staged = addressOfTenant(tenant);
      await takeLastReadings(former);
      await retire(parts, former, staged);
      for (const store of storesOf(tenant.spec.ownStores))
        await clusters.callStore(staged, store, (stub) => stub.release());
      await meter.readAll(staged, { isErased: false });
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
