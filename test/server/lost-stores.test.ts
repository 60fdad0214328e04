// Damage is named, and can be undone.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { administer, TENANTS, userToken, whoIs } from "../support/identity.ts";
import { configMaps, leases, NAMESPACES, named, repeat } from "../support/objects.ts";
import { EDGEPLANE, edgeplane } from "../support/process.ts";
import { serve } from "../support/serve.ts";
import { type PrivateServer, privateServer, scratchDir } from "../support/server.ts";
import { DAMAGES, fileWith } from "../support/store-files.ts";

/** A stopped server whose tenant `shop` has a backup, a good token and a revoked one. */
async function stoppedServer(prepare?: (shop: Api) => Promise<unknown>) {
  await using server = await privateServer();
  const shop = new Api(await server.createTenant("shop"));
  await server.api.create(configMaps(), named("in-default"));
  await shop.create(configMaps(), named("in-main"));
  await shop.create(leases(), named("in-leases"));
  const [good, revoked] = [await userToken(shop, "ann"), await userToken(shop, "eve")];
  const backup = join(scratchDir(), "shop.snapshot");
  expect((await edgeplane(["backup", "shop", backup, "--kubeconfig", server.kubeconfig])).code).toBe(0);
  await shop.post("/identity/revocations", { token: revoked });
  await prepare?.(shop);
  const { dataDir } = server;
  const start = () => privateServer({ dataDir, port: Number(new URL(server.url).port) });
  const restore = ({ kubeconfig }: PrivateServer, name = "shop") =>
    edgeplane(["restore", name, backup, "--kubeconfig", kubeconfig]);
  return { dataDir, shop, good, revoked, start, restore, root: new Api(server.root) };
}

const statusOf = async (root: Api, name = "shop") => (await root.get(`${TENANTS}/${name}`)).body.status;

describe.each(Object.entries(DAMAGES))("a file that is %s", (_how, damage) => {
  test("of main: the tenant is Lost, is never provisioned again, and is restored under a new key", async () => {
    const { dataDir, shop, good, revoked, start, restore, root } = await stoppedServer();
    const [file, ofDefault] = [fileWith(dataDir, "/in-main"), fileWith(dataDir, "/in-default")];
    for (const one of [file, ofDefault]) damage(one);
    await using server = await start();

    expect((await root.patch(`${TENANTS}/shop`, "merge", { spec: { limits: { watches: 5 } } })).status).toBe(200);
    const naming = expect.stringContaining(basename(file));
    expect(await statusOf(root)).toMatchObject({ phase: "Lost", lost: [{ store: "main", message: naming }] });
    for (const answer of [await shop.as(revoked).get("/api"), await root.post(`${TENANTS}/shop/token`, {})])
      expect(answer.body).toMatchObject({ code: 503, reason: "StoreLost", message: naming });
    expect((await statusOf(root, "default")).phase).toBe("Lost");
    expect((await root.delete(`${TENANTS}/default`)).body.status).toBe("Success");

    expect(await restore(server)).toMatchObject({ code: 0 });
    expect(await statusOf(root)).toSatisfy(({ phase, lost }) => phase === "Active" && !lost);
    const restored = await administer(root, "shop");
    for (const path of [`${configMaps()}/in-main`, `${leases()}/in-leases`])
      expect((await restored.get(path)).status).toBe(200);
    expect([await whoIs(shop, good), await whoIs(shop, revoked)]).toEqual([401, 401]);
  });

  test("of a side store: the rest is served, and a restore keeps the tokens", async () => {
    const { dataDir, shop, good, revoked, start, restore, root } = await stoppedServer();
    const file = fileWith(dataDir, "/in-leases");
    damage(file);
    await using server = await start();

    const naming = expect.stringContaining(basename(file));
    for (const answer of [await shop.get(leases()), await shop.post(leases(), named("new"))])
      expect(answer.body).toMatchObject({ code: 503, message: naming });
    expect(await statusOf(root)).toMatchObject({ phase: "Lost", lost: [{ store: "leases", message: naming }] });
    await shop.create(NAMESPACES, named("configured"));
    expect((await shop.get("/audit")).status).toBe(200);

    expect(await restore(server)).toMatchObject({ code: 0 });
    expect((await statusOf(root)).phase).toBe("Active");
    expect((await shop.get(`${leases()}/in-leases`)).status).toBe(200);
    expect([await whoIs(shop, good), await whoIs(shop, revoked)]).toMatchObject([{ username: "ann" }, 401]);
  });

  test("of root: the server refuses to start, and says how to recover", async () => {
    const { dataDir, start } = await stoppedServer();
    const file = fileWith(dataDir, "/tenants//shop");
    damage(file);
    // The worker knows without the launcher's files.
    rmSync(join(dataDir, "tokens.json"));
    await expect(start()).rejects.toThrow(new RegExp(`${basename(file)}.*restore --all`));
  });
});

