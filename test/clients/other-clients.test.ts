import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { CoreV1Api, KubeConfig, makeInformer } from "@kubernetes/client-node";
import { expect, test } from "vitest";
import { run } from "../support/process.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";

const PYTHON_CLIENT = "python-kubernetes=35.0.0";

/** A Python that has the official client, installed from conda-forge once. */
async function python() {
  const prefix = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), PYTHON_CLIENT.replace("=", "-"));
  const program = join(prefix, "bin/python3");
  if (existsSync(program)) return program;
  const { code, stderr } = await run("micromamba", ["create", "-yq", "-p", prefix, "-c", "conda-forge", PYTHON_CLIENT]);
  expect(code, stderr).toBe(0);
  return program;
}

test("@kubernetes/client-node's informer sees what exists and every change", async () => {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfigOf(await newTenant()));
  const core = config.makeApiClient(CoreV1Api);
  const namespace = "default";
  const create = (name: string) => core.createNamespacedSecret({ namespace, body: { metadata: { name } } });
  await create("before");

  const informer = makeInformer(config, "/api/v1/namespaces/default/secrets", () =>
    core.listNamespacedSecret({ namespace }),
  );
  const seen: string[] = [];
  for (const verb of ["add", "update", "delete"] as const)
    informer.on(verb, ({ metadata }) => seen.push(`${verb} ${metadata?.name}`));
  informer.on("error", (error) => seen.push(String(error)));
  await informer.start();
  await create("after");
  await core.patchNamespacedSecret({
    namespace,
    name: "after",
    body: [{ op: "add", path: "/data", value: { k: "dg==" } }],
  });
  await core.deleteNamespacedSecret({ namespace, name: "before" });

  await expect
    .poll(() => seen, { timeout: 30_000 })
    .toEqual(["add before", "add after", "update after", "delete before"]);
  expect(informer.list().map(({ data }) => data)).toEqual([{ k: "dg==" }]);
  await informer.stop();
});

test("the Python client discovers, writes, watches and reads errors", async () => {
  const env = { KUBECONFIG: kubeconfigOf(await newTenant({ simulation: { nodes: 1 } })), TMPDIR: scratchDir() };
  const { code, stdout, stderr } = await run(await python(), [join(import.meta.dirname, "python-client.py")], { env });
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    version: "34",
    core: ["v1"],
    hasApps: true,
    hasPods: true,
    events: [
      ["ADDED", "1"],
      ["MODIFIED", "2"],
      ["DELETED", "2"],
    ],
    missing: 404,
    pods: ["Running", "Running"],
    nodes: ["simulated-0"],
    dynamic: 2,
  });
});
