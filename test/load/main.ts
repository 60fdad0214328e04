// npm run test:load -- [--seed N] [--tenants N] [--seconds N] [--percent N] [--only LOAD,…]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startServer } from "../../cli/serve/server.ts";
import { httpsServer } from "../support/https.ts";
import { Random } from "../support/random.ts";
import { Ledger, LoadClient } from "./client.ts";
import { measure } from "./gauge.ts";
import { type Busy, configMap, type Load } from "./load.ts";
import { READING_LOADS } from "./reading.ts";
import { WRITING_LOADS } from "./writing.ts";

const LOADS = [...READING_LOADS, ...WRITING_LOADS];
const WRITTEN = "/api/v1/namespaces/default/configmaps";
const WRITE_EVERY_MS = 500;
/** A load that has begun may take this long to end. */
const GRACE_MS = 600_000;
const MAX_SHOWN = 10;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    tenants: { type: "string", default: "8" },
    seconds: { type: "string", default: "10" },
    percent: { type: "string", default: "5" },
    only: { type: "string" },
  },
});
const [seed = 0, tenants = 0, seconds = 0, percent = 0] = [
  values.seed,
  values.tenants,
  values.seconds,
  values.percent,
].map(Number);
if (![seed, tenants, seconds, percent].every(Number.isSafeInteger)) throw new Error("those options take whole numbers");
const only = values.only?.split(",").map((name) => {
  const load = LOADS.find((one) => one.name === name);
  if (!load) throw new Error(`--only takes some of: ${LOADS.map((one) => one.name).join()}`);
  return load;
});

const ledger = new Ledger();
const seeds = new Random(seed);
const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-load-"));
// As an isolate on Cloudflare has them.
const server = await startServer({ dataDir, port: 0, maxHeapMiB: 128, options: { maxWatches: 5000 } });
const pid = server.pid() ?? 0;
const webhook = await httpsServer(async (request, response) => {
  const [start = ""] = await request.toArray().catch(() => []);
  const uid = /"uid":"(.*?)"/.exec(String(start))?.[1];
  await sleep(Number.parseInt(String(request.url).slice(1), 10));
  response.end(
    JSON.stringify({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: { uid, allowed: true } }),
  );
});

/** With the limits that a stranger's tenant has. */
async function newBusy(name: string, part: number): Promise<Busy> {
  const client = new LoadClient(await server.createTenant(name, { limits: {} }), ledger);
  return { client, webhook, random: seeds.fork(), scaled: (count) => Math.ceil(count * part) };
}

async function prepare(tenant: Busy, load: Load): ReturnType<Load["prepare"]> {
  await tenant.client.insist("POST", "/api/v1/namespaces", { metadata: { name: load.name } });
  return load.prepare(tenant, `/api/v1/namespaces/${load.name}`);
}

/** Goes through the loads in an order of its own, from `first` on. */
async function keepBusy(tenant: Busy, first: number, until: number): Promise<void> {
  const prepared = new Map<Load, () => Promise<unknown>>();
  for (let at = first; Date.now() < until; at += 1 + tenant.random.below(3)) {
    const load = LOADS[at % LOADS.length] as Load;
    const run = prepared.get(load) ?? (await prepare(tenant, load));
    prepared.set(load, run);
    const rest = await run();
    if (typeof rest === "function") await rest();
    ledger.note(load.name);
  }
}

/** Writes beside the load, and then looks for every write that was acknowledged. */
async function keepWriting({ client }: Busy, until: number): Promise<void> {
  const acknowledged: string[] = [];
  for (let count = 0; Date.now() < until; await sleep(WRITE_EVERY_MS)) {
    const name = `w${count++}`;
    if ((await client.send("POST", WRITTEN, configMap(name))).status === 201) acknowledged.push(name);
  }
  const { text } = await client.insist("GET", WRITTEN);
  for (const name of acknowledged)
    if (text.includes(`"name":"${name}"`)) ledger.note("writes kept");
    else ledger.faults.push(`the acknowledged write ${name} is lost`);
}

async function mixed(): Promise<void> {
  const all: Busy[] = [];
  for (let i = 0; i < tenants; i++) all.push(await newBusy(`busy${i}`, percent / 100));
  const until = Date.now() + seconds * 1000;
  const firstOf = (i: number): number => Math.floor((i * LOADS.length) / Math.min(tenants, LOADS.length));
  const work = () =>
    Promise.all(all.flatMap((tenant, i) => [keepBusy(tenant, firstOf(i), until), keepWriting(tenant, until)]));
  console.log({ seed, tenants, seconds, percent, ...(await measure(pid, server.default, work)) });
}

/** One tenant runs one load at its full size. */
async function alone(load: Load): Promise<void> {
  const run = await prepare(await newBusy(load.name, 1), load);
  for (let round = 1; round <= (load.rounds ?? 1); round++) {
    let rest: unknown;
    let reading = await measure(pid, server.default, async () => (rest = await run()));
    if (typeof rest === "function") reading = await measure(pid, server.default, rest as () => Promise<unknown>);
    console.log({ load: load.name, round, ...reading });
  }
}

async function runAll(): Promise<void> {
  if (!only) await mixed();
  for (const load of only ?? []) await alone(load);
}

const hang = sleep(seconds * 1000 + GRACE_MS).then(() => Promise.reject(new Error("the run has hung")));
await Promise.race([runAll(), hang]).catch((error) => ledger.faults.push(error.stack));
if (server.pid() !== pid) ledger.faults.push("the runtime was restarted");
console.log(Object.fromEntries(ledger.counts));
for (const fault of ledger.faults.slice(0, MAX_SHOWN)) console.error(fault);
console.log(ledger.faults.length ? `${ledger.faults.length} faults.` : "No restart, no 500 and no lost write.");
await server.stop();
rmSync(dataDir, { recursive: true });
process.exit(ledger.faults.length ? 1 : 0);
