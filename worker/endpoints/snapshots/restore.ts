// `POST tenants/NAME/restore?step=…`: fills fresh stores beside the ones in service, then switches the Tenant to them.

import { type Tenant, tenants } from "../../../apis/tenancy/index.ts";
import { addressOfTenant, recordOf, stagedAddressOf } from "../../../apis/tenancy/record.ts";
import { own } from "../../../machinery/json.ts";
import { type Header, HeaderSchema } from "../../../machinery/snapshot/format.ts";
import type { Begun, Filled, RestoreStep } from "../../../machinery/snapshot/protocol.ts";
import { badRequest, conflict, type StatusError } from "../../../machinery/status.ts";
import { MAIN, storesOf } from "../../../machinery/store/placement.ts";
import { recordWrite } from "../../../machinery/store/records.ts";
import type { Revision } from "../../../machinery/store/rpc.ts";
import { bootstrappedKey } from "../../config/bootstrap-objects.ts";
import { type Call, internalCall } from "../../contracts/call.ts";
import type { Cluster } from "../../contracts/cluster.ts";
import type { Clusters } from "../../storage/cluster.ts";
import { TenantGone, unlessAbsent } from "../../storage/errors.ts";
import { getExisting, getObject } from "../../storage/objects.ts";
import { replaceKeys } from "../../tenancy/credentials.ts";
import { carryOver, holdWrites, releaseWrites } from "../../tenancy/handover.ts";
import { findLosses } from "../../tenancy/losses.ts";
import { writeRecord } from "../../tenancy/record.ts";
import { abandonRestore, changeStatus } from "../../tenancy/restore-status.ts";
import type { ApiCall, Handler } from "../request/call.ts";
import { bodyText } from "../request/decode.ts";
import { JSON_TYPE } from "../request/media.ts";
import { answer } from "../response/respond.ts";
import { fill } from "./fill.ts";
import { parseAs } from "./input.ts";
import type { RestoreParts } from "./stores.ts";
import { headsOf } from "./stores.ts";

const USUAL_SECONDS = 3600;
const MAX_SECONDS = 6 * 3600;
/** More revisions than the stores in service can take while the longest restore lasts. */
const REVISION_GAP = 1_000_000_000;
/** More than a store that is lost can have taken. */
const LOST_REVISIONS = 100 * REVISION_GAP;
/** A forged header must not use up the integers that a number holds exactly. */
const HIGHEST_CLAIMED_REVISION = 2 ** 50;

type Step = (parts: RestoreParts, call: ApiCall, tenant: Tenant, query: URLSearchParams) => Promise<object>;

function ended({ metadata: { name = "" } }: Tenant): StatusError {
  return conflict(tenants, name, "this restore has ended: it timed out, or another took its place");
}

function secondsOf(query: URLSearchParams): number {
  const seconds = Number(query.get("timeoutSeconds") ?? USUAL_SECONDS);
  if (seconds >= 1 && seconds <= MAX_SECONDS) return seconds;
  throw badRequest(`timeoutSeconds must be between 1 and ${MAX_SECONDS}`);
}

/** Above every resourceVersion that a client can hold, of this tenant or of the one that the snapshot shows. */
async function floorFor(former: Cluster | undefined, { status }: Tenant, header: Header): Promise<Revision> {
  const unknown = [{ revision: (status?.baseRevision ?? 0) + LOST_REVISIONS }];
  const heads = (former && (await headsOf(former).catch(unlessAbsent))) ?? unknown;
  const claimed = header.revisions.map(({ revision }) => Math.min(revision, HIGHEST_CLAIMED_REVISION));
  return Math.max(...heads.map(({ revision }) => revision), ...claimed) + REVISION_GAP;
}

/** The stores in service take no write from here on, since it would go with them. Gives nothing if they are lost. */
async function holdFormer(
  { callStore, openLatest }: Clusters,
  call: Call,
  tenant: Tenant,
  id: string,
): Promise<Cluster | undefined> {
  const address = addressOfTenant(tenant);
  await holdWrites(callStore, address, id).catch(unlessAbsent);
  // If the restore has ended already, its job may have found nothing to release.
  if (stagedAddressOf(await getObject(call, tenants, "", tenant.metadata.name ?? ""))?.id !== id) {
    await releaseWrites(callStore, address, id);
    throw ended(tenant);
  }
  return openLatest(address).catch(unlessAbsent);
}

