import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { CORE } from "../support/identity.ts";
import { edgeplane } from "../support/process.ts";
import { privateServer } from "../support/server.ts";

const NAMESPACES = "/api/v1/namespaces";

function damageSecrets(dataDir: string): void {
  const folder = join(dataDir, "stores/edgeplane-store");
  for (const name of readdirSync(folder).filter((file) => /^[\da-f]{64}\.sqlite$/.test(file))) {
    using database = new DatabaseSync(join(folder, name));
    if (database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'log'").get())
      database.exec("UPDATE log SET body = 'AAAA' || body WHERE key LIKE '/secrets/%/bad'");
  }
}

test("a Secret that does not decrypt is named, and goes by its own deletion or with its namespace", async () => {
  const first = await privateServer();
  await first.api.create(NAMESPACES, { metadata: { name: "shop" } });
  await first.api.create(`${NAMESPACES}/shop/secrets`, { metadata: { name: "bad" } });
  await first.api.create(`${CORE}/secrets`, { metadata: { name: "good" } });
  const { metadata } = await first.api.create(`${CORE}/secrets`, { metadata: { name: "bad" } });
  await first.stop();
  damageSecrets(first.dataDir);

  await using server = await privateServer({ dataDir: first.dataDir });
  const { api, kubeconfig, dataDir } = server;
  const named = 'secrets "bad" in the namespace "default" cannot be read';
  for (const path of ["secrets", "secrets/bad"])
    expect((await api.get(`${CORE}/${path}`)).body).toMatchObject({
      reason: "StorageReadError",
      message: expect.stringContaining(named),
    });
  expect((await edgeplane(["backup", "default", join(dataDir, "saved"), "--kubeconfig", kubeconfig])).stderr).toContain(
    named,
  );

  const watch = await api.watch(`${CORE}/secrets?watch=1&resourceVersion=${metadata.resourceVersion}`);
  expect((await api.delete(`${CORE}/secrets/bad`, { propagationPolicy: "Foreground" })).status).toBe(200);
  expect(await watch.next()).toMatchObject({ type: "ERROR", object: { code: 410 } });
  expect((await api.get(`${CORE}/secrets`)).body.items).toMatchObject([{ metadata: { name: "good" } }]);

  await api.delete(`${NAMESPACES}/shop`);
  await api.until(`${NAMESPACES}/shop`, ({ status }) => status === 404);
});
