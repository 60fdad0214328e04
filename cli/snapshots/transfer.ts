import type { Client } from "../../client/index.ts";
import type { Snapshot } from "../../client/snapshot.ts";
import { deferred } from "../../client/timing.ts";
import type { Query } from "../../client/transport.ts";
import { MAX_BATCH_OBJECTS } from "../../machinery/snapshot/format.ts";
import type { Begun, Filled, RestoreStep } from "../../machinery/snapshot/protocol.ts";
import { tenantPath } from "../tenancy/root.ts";

const BATCH_BYTES = 1024 * 1024;
const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

export type UploadOptions = { readonly timeoutSeconds?: number; readonly skipUnknown?: boolean };

export async function* batchesOf(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let batch: string[] = [];
  let bytes = 0;
  for await (const line of lines) {
    const size = Buffer.byteLength(line);
    if (batch.length === MAX_BATCH_OBJECTS || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch.join("");
      [batch, bytes] = [[], 0];
    }
    batch.push(line);
    bytes += size;
  }
  if (batch.length) yield batch.join("");
}

export class Interrupted extends Error {}

async function unlessInterrupted(work: Promise<void>): Promise<void> {
  const { promise, resolve } = deferred<string>();
  for (const signal of STOP_SIGNALS) process.once(signal, resolve);
  try {
    const signal = await Promise.race([work, promise]);
    if (signal) throw new Interrupted(`interrupted by ${signal}: the restore was given up`);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, resolve);
  }
}

/** Replaces the tenant's contents, or leaves them as they are. Returns how many objects were left out, by reason. */
export async function upload(
  root: Client,
  tenant: string,
  { header, items }: Snapshot,
  { timeoutSeconds, skipUnknown }: UploadOptions = {},
): Promise<Map<string, number>> {
  const send = <T>(step: RestoreStep, query: Query, body?: unknown): Promise<T> =>
    root.request<T>(`${tenantPath(tenant)}/restore`, {
      method: "POST",
      query: { step, ...query },
      body,
      contentType: "application/jsonl",
    });

  const { id } = await send<Begun>("begin", { timeoutSeconds }, header);
  const skipped = new Map<string, number>();
  const fill = async (batch: number, text: string): Promise<void> => {
    const filled = await send<Filled>("fill", { id, batch, skipUnknown }, text);
    for (const [why, count] of Object.entries(filled.skipped)) skipped.set(why, (skipped.get(why) ?? 0) + count);
  };
  const transfer = async (): Promise<void> => {
    let batch = 0;
    let filling: Promise<void> | undefined;
    // The next batch is read while the server takes this one.
    for await (const text of batchesOf(items)) {
      await filling;
      filling = fill(batch++, text);
      filling.catch(() => {});
    }
    await filling;
  };
  try {
    // The tenant takes no writes until the restore has ended, so Ctrl-C must end it.
    await unlessInterrupted(transfer());
    await send("finish", { id });
    return skipped;
  } catch (error) {
    // If this fails too, the server erases what it was sent when the restore times out.
    await send("abandon", { id }).catch(() => {});
    throw error;
  }
}
