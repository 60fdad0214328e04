import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../support/command-line.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";
import { APPS, JOBS, job, PODS, workload } from "../support/workloads.ts";

async function withChart(spec?: object) {
  const api = await newTenant(spec);
  const helm = commandLine("helm", kubeconfigOf(api));
  const chart = join(scratchDir(), "web");
  await helm(`create ${chart}`);
  return { api, helm, chart };
}

test.each(["true", "false"])(
  "Helm installs, upgrades, rolls back and uninstalls with --server-side=%s",
  async (side) => {
    const { api, helm, chart } = await withChart();
    const deployment = () => api.get(`${APPS}/deployments/web`);
    const ingress = () => api.get("/apis/networking.k8s.io/v1/namespaces/default/ingresses/web");
    await helm(`install web ${chart} --server-side=${side}`);
    expect((await deployment()).body.spec.replicas).toBe(1);
    await helm(`upgrade web ${chart} --set replicaCount=3,ingress.enabled=true`);
    expect([(await deployment()).body.spec.replicas, (await ingress()).status]).toEqual([3, 200]);
    await helm("rollback web 1");
    expect([(await deployment()).body.spec.replicas, (await ingress()).status]).toEqual([1, 404]);
    const history = JSON.parse(await helm("history web -o json"));
    expect(history).toMatchObject([{ status: "superseded" }, { status: "superseded" }, { status: "deployed" }]);
    await helm("uninstall web");
    expect([(await deployment()).status, await helm("list -q")]).toEqual([404, ""]);
  },
);

test("helm install --wait finishes on simulated nodes, with hooks, tests and every kind of workload", async () => {
  const { api, helm, chart } = await withChart({ simulation: { nodes: 2 } });
  await helm(`install web ${chart} --wait --timeout=60s`);
  expect((await api.get(`${APPS}/deployments/web`)).body.status.availableReplicas).toBe(1);
  expect(await helm("test web --timeout=60s")).toMatch(/Phase:\s+Succeeded/);

  const hook = { name: "migrate", annotations: { "helm.sh/hook": "pre-upgrade" } };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  for (const object of [
    { apiVersion: "batch/v1", kind: "Job", ...job("migrate"), metadata: hook },
    { apiVersion: "apps/v1", kind: "StatefulSet", ...workload("db") },
    { apiVersion: "apps/v1", kind: "DaemonSet", ...workload("agent") },
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec: claim },
  ])
    writeFileSync(join(chart, "templates", `${object.kind}.yaml`), JSON.stringify(object, null, 2));
  await helm(`upgrade web ${chart} --set image.tag=2 --wait --timeout=60s`);
  expect((await api.get(`${JOBS}/migrate`)).body.status.succeeded).toBe(1);
  await helm("uninstall web --wait --timeout=60s");
  await api.until(`${PODS}?fieldSelector=status.phase=Running`, ({ body }) => body.items.length === 0);
});

test("a chart with a hook that expires at once, a load balancer and a budget installs, and its node drains", async () => {
  const { api, helm, chart } = await withChart({ simulation: { nodes: 2 } });
  const kubectl = commandLine("kubectl", kubeconfigOf(api));
  const hook = { name: "prepare", annotations: { "helm.sh/hook": "pre-install" } };
  const budget = { maxUnavailable: "50%", selector: { matchLabels: { "app.kubernetes.io/name": "web" } } };
  for (const object of [
    {
      apiVersion: "batch/v1",
      kind: "Job",
      ...job("prepare", { spec: { ttlSecondsAfterFinished: 0 } }),
      metadata: hook,
    },
    { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "web" }, spec: budget },
  ])
    writeFileSync(join(chart, "templates", `${object.kind}.yaml`), JSON.stringify(object, null, 2));
  await helm(`install web ${chart} --set replicaCount=2,service.type=LoadBalancer --wait --timeout=60s`);
  await kubectl("wait service/web --for=jsonpath={.status.loadBalancer.ingress[0].ip} --timeout=60s");
  expect(await kubectl("logs deployment/web")).toBe("");
  await kubectl("drain simulated-0 --timeout=60s");
  await kubectl("rollout status deployment/web --timeout=60s");
  expect(await kubectl("get pods -l app.kubernetes.io/name=web -o jsonpath={..nodeName}")).toBe(
    "simulated-1 simulated-1",
  );
});
