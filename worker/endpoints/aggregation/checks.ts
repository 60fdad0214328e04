// Nothing polls a backend on behalf of an idle tenant. It is the tenant's requests that have its backends checked.

import { LRUCache } from "lru-cache";
import { AVAILABILITY_JOB } from "../../../apis/apiregistration/availability.ts";
import { MAIN } from "../../../machinery/store/placement.ts";
import type { Backend } from "../../config/api-services.ts";
import type { Call } from "../../contracts/call.ts";
import { queueJobs } from "../../storage/queue.ts";

const ROUTINE_MS = 30_000;
const IN_TROUBLE_MS = 2000;

export class AvailabilityChecks {
  /** When this server last asked, by tenant, or by tenant and APIService. */
  readonly #askedAt = new LRUCache<string, number>({ max: 1000 });

  checkAll(call: Call, backends: Iterable<Backend>): Promise<void> {
    return this.#ask(call, call.cluster.address.id, ROUTINE_MS, backends);
  }

  /** For a backend that a request has just wanted in vain. */
  checkSoon(call: Call, backend: Backend): Promise<void> {
    return this.#ask(call, `${call.cluster.address.id} ${backend.name}`, IN_TROUBLE_MS, [backend]);
  }

  async #ask({ cluster, now }: Call, key: string, everyMs: number, backends: Iterable<Backend>): Promise<void> {
    if (now() - (this.#askedAt.get(key) ?? 0) < everyMs) return;
    await cluster.confirm();
    this.#askedAt.set(key, now());
    const names = Array.from(backends, ({ name }) => name);
    await queueJobs(cluster.store(MAIN), AVAILABILITY_JOB, names);
  }
}
