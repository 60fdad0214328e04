// The same work through the programs and libraries that people use. Their own time counts, as it does for a user.
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { core } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import { text } from "../http.ts";
import { configMap, configMaps, newNamespace } from "../objects.ts";
import { cpuMs } from "../processes.ts";
import type { Bench, Sample, Scenario } from "../scenario.ts";
import { toolOf } from "../servers.ts";
import { COUNT, collectionOf } from "./lists.ts";

type Timed = { requests: number; seconds: number; medianMs: number; p99Ms: number };

const OBJECTS = 256;
const APPLIED = 300;
const DELETED = 2000;

const run = promisify(execFile);
const namespaceOf = (path: string): string => path.split("/")[4] ?? "";
const folderOf = ({ server }: Bench): string => dirname(server.kubeconfig);

let goProgram: string | undefined;

function buildGoProgram(): string {
  const folder = mkdtempSync(join(tmpdir(), "edgeplane-bench-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  const env = { ...process.env, GOTOOLCHAIN: "go1.27.3", CGO_ENABLED: "0" };
  execFileSync("go", ["build", "-o", join(folder, "client-go")], {
    cwd: join(import.meta.dirname, "../client-go"),
    env,
  });
  return join(folder, "client-go");
}

async function clientGo({ server, user, seconds }: Bench, path: string, load: object): Promise<Sample & Timed> {
  goProgram ??= buildGoProgram();
  const settings = { server: user.url, namespace: namespaceOf(path), seconds, ...load };
  const flags = Object.entries(settings).map(([name, value]) => `-${name}=${value}`);
  const before = cpuMs(server.pids);
  const timed: Timed = JSON.parse((await run(goProgram, flags, { env: { TOKEN: user.token } })).stdout);
  return { ...timed, value: timed.requests / timed.seconds, cpuMs: (cpuMs(server.pids) - before) / timed.requests };
}

/** With a cache of its own for discovery, which the warm-up fills. */
async function command(bench: Bench, program: "kubectl" | "helm", line: string): Promise<string> {
  const env = { KUBECONFIG: bench.server.kubeconfig, HOME: folderOf(bench) };
  return (await run(toolOf(program), line.split(" "), { env, maxBuffer: 1 << 28 })).stdout;
}

async function timed({ server }: Bench, work: () => Promise<unknown>): Promise<Sample> {
  const [began, before] = [performance.now(), cpuMs(server.pids)];
  await work();
  return { value: performance.now() - began, cpuMs: cpuMs(server.pids) - before };
}

function assertCount(count: number, expected: number): void {
  if (count !== expected) throw new Error(`there were ${count} objects, not ${expected}`);
}

function inTime(name: string, prepare: (bench: Bench) => Promise<() => Promise<unknown>>): Scenario {
  return {
    name,
    unit: "ms",
    target: 2,
    async prepare(bench) {
      const work = await prepare(bench);
      return () => timed(bench, work);
    },
  };
}

export const clientScenarios: Scenario[] = [
  {
    name: "client-go: create, 32 at once",
    unit: "/s",
    target: 2,
    prepare: async (bench) => async () =>
      clientGo(bench, await configMaps(bench.user), { verb: "create", workers: 32 }),
  },
  {
    name: "client-go: get, 32 at once",
    unit: "/s",
    target: 2,
    async prepare(bench) {
      const path = await configMaps(bench.user, OBJECTS);
      return () => clientGo(bench, path, { verb: "get", objects: OBJECTS, workers: 32 });
    },
  },
  {
    name: "client-go: list of 10,000",
    unit: "ms",
    target: 2,
    async prepare(bench) {
      const path = await collectionOf(bench);
      return async () => {
        const { medianMs, cpuMs: spent } = await clientGo(bench, path, { verb: "list", objects: COUNT });
        return { value: medianMs, cpuMs: spent };
      };
    },
  },
  inTime("TypeScript client: list of 10,000", async (bench) => {
    const maps = connect({ kubeconfig: bench.server.kubeconfig }).resource(
      core.configMaps,
      namespaceOf(await collectionOf(bench)),
    );
    return async () => assertCount((await maps.list()).items.length, COUNT);
  }),
  inTime("`kubectl get` of one object", async (bench) => () => command(bench, "kubectl", "get namespace default")),
  inTime("`kubectl get` of 10,000", async (bench) => {
    const line = `get configmaps --no-headers -n ${namespaceOf(await collectionOf(bench))}`;
    return async () => assertCount((await command(bench, "kubectl", line)).trim().split("\n").length, COUNT);
  }),
  inTime("`kubectl apply` and `delete` of 300 objects", async (bench) => {
    const file = join(folderOf(bench), "objects.yaml");
    writeFileSync(file, Array.from({ length: APPLIED }, (_, i) => JSON.stringify(configMap(`c${i}`))).join("\n"));
    const flags = `-f ${file} -n ${await newNamespace(bench.user)}`;
    return async () => {
      await command(bench, "kubectl", `apply ${flags}`);
      await command(bench, "kubectl", `delete --wait=false ${flags}`);
    };
  }),
  inTime("`helm install`, `upgrade` and `uninstall`", async (bench) => {
    const chart = join(folderOf(bench), "web");
    await command(bench, "helm", `create ${chart}`);
    return async () => {
      for (const line of [`install web ${chart}`, `upgrade web ${chart} --set replicaCount=3`, "uninstall web"])
        await command(bench, "helm", line);
    };
  }),
  {
    name: "Delete a collection of 2,000",
    unit: "ms",
    target: 2,
    prepare: async (bench) => async () => {
      const path = await configMaps(bench.user, DELETED);
      return timed(bench, () => text(bench.user, "DELETE", path));
    },
  },
];
