import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { startTestServer } from "../../cli/testing.ts";
import { core } from "../../client/index.ts";
import { commandLine } from "../support/command-line.ts";
import { startControlPlane } from "../support/control-plane.ts";
import { edgeplane } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";

async function createTenant(name: string, ...flags: string[]) {
  const created = await edgeplane(["tenant", "create", name, "--kubeconfig", inject("server").kubeconfig, ...flags]);
  expect(created.code, created.stderr).toBe(0);
  const kubeconfig = join(scratchDir(), "kubeconfig");
  writeFileSync(kubeconfig, created.stdout);
  return kubeconfig;
}

test("kubectl rolls a Deployment out and back on a tenant created with --nodes", async () => {
  const kubectl = commandLine("kubectl", await createTenant("simulated", "--nodes", "3"));
  const rollOut = async (line: string) => {
    await kubectl(line);
    expect(await kubectl("rollout status deployment/web --timeout=60s")).toContain("successfully rolled out");
  };
  await rollOut("create deployment web --image=app:1 --replicas=3");
  expect((await kubectl("get nodes")).match(/simulated-\d +Ready +simulated/g)).toHaveLength(3);
  await rollOut("set image deployment/web app=app:2");
  await rollOut("rollout undo deployment/web");
  expect(await kubectl("get deployment web -o jsonpath={..image}")).toBe("app:1");
  expect((await kubectl("rollout history deployment/web")).match(/^\d+/gm)).toEqual(["2", "3"]);

  await kubectl("drain simulated-0 --timeout=60s");
  await kubectl("rollout status deployment/web --timeout=60s");
  expect(await kubectl("get pods -o jsonpath={..nodeName}")).toMatch(/^(simulated-[12] ?){3}$/);
});

test("Kubernetes' own controllers drive the nodes of a tenant created with --no-controllers", async () => {
  const kubeconfig = await createTenant("driven", "--nodes", "2", "--no-controllers");
  await using _controlPlane = startControlPlane(kubeconfig);
  const kubectl = commandLine("kubectl", kubeconfig);
  await kubectl("create deployment web --image=app:1 --replicas=2");
  await kubectl("create job once --image=app:1");
  await kubectl("rollout status deployment/web --timeout=120s");
  await kubectl("set image deployment/web app=app:2");
  await kubectl("rollout status deployment/web --timeout=120s");
  await kubectl("wait job/once --for=condition=Complete --timeout=120s");

  const renewal = () => kubectl("get lease simulated-1 -n kube-node-lease -o jsonpath={.spec.renewTime}");
  const first = await renewal();
  await expect.poll(renewal, { timeout: 60_000, interval: 1000 }).not.toBe(first);
});

test("edgeplane/testing gives a test a tenant with nodes", async () => {
  await using server = await startTestServer();
  const { client } = await server.newTenant({ simulation: { nodes: 1 } });
  const pods = client.resource(core.pods, "default");
  await pods.create({ metadata: { name: "a" }, spec: { containers: [{ name: "main", image: "app" }] } });
  await expect.poll(async () => (await pods.get("a")).status.phase, { timeout: 30_000 }).toBe("Running");
});
