// The monthly bill of four tenants, from what the bundle does under their load: `node bench/cost/main.ts`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureBuilt } from "../../bin/checkout.mjs";
import { startServer } from "../../cli/serve/server.ts";
import { connect } from "../../client/node/index.ts";
import { bundleWorker } from "../../scripts/output.ts";
import { cpuMs } from "../processes.ts";
import { PROFILES, type Profile, prepare } from "./profiles.ts";

type Meters = Record<
  "workerRequests" | "cpuMs" | "objectRequests" | "objectGbSeconds" | "rowsRead" | "rowsWritten",
  number
>;

/** The seconds are the server's, whose clock runs `speed` times as fast. */
type Run = { readonly speed: number; readonly warmUpSeconds: number; readonly seconds: number };

/** Counts are steady once Events have expired, and their deletions have been compacted. */
const FOR_COUNTS: Run = { speed: 35, warmUpSeconds: 2.4 * 3600, seconds: 1800 };
/** In real time stores hibernate between requests, and the processor's caches go cold. */
const FOR_CPU: Run = { speed: 1, warmUpSeconds: 60, seconds: 180 };
const MONTH_SECONDS = 30 * 86_400;
const PLAN_DOLLARS = 5;
/** Workers Paid in December 2026: what the plan includes, and dollars for each million beyond. */
const PRICES: Record<keyof Meters, readonly [label: string, included: number, dollars: number]> = {
  workerRequests: ["Worker requests", 10e6, 0.3],
  cpuMs: ["CPU, ms", 30e6, 0.02],
  objectRequests: ["Object requests and alarms", 1e6, 0.15],
  objectGbSeconds: ["Object duration, GB-s (assumed)", 400_000, 12.5],
  rowsRead: ["Rows read", 25_000e6, 0.001],
  rowsWritten: ["Rows written", 50e6, 1],
};
/** No local run shows how long Cloudflare takes to make a write durable, so this is a guess. */
const SECONDS_PER_OBJECT_REQUEST = 0.05;
const OBJECT_GB = 0.128;

async function measure(profile: Profile, run: Run, worker: string): Promise<Meters> {
  const { speed, warmUpSeconds, seconds } = run;
  const dataDir = mkdtempSync(join(dirname(worker), "data-"));
  const server = await startServer({ dataDir, worker, port: 0 });
  const stop = new AbortController();
  try {
    const client = connect({ kubeconfig: server.kubeconfig });
    let workerRequests = 0;
    const { fetch: send = fetch } = client.options;
    const fetchCounted = (request: Request): Response | Promise<Response> => {
      workerRequests++;
      return send(request);
    };
    const read = async (): Promise<Meters> => {
      const totals: Meters = await client.request(`/meter/${speed}`);
      return { ...totals, workerRequests, cpuMs: cpuMs([server.pid() ?? 0]) };
    };
    await read();
    const counted = connect({ kubeconfig: server.kubeconfig, fetch: fetchCounted });
    const { failed, assertPunctual } = await prepare(counted, profile, speed, stop.signal);
    await Promise.race([sleep((warmUpSeconds * 1000) / speed), failed]);
    assertPunctual();
    const before = await read();
    await Promise.race([sleep((seconds * 1000) / speed), failed]);
    assertPunctual();
    const after = await read();
    const monthly = meters().map((meter) => [meter, ((after[meter] - before[meter]) * MONTH_SECONDS) / seconds]);
    return Object.fromEntries(monthly);
  } finally {
    stop.abort();
    await server.stop();
  }
}

/** Under a fast clock requests share calls that they would make alone, and a short run has few alarms. */
function combined(counts: Meters, inRealTime: Meters): Meters {
  const objectRequests = Math.max(counts.objectRequests, inRealTime.objectRequests);
  const objectGbSeconds = objectRequests * SECONDS_PER_OBJECT_REQUEST * OBJECT_GB;
  return { ...counts, objectRequests, objectGbSeconds, cpuMs: inRealTime.cpuMs };
}

function meters(): (keyof Meters)[] {
  return Object.keys(PRICES) as (keyof Meters)[];
}

function dollars(used: Meters, hasAllowances: boolean): string {
  const costs = meters().map((meter) => {
    const [, included, price] = PRICES[meter];
    // Cloudflare rounds an account's usage past an allowance up to a whole million.
    return (hasAllowances ? Math.ceil(Math.max(0, used[meter] - included) / 1e6) : used[meter] / 1e6) * price;
  });
  return `$${costs.reduce((sum, cost) => sum + cost, hasAllowances ? PLAN_DOLLARS : 0).toFixed(2)}`;
}

await ensureBuilt();
const folder = mkdtempSync(join(tmpdir(), "edgeplane-cost-"));
try {
  const worker = join(folder, "worker.js");
  await bundleWorker("bench/cost/metered-worker.js", worker);
  const measureAll = (run: Run): Promise<Meters[]> => Promise.all(PROFILES.map((one) => measure(one, run, worker)));
  const [counts, inRealTime] = await Promise.all([measureAll(FOR_COUNTS), measureAll(FOR_CPU)]);
  const results = counts.map((used, i) => combined(used, inRealTime[i] as Meters));
  const { format } = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });
  const rows = [
    ["A month", ...PROFILES.map(({ name }) => name)],
    ["---", ...PROFILES.map(() => "--:")],
    ...meters().map((meter) => [PRICES[meter][0], ...results.map((used) => format(used[meter]))]),
    ["As the only tenant, with the plan's $5", ...results.map((used) => dollars(used, true))],
    ["As one more, past all allowances", ...results.map((used) => dollars(used, false))],
  ];
  for (const cells of rows) console.log(`| ${cells.join(" | ")} |`);
} finally {
  rmSync(folder, { recursive: true });
}
