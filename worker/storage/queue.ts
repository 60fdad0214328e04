import type { Store } from "../contracts/store.ts";

/** Queues a controller's jobs, to run at once. */
export async function queueJobs(store: Store, kind: string, keys: readonly string[]): Promise<void> {
  const jobs = keys.map((key) => ({ kind, key }));
  if (jobs.length) await store.write([], jobs);
}
