import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { hookServer } from "../support/hooks.ts";
import { administer, CORE, grant, TENANTS, tenantObject, userToken, whoIs } from "../support/identity.ts";
import { EDGEPLANE, edgeplane, run } from "../support/process.ts";
import { contentsOf, exerciseSample, fillSample } from "../support/sample-tenant.ts";
import { kubeconfigOf, newTenant, privateServer, rootTenant, scratchDir } from "../support/server.ts";
import { ALL_WIDGETS, bindingTo, exportWidgets, KCP, through, WIDGETS, widget } from "../support/sharing.ts";

const RESERVED = "/apis/tenancy.edgeplane.dev/v1/reservednames";
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Kills the command once it has done two tenants. */
async function interrupt(args: string[]): Promise<void> {
  const child = spawn(process.execPath, [EDGEPLANE, ...args], { stdio: ["ignore", "ignore", "pipe"] });
  child.stderr.on("data", (chunk) => String(chunk).includes("[2/") && child.kill("SIGKILL"));
  expect((await once(child, "exit"))[1]).toBe("SIGKILL");
}

async function newKey(): Promise<{ key: string; recipient: string }> {
  const key = join(scratchDir(), "key");
  return { key, recipient: (await edgeplane(["backup", "--generate-key", key])).stdout.trim() };
}

/** A custom object in root owns the Tenant, and the Tenant owns a ConfigMap: each sorts before its owner. */
async function createOwnedTenant(root: Api): Promise<void> {
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "z.example", scope: "Cluster", names: { kind: "Customer", plural: "customers" }, versions };
  await root.create(CRDS, { metadata: { name: "customers.z.example" }, spec });
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
    name,
    ownerReferences: [{ apiVersion, kind, name, uid }],
  });
  const customer = { apiVersion: "z.example/v1", kind: "Customer", metadata: { name: "owned" } };
  const metadata = ownedBy(await root.create("/apis/z.example/v1/customers", customer));
  const tenant = await root.create(TENANTS, { ...tenantObject("owned", { suspended: true }), metadata });
  await root.create(`${CORE}/configmaps`, { metadata: ownedBy(tenant) });
}

test("a whole server is saved and brought to a new one, encrypted, though both commands are killed midway", async () => {
  await using source = await privateServer();
  const root = new Api(source.root);
  await source.api.create(`${CORE}/configmaps`, { metadata: { name: "mine" }, data: { a: "b" } });
  const sample = await source.newTenant({ ownStores: ["example.com"], hostname: "sample.example" });
  await fillSample(sample);
  await createOwnedTenant(root);
  const consumer = await source.newTenant();
  await consumer.create(`${KCP}/apibindings`, bindingTo(await exportWidgets(source.api)));
  await consumer.create(WIDGETS, widget("bound"));
  await root.create(`${CORE}/secrets`, { metadata: { name: "billing" }, stringData: { key: "of root" } });
  await grant(root, "maker", "ann", {
    apiGroups: ["tenancy.edgeplane.dev"],
    resources: ["tenants"],
    verbs: ["create"],
  });
  const ann = root.as(await userToken(root, "ann"));
  for (let i = 0; i < 20; i++) await ann.create(TENANTS, tenantObject(`ann-${i}`));
  await ann.delete(`${TENANTS}/ann-0`);

  const [dir, { key, recipient }] = [scratchDir(), await newKey()];
  const backup = ["backup", "--all", dir, "--encrypt-to", recipient, "--kubeconfig", source.kubeconfig];
  await interrupt(backup);
  expect((await edgeplane(["restore", "--verify", "--all", dir])).stderr).toContain("holds no finished backup");
  expect(await edgeplane(backup)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("before the interruption"),
  });
  expect(readdirSync(dir)).toEqual(["latest"]);
  for (const name of readdirSync(join(dir, "latest")).filter((file) => file !== "backup.json"))
    expect(readFileSync(join(dir, "latest", name), "latin1")).toMatch(/^age-encryption\.org/);

  await using target = await privateServer();
  const restore = (kubeconfig: string) => ["restore", "--all", dir, "--identity", key, "--kubeconfig", kubeconfig];
  expect((await edgeplane(restore(source.kubeconfig))).stderr).toContain("the server that the backup was made of");
  await interrupt(restore(target.kubeconfig));
  expect(await edgeplane(restore(target.kubeconfig))).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("restored already"),
  });

  const newRoot = new Api(target.root);
  const described = async (api: Api) =>
    (await api.get(TENANTS)).body.items.map(({ metadata, spec, status }) => [
      metadata.name,
      spec,
      status.phase,
      status.creator,
    ]);
  expect(await described(newRoot)).toEqual(await described(root));
  const moved = await administer(newRoot, sample.name);
  expect(await contentsOf(moved)).toEqual(await contentsOf(sample));
  await exerciseSample(moved);
  expect(await whoIs(moved, sample.token)).toBe(401);
  for (const path of [`${CORE}/secrets/billing`, `${CORE}/configmaps/owned`, `${RESERVED}/ann-0`])
    expect((await newRoot.get(path)).body.metadata.uid, path).toBe((await root.get(path)).body.metadata.uid);
  expect((await newRoot.as(await userToken(newRoot, "ann")).get(TENANTS)).body.items).toHaveLength(19);

  await through(target.api).until(ALL_WIDGETS, ({ body }) => body.items?.length === 1);

  await target.api.patch(`${CORE}/configmaps/mine`, "merge", { data: { c: "d" } });
  expect((await edgeplane(restore(target.kubeconfig))).code).toBe(0);
  expect((await target.api.get(`${CORE}/configmaps/mine`)).body.data).toEqual({ a: "b", c: "d" });
  expect((await edgeplane(["backup", "--all", dir, "--kubeconfig", target.kubeconfig])).stderr).toContain(
    "another server",
  );
}, 120_000);

