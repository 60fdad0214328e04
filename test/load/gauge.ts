import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { cpuMs, residentMiB } from "../../bench/processes.ts";
import type { TenantAccess } from "../../cli/serve/kubeconfig.ts";

const SAMPLE_MS = 20;

export type Reading = Record<string, number>;

/** What `work` costs the server's process, and what a quiet tenant notices of it. */
export async function measure(pid: number, quiet: TenantAccess, work: () => Promise<unknown>): Promise<Reading> {
  const thread = new Worker(new URL("./quiet-tenant.ts", import.meta.url), { workerData: quiet });
  await once(thread, "message");
  const [memoryBefore, cpuBefore, began] = [residentMiB([pid]), cpuMs([pid]), performance.now()];
  let peak = memoryBefore;
  const sampler = setInterval(() => (peak = Math.max(peak, residentMiB([pid]))), SAMPLE_MS);
  await work().finally(() => clearInterval(sampler));
  const [cpu, elapsed] = [cpuMs([pid]) - cpuBefore, performance.now() - began];
  thread.postMessage("stop");
  const [{ latencies, refusals }] = await once(thread, "message");
  if (refusals.size) throw new Error(`the quiet tenant was refused: ${[...refusals].join()}`);
  const sorted: number[] = latencies.toSorted((a: number, b: number) => a - b);
  const figures = {
    "elapsed ms": elapsed,
    "CPU ms": cpu,
    "process before, MiB": memoryBefore,
    "process at its peak, MiB": peak,
    "quiet gets": sorted.length,
    "quiet median ms": sorted[sorted.length >> 1],
    "quiet p99 ms": sorted[Math.floor(sorted.length * 0.99)],
    "quiet slowest ms": sorted.at(-1),
  };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value)]));
}
