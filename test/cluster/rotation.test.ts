import { randomBytes } from "node:crypto";
import { expect, inject, test } from "vitest";
import { administer, CORE, whoIs } from "../support/identity.ts";
import { edgeplane } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";
import { startCluster } from "./support/cluster.ts";

test("the secret of a cluster is rotated, and its instances then need only the new one", async () => {
  const next = randomBytes(32).toString("base64");
  await using cluster = await startCluster(scratchDir(), { ...inject("bucket"), EDGEPLANE_NEXT_SECRET: next }, [
    {},
    {},
  ]);
  const [first, second] = cluster.instances;
  const shop = await second.newTenant("shop");
  await shop.create(`${CORE}/secrets`, { metadata: { name: "login" }, stringData: { password: "kept" } });

  const rotated = await edgeplane(["secret", "rotate", "--kubeconfig", first.kubeconfig]);
  expect(rotated.stdout, rotated.stderr).toContain("1 Secrets were re-encrypted");
  expect(await edgeplane(["secret", "retire", "--kubeconfig", first.kubeconfig])).toMatchObject({ code: 0 });

  for (const instance of cluster.instances) {
    await instance.stop();
    instance.machine = { ...instance.machine, env: { ...inject("bucket"), EDGEPLANE_SECRET: next } };
    await instance.start();
  }
  expect(await whoIs(shop, shop.token)).toBe(401);
  const renewed = await administer(first.context("root"), "shop");
  expect(first.context("root").ca).toBe(shop.ca);
  expect((await renewed.get(`${CORE}/secrets/login`)).body.data).toEqual({ password: btoa("kept") });
});
