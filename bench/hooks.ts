// A WebhookController with a hook on loopback: `node bench/hooks.ts [--parents N] [--tenants N]`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { ensureBuilt } from "../bin/checkout.mjs";
import { type Server, startServer } from "../cli/serve/server.ts";
import { apiextensions, type Client, core } from "../client/index.ts";
import { connect } from "../client/node/index.ts";
import { startHook, WIDGET_DEFINITION, widgets } from "./hook.ts";
import { inParallel } from "./http.ts";
import { cpuMs } from "./processes.ts";
import { median } from "./statistics.ts";

const { values: flags } = parseArgs({
  options: { parents: { type: "string", default: "300" }, tenants: { type: "string", default: "1000" } },
});
const WARM_UP = 50;
const WRITERS = 16;
const TARGET_MS = 50;

/** The status is written after the child, so its event shows that both are there. */
async function latencies(client: Client, signal: AbortSignal): Promise<number[]> {
  await client.resource(apiextensions.customResourceDefinitions).create(WIDGET_DEFINITION);
  await startHook(client, signal);
  const events = client.resource(widgets).watch({ signal });
  await events.next();
  const times: number[] = [];
  for (let index = 0; index < WARM_UP + Number(flags.parents); index++) {
    const name = `w${index}`;
    const began = performance.now();
    await client.resource(widgets).create({ metadata: { name }, spec: { text: "x".repeat(1000) } });
    for (let isDone = false; !isDone; ) {
      const { value } = await events.next();
      isDone = value.object?.metadata.name === name && value.object.status !== undefined;
    }
    times.push(performance.now() - began);
    await client.resource(core.configMaps).get(`of-${name}`);
    // The store's alarm has ended by then, as it has between a typical tenant's writes.
    await sleep(50);
  }
  return times.slice(WARM_UP);
}

async function consumersOf(server: Server, provider: Client): Promise<Client[]> {
  const { spec } = WIDGET_DEFINITION;
  const versions = spec.versions.map((version) => ({ ...version, schema: version.schema.openAPIV3Schema }));
  const schema = "v1.widgets.example.com";
  const post = (path: string, name: string, fields: object): Promise<unknown> =>
    provider.request(`/apis/${path}`, { method: "POST", body: { metadata: { name }, ...fields } });
  await post("apis.kcp.io/v1alpha1/apiresourceschemas", schema, { spec: { ...spec, versions } });
  await post("apis.kcp.io/v1alpha2/apiexports", "widgets", {
    spec: {
      resources: [{ group: spec.group, name: "widgets", schema }],
      permissionClaims: [{ group: "", resource: "configmaps", verbs: ["*"] }],
    },
  });
  const rules = [{ apiGroups: ["apis.kcp.io"], resources: ["apiexports"], verbs: ["bind"] }];
  await post("rbac.authorization.k8s.io/v1/clusterroles", "bind", { rules });
  await post("rbac.authorization.k8s.io/v1/clusterrolebindings", "bind", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "bind" },
    subjects: [{ kind: "Group", name: "system:tenants" }],
  });
  const consumers: Client[] = [];
  await inParallel(Number(flags.tenants), WRITERS, async (index) => {
    const bindings = [{ path: "provider", name: "widgets", acceptClaims: true }];
    consumers.push(clientOf(server, await server.createTenant(`t${index}`, { bindings })));
  });
  return consumers;
}

function clientOf({ kubeconfig }: Server, { url, token }: { url: string; token: string }): Client {
  return connect({ kubeconfig, server: url, token });
}

/** From the first create until every tenant's parent has its child and status. */
async function convergence(server: Server, signal: AbortSignal): Promise<{ seconds: number; cpuMs: number }> {
  const provider = clientOf(server, await server.createTenant("provider"));
  await startHook(provider, signal, { export: "widgets" });
  const consumers = await consumersOf(server, provider);
  const inEach = (act: (client: Client) => Promise<unknown>): Promise<void> =>
    inParallel(consumers.length, WRITERS, (index) => act(consumers[index] as Client));
  const [began, before] = [performance.now(), cpuMs([server.pid() ?? 0])];
  await inEach((client) =>
    client.resource(widgets).create({ metadata: { name: "w" }, spec: { text: "x".repeat(1000) } }),
  );
  await inEach(async (client) => {
    while (!(await client.resource(widgets).get("w")).status) await sleep(100);
    await client.resource(core.configMaps).get("of-w");
  });
  return {
    seconds: (performance.now() - began) / 1000,
    cpuMs: (cpuMs([server.pid() ?? 0]) - before) / consumers.length,
  };
}

await ensureBuilt();
const dataDir = mkdtempSync(join(tmpdir(), "edgeplane-hooks-"));
const server = await startServer({ dataDir, port: 0 });
const stop = new AbortController();
try {
  console.log("| With a hook on loopback | Measured | Target |\n|---|--:|--:|");
  const times = (await latencies(clientOf(server, server.default), stop.signal)).sort((a, b) => a - b);
  const [middle, p99 = 0] = [median(times), times[Math.ceil(times.length * 0.99) - 1]];
  const target = `${TARGET_MS} ms${middle < TARGET_MS ? "" : " **missed**"}`;
  console.log(
    `| From a parent's create to its child and status | ${middle.toFixed(1)} ms at the median, ${p99.toFixed(1)} at p99 | ${target} |`,
  );
  const converged = await convergence(server, stop.signal);
  const each = `${converged.cpuMs.toFixed(1)} ms of workerd's CPU each`;
  console.log(
    `| ${flags.tenants} tenants each create a parent, under one hook | All converged in ${converged.seconds.toFixed(1)} s, ${each} | All converge |`,
  );
} finally {
  stop.abort();
  await server.stop();
  rmSync(dataDir, { recursive: true });
}
