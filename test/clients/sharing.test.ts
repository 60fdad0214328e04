// An export, with real clients: a Go controller that was written for kcp, and kubectl.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runPage } from "../support/page.ts";
import { run } from "../support/process.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";
import { accepted, BINDING, bindingTo, KCP, newProvider, WIDGETS, widget } from "../support/sharing.ts";

const TENANTS = 20;

test("multicluster-provider, with its default options, reconciles in 20 tenants", async () => {
  const program = join(scratchDir(), "controller");
  // Compiling client-go is most of the time, so nothing is optimized.
  const built = await run("go", ["build", "-gcflags=all=-N -l -dwarf=false", "-o", program, "."], {
    cwd: join(import.meta.dirname, "kcp-controller"),
    env: { GOTOOLCHAIN: "go1.27.3", CGO_ENABLED: "0" },
  });
  expect(built.code, built.stderr).toBe(0);

  const claim = { resource: "configmaps", verbs: ["*"] };
  const provider = await newProvider([claim]);
  async function newCustomer() {
    const consumer = await newTenant();
    await consumer.create(`${KCP}/apibindings`, bindingTo(provider, [accepted(claim)]));
    await consumer.create(WIDGETS, widget("a"));
    return consumer;
  }
  const half = () => Promise.all(Array.from({ length: TENANTS / 2 }, newCustomer));
  const early = await half();
  const child = spawn(program, { env: { KUBECONFIG: kubeconfigOf(provider) }, stdio: ["ignore", "ignore", "pipe"] });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  onTestFinished(({ task }) => {
    child.kill();
    if (task.result?.state === "fail") console.error(log);
  });
  await early[0]?.until(`${WIDGETS}/a`, ({ body }) => body.status);

  const consumers = [...early, ...(await half())];
  const configMap = "/api/v1/namespaces/default/configmaps/a";
  for (const consumer of consumers) {
    await consumer.until(`${WIDGETS}/a`, ({ body }) => body.status?.tenant === consumer.name);
    expect((await consumer.get(configMap)).body.data).toEqual({ tenant: consumer.name });
    await consumer.delete(configMap);
  }
  for (const consumer of consumers) {
    await consumer.until(configMap, ({ status }) => status === 200);
    await consumer.delete(BINDING);
  }
  // Only the controller takes its finalizer off.
  for (const consumer of consumers) await consumer.until(BINDING, ({ status }) => status === 404);
});

test("the manual's first export works as it is written", async () => {
  const before = `edgeplane serve --secure-port 0 --data-dir data &
export KUBECONFIG=$PWD/data/kubeconfig
until [ -f "$KUBECONFIG" ]; do sleep 0.2; done`;
  const { output } = await runPage("docs/sharing.md", { tools: ["kubectl"], before });
  expect(output).toMatch(/^acme +first\nglobex +first$/m);
  expect(output).toContain("configmap/made-by-the-provider created");
});
