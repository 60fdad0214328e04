import type { InstanceStatus } from "../../machinery/cluster-status.ts";
import { messageOf } from "../../machinery/text.ts";
import type { Bucket } from "./bucket.ts";

/** What an instance says of itself in the bucket, from its start until it stops in good order. */
export type InstanceRecord = Omit<InstanceStatus, "health" | "reason">;

const FOLDER = "instances";
const PROBE_MS = 2000;

function keyOf(address: string): string {
  return `${FOLDER}/${address.replace(/[^\w.-]/g, "_")}`;
}

export async function register(bucket: Bucket, record: InstanceRecord): Promise<void> {
  await bucket.put(keyOf(record.address), JSON.stringify(record));
}

export function deregister(bucket: Bucket, address: string): Promise<void> {
  return bucket.delete(keyOf(address));
}

export async function listInstances(bucket: Bucket): Promise<InstanceRecord[]> {
  const stored = await Promise.all((await bucket.list(FOLDER)).map((key) => bucket.get(key)));
  return stored.flatMap((object) => (object ? [JSON.parse(object.text)] : []));
}

/** workerd is ready while it serves, holds its lease and is not stopping. */
export async function probe(address: string): Promise<Pick<InstanceStatus, "health" | "reason">> {
  const signal = AbortSignal.timeout(PROBE_MS);
  try {
    const response = await fetch(`http://${address}/ready`, { signal, redirect: "manual" });
    await response.body?.cancel();
    return response.ok ? { health: "Ready" } : { health: "NotReady", reason: "it is stopping, or has lost its lease" };
  } catch (error) {
    const reason = signal.aborted ? "no answer came in time" : messageOf((error as Error).cause ?? error);
    return { health: "Unreachable", reason };
  }
}