test("a tenant whose store is lost keeps its last snapshot, and comes back though its Tenant is old", async () => {
  const dataDir = scratchDir();
  cpSync(join(import.meta.dirname, "../fixtures/format-1/data"), dataDir, { recursive: true });
  const [dir, first] = [scratchDir(), await privateServer({ dataDir })];
  const backup = ["backup", "--all", dir, "--kubeconfig", first.kubeconfig];
  expect(await edgeplane(backup)).toMatchObject({ code: 0 });
  await first.stop();
  const stores = join(dataDir, "stores/edgeplane-store");
  const files = readdirSync(stores).filter((name) => readFileSync(join(stores, name)).includes("/secrets/shop/login"));
  for (const name of readdirSync(stores))
    if (files.some((file) => name.startsWith(file.slice(0, 64)))) rmSync(join(stores, name));

  await using _damaged = await privateServer({ dataDir });
  const { code, stderr } = await edgeplane(backup);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/sample: failed: .* is lost.*sample keeps its snapshot/s)]);
  await using target = await privateServer();
  expect(await edgeplane(["restore", "--all", dir, "--kubeconfig", target.kubeconfig])).toMatchObject({ code: 0 });
  const sample = await administer(new Api(target.root), "sample");
  expect((await sample.get("/api/v1/namespaces/shop/secrets/login")).status).toBe(200);
});

test("a revoked token of root stays dead on a new server with the same secret", async () => {
  await using source = await privateServer();
  const [dir, dataDir, root] = [scratchDir(), scratchDir(), new Api(source.root)];
  const token = await userToken(root, "eve", { groups: ["system:masters"] });
  await root.create("/identity/revocations", { token });
  await Promise.all([edgeplane(["backup", "--all", dir, "--kubeconfig", source.kubeconfig]), sleep(1000)]);
  cpSync(join(source.dataDir, "secret"), join(dataDir, "secret"));
  await using target = await privateServer({ dataDir });
  expect(await edgeplane(["restore", "--all", dir, "--kubeconfig", target.kubeconfig])).toMatchObject({ code: 0 });
  expect(await whoIs(new Api(target.root), token)).toBe(401);
  for (const api of [new Api(target.root), target.api]) expect(await whoIs(api, api.token)).toHaveProperty("username");
});

test("no tenant is restored before default, unless that is given up", async () => {
  await using source = await privateServer();
  await using target = await privateServer();
  const [dir, flags] = [scratchDir(), ["--kubeconfig", target.kubeconfig]];
  await source.createTenant("acme");
  await edgeplane(["backup", "--all", dir, "--kubeconfig", source.kubeconfig]);
  const file = readdirSync(dir, { recursive: true }).find((path) => /(^|\/)default\./.test(path));
  truncateSync(join(dir, file), 100);
  const phase = async () => (await new Api(target.root).get(`${TENANTS}/acme`)).body.status.phase;

  expect((await edgeplane(["restore", "--all", dir, ...flags])).stderr).toContain("the others wait for it");
  expect(await phase()).toBe("Pending");
  expect(await edgeplane(["tenant", "delete", "default", ...flags])).toMatchObject({ code: 0 });
  expect(await edgeplane(["restore", "--all", dir, ...flags])).toMatchObject({ code: 0 });
  await expect.poll(phase).toBe("Active");
});

test("a server whose default is in use is not restored over", async () => {
  await using source = await privateServer();
  await using target = await privateServer();
  const dir = scratchDir();
  await edgeplane(["backup", "--all", dir, "--kubeconfig", source.kubeconfig]);
  await target.api.create(`${CORE}/configmaps`, { metadata: { name: "precious" }, data: { a: "b" } });
  const { stderr } = await edgeplane(["restore", "--all", dir, "--kubeconfig", target.kubeconfig]);
  expect(stderr).toContain('this one has the tenant "default" in use');
});

