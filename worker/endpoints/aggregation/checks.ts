// Nothing polls a backend on behalf of an idle tenant. It is the tenant's requests that have its backends checked.
import { LRUCache } from "lru-cache";
import { AVAILABILITY_JOB } from "../../../apis/apiregistration/availability.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";

const ROUTINE_MS = 30_000;
const IN_TROUBLE_MS = 2000;

/** When this isolate last asked, by tenant, or by tenant and APIService. */
const askedAt = new LRUCache<string, number>({ max: 1000 });

async function ask(call: Call, key: string, everyMs: number, backends: Iterable<Backend>): Promise<void> {
  if (call.isInternal || Date.now() - (askedAt.get(key) ?? 0) < everyMs) return;
  await call.cluster.confirm();
  askedAt.set(key, Date.now());
  await call.cluster.queue(
    MAIN,
    AVAILABILITY_JOB,
    Array.from(backends, ({ name }) => name),
  );
}

export function checkAll(call: Call, backends: Iterable<Backend>): Promise<void> {
  return ask(call, call.cluster.address.id, ROUTINE_MS, backends);
}

/** For a backend that a request has just wanted in vain. */
export function checkSoon(call: Call, backend: Backend): Promise<void> {
  return ask(call, `${call.cluster.address.id} ${backend.name}`, IN_TROUBLE_MS, [backend]);
}
