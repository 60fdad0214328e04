import { hasReason } from "../machinery/status.ts";
import { type Backoff, backoffDelay, sleep } from "./timing.ts";

const BACKOFF: Backoff = { initialMs: 10, mostMs: 1000 };

/** Runs a read-modify-write again, from its read, each time it loses to another writer. */
export async function retryOnConflict<T>(
  attempt: () => Promise<T>,
  { attempts = 10, backoff = BACKOFF }: { attempts?: number; backoff?: Backoff } = {},
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!hasReason(error, "Conflict") || failures + 1 >= attempts) throw error;
      await sleep(backoffDelay(backoff, failures));
    }
  }
}