test("a snapshot goes through a pipe, and no file is named -", async () => {
  const [from, to, cwd, { key, recipient }] = [await newTenant(), await newTenant(), scratchDir(), await newKey()];
  await from.create(`${CORE}/secrets`, { metadata: { name: "piped" } });
  const command = `"${process.execPath}" "${EDGEPLANE}"`;
  const pipe = (between: string) =>
    run(
      "sh",
      [
        "-c",
        `${command} backup ${from.name} - --encrypt-to ${recipient} | ${between} | ${command} restore ${to.name} - -i ${key}`,
      ],
      { cwd, env: { KUBECONFIG: kubeconfigOf(rootTenant()) } },
    );
  expect((await pipe("head -c 300")).stderr).toContain("standard input does not decrypt: it is cut short");
  expect((await to.get(`${CORE}/secrets/piped`)).status).toBe(404);
  expect(await pipe("cat")).toMatchObject({ code: 0 });
  expect((await to.get(`${CORE}/secrets/piped`)).status).toBe(200);
  expect(existsSync(join(cwd, "-"))).toBe(false);
});

test("a file that cannot be opened gets its cause named, and an unzipped one is read", async () => {
  const [{ name }, dir, mine, other] = [await newTenant(), scratchDir(), await newKey(), await newKey()];
  const [plain, sealed, as] = [join(dir, "plain"), join(dir, "sealed"), ["--kubeconfig", kubeconfigOf(rootTenant())]];
  await edgeplane(["backup", name, plain, ...as]);
  await edgeplane(["backup", name, sealed, "--encrypt-to", mine.recipient, ...as]);
  const verify = (...args: string[]) => edgeplane(["restore", "--verify", ...args]);
  expect((await verify(sealed)).stderr).toContain("is encrypted: name the file that holds its key with --identity");
  expect((await verify(sealed, "-i", other.key)).stderr).toContain("encrypted to another key");
  writeFileSync(mine.key, Buffer.from(`\ufeff${readFileSync(mine.key, "utf8").replaceAll("\n", "\r\n")}`, "utf16le"));
  expect((await verify(sealed, "-i", mine.key)).code).toBe(0);
  expect((await edgeplane(["backup", name, sealed, "--encrypt-to", "nobody", ...as])).code).toBe(2);
  writeFileSync(plain, gunzipSync(readFileSync(plain)));
  expect((await verify(plain)).code).toBe(0);
  truncateSync(plain);
  expect((await verify(plain)).stderr).toContain("it is empty");
});

test("on a new server, a deleted parent still waits for the hook of default, and root's token Secrets work", async () => {
  await using source = await privateServer();
  const [root, hook, dir] = [new Api(source.root), await hookServer(() => ({})), scratchDir()];
  await hook.register(await exportWidgets(source.api), { export: "widgets", owns: [], finalizer: true });
  await root.create(TENANTS, tenantObject("acme", { bindings: [{ path: "default", name: "widgets" }] }));
  const acme = await administer(root, "acme");
  await acme.create(WIDGETS, widget("a"));
  await acme.until(`${WIDGETS}/a`, ({ body }) => body.metadata.finalizers);
  await acme.delete(`${WIDGETS}/a`);
  await root.create(`${CORE}/serviceaccounts`, { metadata: { name: "robot" } });
  const metadata = { name: "token", annotations: { "kubernetes.io/service-account.name": "robot" } };
  await root.create(`${CORE}/secrets`, { metadata, type: "kubernetes.io/service-account-token" });
  const tokenIn = async (api: Api) =>
    atob((await api.until(`${CORE}/secrets/token`, ({ body }) => body.data?.token)).body.data.token);
  await tokenIn(root);
  // A provider that is larger than its consumer takes longer to restore.
  const data = { text: "x".repeat(900_000) };
  for (let i = 0; i < 8; i++) await source.api.create(`${CORE}/configmaps`, { metadata: { name: `m${i}` }, data });
  expect(await edgeplane(["backup", "--all", dir, "--kubeconfig", source.kubeconfig])).toMatchObject({ code: 0 });

  await using target = await privateServer();
  expect(await edgeplane(["restore", "--all", dir, "--kubeconfig", target.kubeconfig])).toMatchObject({ code: 0 });
  const newRoot = new Api(target.root);
  expect((await newRoot.as(await tokenIn(newRoot)).get("/api")).status).toBe(200);
  const moved = await administer(newRoot, "acme");
  const calls = hook.calls.length;
  await moved.patch(`${WIDGETS}/a`, "merge", { metadata: { labels: { touched: "yes" } } });
  await expect.poll(() => hook.calls.length, { timeout: 20_000 }).toBeGreaterThan(calls);
  expect((await moved.get(`${WIDGETS}/a`)).status).toBe(200);
}, 60_000);
