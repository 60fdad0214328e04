// The memory of the process while tenants come and go, and while those that stay take turns at being used.

import { parseArgs } from "node:util";
import { CONFIG_MAPS } from "./growth-measures.ts";
import { newTenant, startInspected, TENANTS } from "./growth-server.ts";
import { type Endpoint, inParallel, text } from "./http.ts";
import { configMap } from "./objects.ts";
import { residentMiB } from "./processes.ts";

const { values: flags } = parseArgs({
  options: { tenants: { type: "string", default: "10000" }, rounds: { type: "string", default: "6" } },
});
const COUNT = Number(flags.tenants);
const REPLACED = COUNT / 5;

const server = await startInspected();
const tenants: Endpoint[] = [];

async function add(name: string): Promise<void> {
  const tenant = await newTenant(server, name);
  await text(tenant, "POST", CONFIG_MAPS, configMap("a"));
  tenants.push(tenant);
}

async function print(when: string): Promise<void> {
  console.log(`| ${when} | ${Math.round(residentMiB([server.pid]))} | ${Math.round(await server.heapMiB())} |`);
}

try {
  console.log("| | Process, MiB | Heap, MiB |\n|---|--:|--:|");
  await inParallel(COUNT, 8, (i) => add(`t${i}`));
  await print(`${COUNT.toLocaleString("en")} tenants`);
  for (let round = 1; round <= Number(flags.rounds); round++) {
    const leaving = tenants.splice(0, REPLACED);
    await inParallel(REPLACED, 8, async (i) => {
      await text(server.root, "DELETE", `${TENANTS}/${leaving[i]?.url.split("/").at(-1)}`);
      await add(`t${round}-${i}`);
      await text(tenants[4 * i] as Endpoint, "GET", CONFIG_MAPS);
    });
    await print(`After ${(round * REPLACED).toLocaleString("en")} were replaced`);
  }
} finally {
  await server.stop();
}
