import { tenants } from "../../../apis/tenancy/index.ts";
import { qualified, splitApiVersion } from "../../../machinery/object.ts";
import { type Item, ItemSchema, MAX_BATCH_OBJECTS } from "../../../machinery/snapshot/format.ts";
import type { Filled } from "../../../machinery/snapshot/protocol.ts";
import { badRequest, tooLarge } from "../../../machinery/status.ts";
import type { Write } from "../../../machinery/store/rpc.ts";
import type { Call } from "../../contracts/call.ts";
import { storeIsFull } from "../../registry/commit.ts";
import { TenantGone } from "../../storage/errors.ts";
import type { Storage } from "../../storage/storage.ts";
import { parseAs } from "./input.ts";
import { type Placed, place, storageFor } from "./items.ts";
import type { RestoreParts } from "./stores.ts";
import { FOUNDATIONS } from "./stores.ts";

type Batch = {
  /** A batch that is sent again under its id is not written again. */
  readonly id: string;
  readonly text: string;
  readonly skipsUnknown: boolean;
};

function isFoundation({ apiVersion, resource }: Item): boolean {
  return FOUNDATIONS.some((one) => one.apiVersion === apiVersion && one.plural === resource);
}

function twice(keyOrClaim: string): Error {
  return badRequest(`the snapshot has ${keyOrClaim} twice`);
}

/** A store compares a transaction with what it holds, and trusts the writer not to contradict itself. */
export function assertDistinct(writes: readonly Write[]): void {
  const seen = new Set<string>();
  for (const value of writes.flatMap(({ key, claims = [] }) => [key, ...claims])) {
    if (seen.has(value)) throw twice(value);
    seen.add(value);
  }
}

async function commit(call: Call, store: string, id: string, placed: readonly Placed[]): Promise<void> {
  const { tenant, configuration } = call.cluster;
  const writes = placed.map(({ write }) => write);
  assertDistinct(writes);
  const { objects, bytes } = tenant.spec.limits;
  const jobs = placed.flatMap((one) => one.jobs);
  const transaction = {
    id,
    user: "system:edgeplane:restore",
    writes,
    jobs,
    epoch: configuration.revision,
    limits: { objects, bytes },
  };
  const result = await call.cluster.store(store).call((stub) => stub.fill(transaction));
  if (result.outcome === "committed") return;
  if (result.outcome === "conflict") throw twice(result.key);
  if (result.outcome === "claimed") throw twice(result.term);
  if (result.outcome !== "full") throw new TenantGone();
  throw storeIsFull(tenants, tenant.metadata.name ?? "", store, result);
}

/** Returns the reason for each object that was left out. */
async function write(
  { catalog, jobsFor }: RestoreParts,
  call: Call,
  id: string,
  items: readonly Item[],
  skipsUnknown: boolean,
): Promise<string[]> {
  const placed: Placed[] = [];
  const skipped: string[] = [];
  // Objects come in order of resource. Holding one at a time keeps few compiled CRDs in memory.
  let last: { item: Item; storage: Storage | undefined } | undefined;
  for (const item of items) {
    if (last?.item.apiVersion !== item.apiVersion || last.item.resource !== item.resource)
      last = { item, storage: await storageFor(catalog, call, item) };
    const resource = qualified(item.resource, splitApiVersion(item.apiVersion).group);
    if (!last.storage && !skipsUnknown)
      throw badRequest(`the snapshot has ${resource}, which neither this server nor a CRD in the snapshot defines`);
    const one = last.storage && (await place(jobsFor, last.storage, item));
    if (one) placed.push(one);
    else skipped.push(`${resource}: ${last.storage ? "the namespace is gone" : "the resource is unknown"}`);
  }
  for (const [store, some] of Map.groupBy(placed, (one) => one.store)) await commit(call, store, id, some);
  return skipped;
}

/** Writes lines of a snapshot into the staged stores of `call`. */
export async function fill(parts: RestoreParts, call: Call, { id, text, skipsUnknown }: Batch): Promise<Filled> {
  const lines = text.trimEnd().split("\n", MAX_BATCH_OBJECTS + 1);
  if (lines.length > MAX_BATCH_OBJECTS) throw tooLarge(`a batch may have at most ${MAX_BATCH_OBJECTS} objects`);
  const items = lines.map((line) => parseAs(ItemSchema, line, "a line of the snapshot"));

  await write(parts, call, `${id} foundations`, items.filter(isFoundation), skipsUnknown);
  const latest = { ...call, cluster: await call.cluster.latest() };
  const others = items.filter((item) => !isFoundation(item));
  const reasons = Map.groupBy(await write(parts, latest, id, others, skipsUnknown), (reason) => reason);
  return { skipped: Object.fromEntries([...reasons].map(([reason, { length }]) => [reason, length])) };
}
