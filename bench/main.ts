// Measures edgeplane's real bundle beside kube-apiserver, taking turns. docs/benchmarks.md has the method.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { chartOf } from "./chart.ts";
import { HEADER, type Result, rowOf } from "./report.ts";
import type { Bench, Measure, Sample, Scenario } from "./scenario.ts";
import { clientScenarios } from "./scenarios/clients.ts";
import { freshScenarios } from "./scenarios/fresh.ts";
import { listScenarios } from "./scenarios/lists.ts";
import { requestScenarios } from "./scenarios/requests.ts";
import { watchScenarios } from "./scenarios/watches.ts";
import { ordinaryUser, REFERENCE, type Side, start } from "./servers.ts";

const { values: flags } = parseArgs({
  options: {
    /** A pattern for the names of the rows to measure. */
    only: { type: "string", default: "" },
    runs: { type: "string", default: "3" },
    seconds: { type: "string", default: "3" },
    /** Leaves kube-apiserver out, while tuning. */
    alone: { type: "boolean", default: false },
    /** Where to write the chart. */
    chart: { type: "string" },
  },
});
const runs = Number(flags.runs);
const sides: Side[] = flags.alone ? ["edgeplane"] : ["kube-apiserver", "edgeplane"];
const isWanted = ({ name }: Measure): boolean => new RegExp(flags.only, "i").test(name);
const noSamples = (): Record<Side, Sample[]> => ({ edgeplane: [], "kube-apiserver": [] });
const results: Result[] = [];

function record(result: Result): void {
  results.push(result);
  console.log(rowOf(result));
}

async function measureFresh(): Promise<void> {
  const rows = freshScenarios.filter(isWanted).map((scenario) => ({ ...scenario, samples: noSamples() }));
  for (let run = 0; run < runs && rows.length; run++) {
    for (const side of sides) {
      const server = await start(side);
      try {
        for (const row of rows) row.samples[side].push(await row.run(server));
      } finally {
        await server.stop();
      }
    }
  }
  rows.forEach(record);
}

/** Each group gets new servers, so that it does not run on what another has left. The first run only warms them. */
async function measure(group: readonly Scenario[]): Promise<void> {
  if (group.length === 0) return;
  const servers = [];
  try {
    const benches: Bench[] = [];
    for (const side of sides) {
      const server = await start(side);
      servers.push(server);
      benches.push({ server, user: await ordinaryUser(server.admin), seconds: Number(flags.seconds), cleanups: [] });
    }
    for (const scenario of group) {
      const samples = noSamples();
      const prepared = [];
      for (const bench of benches) prepared.push({ side: bench.server.side, once: await scenario.prepare(bench) });
      for (let run = 0; run <= runs; run++) {
        for (const { side, once } of prepared) {
          const sample = await once();
          if (run > 0) samples[side].push(sample);
        }
      }
      record({ ...scenario, samples });
      for (const cleanup of benches.flatMap(({ cleanups }) => cleanups.splice(0))) cleanup();
      await sleep(1000);
    }
  } finally {
    for (const server of servers) await server.stop();
  }
}

if (!flags.alone) execFileSync(REFERENCE, ["tools"]);
console.log(HEADER);
await measureFresh();
for (const group of [requestScenarios, listScenarios, watchScenarios, clientScenarios])
  await measure(group.filter(isWanted));
if (flags.chart) writeFileSync(flags.chart, chartOf(results));
