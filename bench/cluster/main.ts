// Three instances on SeaweedFS beside three kube-apiservers on three etcd members. docs/benchmarks.md has the method.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { closeConnections, type Endpoint, text } from "../http.ts";
import { configMap, configMaps } from "../objects.ts";
import { cpuMs } from "../processes.ts";
import { ordinaryUser } from "../servers.ts";
import { median } from "../statistics.ts";
import { type Load, wrk } from "../wrk.ts";
import { startEdgeplane } from "./edgeplane.ts";
import { startKubernetes } from "./kubernetes.ts";
import type { Trio } from "./trio.ts";

type Work = (user: Endpoint) => Promise<Omit<Load, "connections">>;

const { values: flags } = parseArgs({
  options: { runs: { type: "string", default: "3" }, seconds: { type: "string", default: "10" } },
});
const OBJECTS = 64;
/** Longer than the longest pause that is expected. */
const AFTER_KILL_MS = 30_000;

const create: Work = async (user) => ({
  method: "POST",
  path: await configMaps(user),
  body: configMap("c@N@"),
  status: 201,
});
const get: Work = async (user) => ({
  method: "GET",
  path: `${await configMaps(user, OBJECTS)}/c@K@`,
  objects: OBJECTS,
  status: 200,
});

/** Spreads the connections over the machines. A single one goes to the last, which does not hold edgeplane's store. */
async function rate(
  trio: Trio,
  token: string,
  work: Work,
  connections: number,
): Promise<{ value: number; cpu: number }> {
  const shares = trio.admins
    .map(({ url }, at, { length }) => ({ user: { url, token }, connections: Math.floor((connections + at) / length) }))
    .filter((share) => share.connections > 0);
  const loads = await Promise.all(shares.map(async (share) => ({ ...share, load: await work(share.user) })));
  const server = { side: trio.side, pids: [] };
  const before = cpuMs(trio.pids());
  const samples = await Promise.all(
    loads.map(({ user, load, connections }) =>
      wrk({ server, user, seconds: Number(flags.seconds) }, { ...load, connections }),
    ),
  );
  const sum = (part: "value" | "requests"): number => samples.reduce((all, sample) => all + sample[part], 0);
  return { value: sum("value"), cpu: (cpuMs(trio.pids()) - before) / sum("requests") };
}

/** The longest time between two acknowledged creates. A client that has waited a second tries again beside that request. */
async function longestPause(endpoint: Endpoint, until: number): Promise<string> {
  let [last, longest] = [performance.now(), 0];
  function acknowledged(): void {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }
  const object = { metadata: { generateName: "pause-" } };
  for (; performance.now() < until; await sleep(20)) {
    const sent = text(endpoint, "POST", "/api/v1/namespaces/default/configmaps", object).then(acknowledged, () => {});
    await Promise.race([sent, sleep(1000)]);
  }
  acknowledged();
  return `${(longest / 1000).toFixed(1)} s`;
}

async function pauses(trio: Trio): Promise<[affected: string, spared: string]> {
  const { kill, affected, spared } = await trio.victim();
  setTimeout(kill, 2000);
  const until = performance.now() + AFTER_KILL_MS;
  return Promise.all([longestPause(affected, until), spared ? longestPause(spared, until) : "–"]);
}

function printRow(...cells: readonly (string | undefined)[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

const dir = mkdtempSync(join(tmpdir(), "edgeplane-bench-"));
const trios = await Promise.all([startKubernetes(dir), startEdgeplane(dir)]);
try {
  const tokens = await Promise.all(trios.map(async ({ admins }) => (await ordinaryUser(admins[0] as Endpoint)).token));
  console.log("| Same work, same run | 3 kube-apiservers, 3 etcd members | 3 instances, SeaweedFS |\n|---|--:|--:|");
  for (const [name, work, connections] of [
    ["Create, 1 connection", create, 1],
    ["Create, 32 connections", create, 32],
    ["Create, 256 connections", create, 256],
    ["Get, 32 connections", get, 32],
  ] as const) {
    const samples = trios.map(() => [] as Awaited<ReturnType<typeof rate>>[]);
    // The sides take turns, and the first run only warms them.
    for (let run = 0; run <= Number(flags.runs); run++)
      for (const [at, trio] of trios.entries())
        samples[at]?.push(await rate(trio, tokens[at] ?? "", work, connections));
    const cells = samples.map(([, ...runs]) => {
      const [value, cpu] = [median(runs.map((one) => one.value)), median(runs.map((one) => one.cpu))];
      return `${Math.round(value).toLocaleString("en-US")}/s, ${cpu.toFixed(2)} ms of CPU each`;
    });
    printRow(name, ...cells);
  }
  const [theirs, ours] = [await pauses(trios[0]), await pauses(trios[1])];
  printRow("Pause after `kill -9` of the leading machine", theirs[0], ours[0]);
  printRow("The same, for a tenant on another machine", theirs[1], ours[1]);
} finally {
  closeConnections();
  await Promise.all(trios.map((trio) => trio.stop()));
  rmSync(dir, { recursive: true });
}