test.each([
  ["lacks only its last bytes", (file: string) => truncateSync(file, statSync(file).size - 3000), 503],
  ["ends in zeros", (file: string) => writeFileSync(file, readFileSync(file).fill(0, statSync(file).size - 3000)), 200],
])("a tenant whose file %s is restored too", async (_how, damage, status) => {
  // The file then ends in a long batch of audit events, which the restore reads.
  const { dataDir, shop, start, restore, root } = await stoppedServer((shop) =>
    repeat(60, (n) => shop.get(`${NAMESPACES}/default/secrets/${n}`)),
  );
  damage(fileWith(dataDir, "/in-main"));
  await using server = await start();
  expect((await shop.get(configMaps())).status).toBe(status);
  expect(await restore(server)).toMatchObject({ code: 0, stderr: "" });
  expect((await (await administer(root, "shop")).get(`${configMaps()}/in-main`)).status).toBe(200);
});

test("what is left of a tenant without a side store can be saved and put back", async () => {
  const { dataDir, shop, start } = await stoppedServer();
  rmSync(fileWith(dataDir, "/in-leases"));
  await using server = await start();
  const file = join(scratchDir(), "rest.snapshot");
  const run = (...args: string[]) => edgeplane([...args, "shop", file, "--kubeconfig", server.kubeconfig]);
  expect(await run("backup")).toMatchObject({ code: 1, stderr: expect.stringContaining('"leases" is lost') });
  expect([(await run("backup", "--skip-lost")).code, (await run("restore")).code]).toEqual([0, 0]);
  expect((await shop.get(`${configMaps()}/in-main`)).status).toBe(200);
  expect((await shop.get(leases())).body.items).toEqual([]);
});

test("a server whose stores are all gone does not start empty", async () => {
  const { dataDir, start } = await stoppedServer();
  rmSync(join(dataDir, "stores"), { recursive: true });
  await expect(start()).rejects.toThrow("restore --all");
});

test("a file that is put back serves again, with the changes that its Tenant had meanwhile", async () => {
  const { dataDir, shop, start, root } = await stoppedServer();
  const [file, copy] = [fileWith(dataDir, "/in-main"), join(scratchDir(), "copy")];
  copyFileSync(file, copy);
  rmSync(file);
  {
    await using _server = await start();
    await root.patch(`${TENANTS}/shop`, "merge", { spec: { suspended: true } });
  }
  for (const suffix of ["-wal", "-shm"]) rmSync(file + suffix, { force: true });
  copyFileSync(copy, file);
  await using _server = await start();
  expect((await shop.get(configMaps())).body.message).toContain("suspended");
  expect((await statusOf(root)).phase).toBe("Suspended");
});

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

test.skipIf(!canMount)(
  "on a full disk /readyz fails, nothing passes for lost, and all is well once there is room",
  async () => {
    const dataDir = scratchDir();
    const stores = join(dataDir, "stores");
    mkdirSync(stores);
    writeFileSync(join(dataDir, "secret"), "a-secret-that-guards-only-this-test");
    // A small file system that only this server sees.
    const script = 'mount -t tmpfs -o size=16m none "$0" && exec "$@"';
    const command = ["unshare", "-rm", "sh", "-c", script, stores, process.execPath, EDGEPLANE, "serve"];
    const { api, child } = await serve(dataDir, { command });
    const filler = `/proc/${child.pid}/root${stores}/filler`;
    expect(() => writeFileSync(filler, Buffer.alloc(17 * 2 ** 20))).toThrow("ENOSPC");

    await api.until("/readyz", ({ status, body }) => status === 500 && body.includes("[-]disk failed"));
    expect((await api.get("/livez")).status).toBe(200);
    const large = { ...named("large"), data: { a: "x".repeat(500_000) } };
    for (const { body } of [await api.post(configMaps(), large), await api.get(leases())])
      expect(body).toMatchObject({ code: 503, message: expect.stringContaining("disk is full") });

    rmSync(filler);
    await api.until("/readyz", ({ status }) => status === 200);
    await api.create(configMaps(), large);
    await api.create(leases(), named("a"));
  },
);
