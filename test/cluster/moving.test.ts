import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { Api } from "../support/api.ts";
import { named } from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { privateServer, scratchDir } from "../support/server.ts";
import { startCluster } from "./support/cluster.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const LOGIN = { ...named("login"), data: { password: btoa("example") } };
const QUICK = { ...inject("bucket"), EDGEPLANE_UNSAFE_TIME_DIVISOR: "2" };

async function command({ kubeconfig }, ...args) {
  const { code, stderr } = await edgeplane([...args, "--kubeconfig", kubeconfig]);
  expect(code, stderr).toBe(0);
}

test.concurrent("a backup moves a server from one machine to a cluster, and back", async () => {
  await using before = await privateServer();
  await before.api.create(SECRETS, LOGIN);
  await using cluster = await startCluster(scratchDir(), QUICK, [{}, { clusterAddress: "127.0.0.1:0" }]);
  await using after = await privateServer();
  const [one, other] = cluster.instances;
  for (const [from, to] of [
    [before, one],
    [other, after],
  ]) {
    const backups = join(scratchDir(), "backups");
    await command(from, "backup", "--all", backups);
    await command(to, "restore", "--all", backups);
  }
  expect((await new Api(after.default).get(`${SECRETS}/login`)).body.data).toEqual(LOGIN.data);
});

test.concurrent("a rotated secret keeps the cluster's authority, and shuts the old secret out", async () => {
  const next = "the next secret, which is long enough";
  await using cluster = await startCluster(scratchDir(), QUICK, [{ env: { EDGEPLANE_NEXT_SECRET: next } }]);
  const [first] = cluster.instances;
  await first.context("default").create(SECRETS, LOGIN);
  await command(first, "secret", "rotate", "--no-overlap");

  const second = await cluster.add({ env: { EDGEPLANE_SECRET: next } });
  await second.start();
  expect(second.context("default").ca).toBe(first.context("default").ca);
  expect((await second.context("default").get(`${SECRETS}/login`)).body.data).toEqual(LOGIN.data);
  await expect((await cluster.add()).start()).rejects.toThrow("is not the secret of the cluster");
});
