// Measures one export with many consumers, with the heap capped at Cloudflare's 128 MB. docs/benchmarks.md has the method.

import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { newTenant, startInspected, TENANTS } from "./growth-server.ts";
import { closeConnections, type Endpoint, inParallel, json, open, text } from "./http.ts";
import { cpuMs } from "./processes.ts";
import { median, percentile } from "./statistics.ts";

const { values: flags } = parseArgs({ options: { consumers: { type: "string", default: "10000" } } });
const count = Number(flags.consumers);

const KCP = "/apis/apis.kcp.io";
const EXPORT = `${KCP}/v1alpha2/apiexports/widgets`;
const ALL_WIDGETS = "/apis/example.com/v1/widgets";
const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";
const WRITES = 200;
const ROUNDS = 9;
/** For the work that follows a round. */
const PAUSE_MS = 200;
const CREATES_PER_ROUND = 300;
/** Until the jobs that only cover a crash have run. */
const SETTLE_MS = 40_000;

const NAMES = { group: "example.com", scope: "Namespaced", names: { plural: "widgets", kind: "Widget" } };
const SCHEMA = { type: "object", properties: { spec: { type: "object", properties: { note: { type: "string" } } } } };

const server = await startInspected();

function widget(name: string): object {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name }, spec: { note: "x".repeat(500) } };
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

function row(name: string, figure: string, target = ""): void {
  console.log(`| ${name} | ${figure} | ${target} |`);
}

/** Takes turns, so that both meet the same machine. */
async function compare(
  name: string,
  target: string,
  operations: number,
  runs: (() => Promise<unknown>)[],
): Promise<void> {
  const sides = runs.map((run) => ({ run, times: [] as number[], cpu: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of sides) {
      const before = cpuMs([server.pid]);
      side.times.push((await timed(side.run)) / operations);
      await sleep(PAUSE_MS);
      side.cpu += cpuMs([server.pid]) - before;
    }
  }
  const [ours = 0, plain = 0] = sides.map(({ times }) => median(times));
  const cpu = ((sides[0]?.cpu ?? 0) / (sides[1]?.cpu ?? 0)).toFixed(2);
  row(
    name,
    `${ours.toPrecision(3)} ms against ${plain.toPrecision(3)} ms: ${(ours / plain).toFixed(2)}×; server CPU ${cpu}×`,
    target,
  );
}

async function exportSchema(provider: Endpoint, prefix: string, versions: string[]): Promise<object> {
  const name = `${prefix}.widgets.example.com`;
  const served = versions.map((one) => ({ name: one, storage: one === versions.at(-1), schema: SCHEMA }));
  await text(provider, "POST", `${KCP}/v1alpha1/apiresourceschemas`, {
    metadata: { name },
    spec: { ...NAMES, versions: served },
  });
  return { resources: [{ group: "example.com", name: "widgets", schema: name }] };
}

async function untilUpToDate(provider: Endpoint): Promise<void> {
  type Counted = { status: { consumers: { upToDate: number } } };
  while ((await json<Counted>(provider, "GET", EXPORT)).status.consumers.upToDate < count) await sleep(250);
}

try {
  console.log(`| With ${count.toLocaleString("en")} consumers | Measured | Target |\n|---|--:|--:|`);
  const [provider, plain] = [await newTenant(server, "provider"), await newTenant(server, "plain")];
  await text(provider, "POST", `${KCP}/v1alpha2/apiexports`, {
    metadata: { name: "widgets" },
    spec: await exportSchema(provider, "one", ["v1"]),
  });
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: SCHEMA } }];
  await text(plain, "POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "widgets.example.com" },
    spec: { ...NAMES, versions },
  });
  const through = (consumer: string): Endpoint => ({
    ...provider,
    url: provider.url.replace("/clusters/provider", `/services/apiexport/provider/widgets/clusters/${consumer}`),
  });
  const spec = { bindings: [{ path: "provider", name: "widgets" }], limits: { requestsPerSecond: 1_000_000 } };
  const cpuBefore = cpuMs([server.pid]);
  const bindingMs = await timed(() =>
    inParallel(count, 8, async (i) => {
      await text(server.root, "POST", TENANTS, { metadata: { name: `c${i}` }, spec });
      await text(through(`c${i}`), "POST", WIDGETS, widget("first"));
    }),
  );
  row(
    "New consumers, each with one object",
    `${Math.round(count / (bindingMs / 1000))}/s; server CPU ${((cpuMs([server.pid]) - cpuBefore) / count).toFixed(1)} ms each`,
  );
  await inParallel(count, 8, (i) => text(plain, "POST", WIDGETS, widget(`w${i}`)));
  await untilUpToDate(provider);
  await sleep(SETTLE_MS);

  const lists = [through("*"), plain].map((api) => () => text(api, "GET", ALL_WIDGETS));
  await compare("A list across them, against as many objects in one tenant", "", 1, lists);

  const { metadata } = await json<{ metadata: { resourceVersion: string } }>(
    through("*"),
    "GET",
    `${ALL_WIDGETS}?limit=1`,
  );
  const watch = await open(through("*"), "GET", `${ALL_WIDGETS}?watch=1&resourceVersion=${metadata.resourceVersion}`);
  const events = createInterface({ input: watch.on("error", () => {}) }).on("error", () => {});
  const delays: number[] = [];
  for (let i = 0; i < WRITES; i++) {
    const consumer = through(`c${Math.floor((i * count) / WRITES)}`);
    delays.push(
      await timed(() => Promise.all([once(events, "line"), text(consumer, "POST", WIDGETS, widget(`later${i}`))])),
    );
  }
  const delay = `${median(delays).toFixed(1)} ms, p99 ${percentile(delays, 0.99).toFixed(1)} ms`;
  row("From sending a write to a consumer until the one watch has it", delay, "50 ms");

  const { status } = await json<{ status: { token: string } }>(server.root, "POST", `${TENANTS}/c0/token`, {
    spec: {},
  });
  const bound = { url: plain.url.replace(/plain$/, "c0"), token: status.token };
  watch.destroy();
  let made = 0;
  for (const width of [1, 16]) {
    const creates = [bound, plain].map(
      (api) => () => inParallel(CREATES_PER_ROUND, width, () => text(api, "POST", WIDGETS, widget(`n${made++}`))),
    );
    await compare(`A bound kind's create against a CRD's, ${width} at once`, "1.3×", CREATES_PER_ROUND, creates);
  }

  const next = await exportSchema(provider, "two", ["v1", "v2"]);
  const rolloutMs = await timed(async () => {
    await text(provider, "PATCH", EXPORT, { spec: next }, "application/merge-patch+json");
    await untilUpToDate(provider);
  });
  row("A new storage version in every consumer, with its objects migrated", `${(rolloutMs / 1000).toFixed(1)} s`);
  row("Heap at the end", `${Math.round(await server.heapMiB())} MiB`, "128 MiB");
} finally {
  closeConnections();
  await server.stop();
}