async function begin(
  { clusters, registry, resources }: RestoreParts,
  call: ApiCall,
  read: Tenant,
  query: URLSearchParams,
): Promise<Begun> {
  const header = parseAs(HeaderSchema, await bodyText(call), "the snapshot's header");
  const deadline = new Date(call.now() + secondsOf(query) * 1000).toISOString();
  const id = crypto.randomUUID();
  // This comes first, and queues the job that erases the stores if nothing more is heard.
  const tenant = await changeStatus(registry, call, read.metadata.name ?? "", ({ metadata }) => {
    if (metadata.deletionTimestamp) throw conflict(tenants, metadata.name ?? "", "the tenant is being deleted");
    return { restore: { stores: id, deadline } };
  });
  const address = { ...addressOfTenant(tenant), id };
  const floor = await floorFor(await holdFormer(clusters, call, tenant, id), tenant, header);

  // Also the stores that will stay empty: a watch from before the restore must be refused there too.
  for (const store of storesOf(tenant.spec.ownStores))
    await clusters.callStore(address, store, (stub) => stub.stage(floor));
  // These too take no client's write until the former stores are gone.
  await writeRecord(clusters.callStore, address, undefined, { ...recordOf(tenant), holds: { restores: [id] } });
  const writes = resources
    .filter(({ bootstrapObjects, group, plural }) => bootstrapObjects && header.seeded.includes(`${group}/${plural}`))
    .map((resource) => recordWrite(bootstrappedKey(resource), 0, true, false));
  await (await clusters.openLatest(address)).store(MAIN).commit({ id, writes });
  return { id };
}

/** The id is compared with the Tenant's own, so it can name no other tenant's stores. */
async function openStaged(clusters: Clusters, call: Call, tenant: Tenant, query: URLSearchParams): Promise<Call> {
  const address = stagedAddressOf(tenant);
  if (!address || address.id !== query.get("id")) throw ended(tenant);
  return internalCall(await clusters.openLatest(address), call);
}

async function fillBatch(parts: RestoreParts, call: ApiCall, tenant: Tenant, query: URLSearchParams): Promise<Filled> {
  const batch = query.get("batch") ?? "";
  if (!/^\d{1,9}$/.test(batch)) throw badRequest("batch must be the batch's number");
  const staged = await openStaged(parts.clusters, call, tenant, query);
  return fill(parts, staged, {
    id: batch,
    text: await bodyText(call),
    skipsUnknown: query.get("skipUnknown") === "true",
  });
}

async function finish(parts: RestoreParts, call: ApiCall, tenant: Tenant, query: URLSearchParams): Promise<Tenant> {
  const { clusters, registry } = parts;
  const { name = "" } = tenant.metadata;
  // The answer to an earlier attempt was lost.
  if (tenant.status?.stores === query.get("id")) return tenant;
  const staged = await openStaged(clusters, call, tenant, query);
  const { address, tenant: record } = staged.cluster;
  const former = await clusters.openLatest(addressOfTenant(tenant)).catch(unlessAbsent);
  // Stores that could not be held at the beginning have come back, and have taken writes, unless they are damaged.
  const isUnheld = former && !former.tenant.holds?.restores?.includes(address.id);
  if (isUnheld && !(await findLosses(clusters.callStore, tenant)).some(({ store }) => store === MAIN))
    throw ended(tenant);
  await (former ? carryOver(parts, former, staged.cluster) : replaceKeys(staged.cluster));
  const baseRevision = (await staged.cluster.store(MAIN).read([])).head;
  for (const store of storesOf(record.spec.ownStores))
    if (!(await staged.cluster.store(store).call((stub) => stub.seal()))) throw ended(tenant);

  return changeStatus(registry, call, name, (current) => {
    if (stagedAddressOf(current)?.id !== address.id) throw ended(current);
    // The stores were filled under the limits and the placement of that generation.
    if (current.metadata.generation !== record.metadata.generation)
      throw conflict(tenants, name, "the Tenant changed during the restore");
    return { stores: address.id, baseRevision, restore: undefined, lost: undefined };
  });
}

const STEPS: Readonly<Record<RestoreStep, Step>> = {
  begin,
  fill: fillBatch,
  finish,
  async abandon({ registry }, call, { metadata: { name = "" } }, query) {
    await abandonRestore(registry, call, name, query.get("id") ?? "");
    return {};
  },
};

export const tenantRestore =
  (parts: RestoreParts): Handler =>
  async (call, { name }) => {
    const query = call.info.url.searchParams;
    const step = own<Step>(STEPS, query.get("step") ?? "");
    if (!step) throw badRequest(`step must be one of ${Object.keys(STEPS).join(", ")}`);
    if (query.has("dryRun")) throw badRequest("a restore has no dry run: it changes nothing until its last step");
    const tenant = await getExisting(call, tenants, "", name);
    const result = await step(parts, call, tenant, query).catch((error: unknown) => {
      // The configuration check would take it to be about `root`.
      throw error instanceof TenantGone ? ended(tenant) : error;
    });
    return answer(`${JSON.stringify(result)}\n`, JSON_TYPE);
  };
