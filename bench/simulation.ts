// What a pod costs on simulated nodes, by kind of workload and number of replicas. Each workload has a Service.

import { setTimeout as sleep } from "node:timers/promises";
import { closeConnections, type Endpoint, json, text } from "./http.ts";
import { cpuMs } from "./processes.ts";
import { start } from "./servers.ts";

type Workload = {
  metadata: { generation: number };
  status: { observedGeneration?: number; replicas?: number; updatedReplicas?: number; availableReplicas?: number };
};

const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const NODES = 10;
const SIZES = [100, 500, 1000];

const server = await start("edgeplane");

async function newTenant(root: Endpoint, name: string): Promise<Endpoint> {
  await text(root, "POST", TENANTS, { metadata: { name }, spec: { simulation: { nodes: NODES } } });
  const { status } = await json<{ status: { token: string } }>(root, "POST", `${TENANTS}/${name}/token`, { spec: {} });
  return { url: root.url.replace(/root$/, name), token: status.token };
}

/** Milliseconds for each pod, on the clock and of CPU, from an apply until its rollout is complete. */
async function rollOut(tenant: Endpoint, kind: string, replicas: number, image: string): Promise<string> {
  const path = `/apis/apps/v1/namespaces/default/${kind.toLowerCase()}s/app`;
  const labels = { app: "app" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image }] } };
  const spec = { replicas, selector: { matchLabels: labels }, template };
  const body = { apiVersion: "apps/v1", kind, metadata: { name: "app" }, spec };
  const [began, before] = [performance.now(), cpuMs(server.pids)];
  await text(tenant, "PATCH", `${path}?fieldManager=bench`, body, "application/apply-patch+yaml");
  for (; ; await sleep(50)) {
    const { metadata, status } = await json<Workload>(tenant, "GET", path);
    const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
    if (status.observedGeneration === metadata.generation && counts.every((count) => count === replicas)) break;
  }
  const [elapsed, cpu] = [performance.now() - began, cpuMs(server.pids) - before];
  return `${(elapsed / replicas).toFixed(1)} (${(cpu / replicas).toFixed(1)})`;
}

async function measure(root: Endpoint, name: string, kind: string, replicas: number): Promise<string> {
  const tenant = await newTenant(root, name);
  const service = { metadata: { name: "app" }, spec: { selector: { app: "app" }, ports: [{ port: 80 }] } };
  await text(tenant, "POST", "/api/v1/namespaces/default/services", service);
  const created = await rollOut(tenant, kind, replicas, "app:1");
  return `| ${kind} | ${replicas} | ${created} | ${await rollOut(tenant, kind, replicas, "app:2")} |`;
}

try {
  const { root = server.admin } = server;
  await measure(root, "warm-up", "Deployment", 100);
  console.log("| Kind | Replicas | Creation, ms a pod (CPU) | Rolling update, ms a pod (CPU) |\n|---|--:|--:|--:|");
  for (const kind of ["Deployment", "StatefulSet"])
    for (const size of SIZES) console.log(await measure(root, `${kind.toLowerCase()}-${size}`, kind, size));
} finally {
  closeConnections();
  await server.stop();
}
