import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createLocalJWKSet, decodeProtectedHeader, jwtVerify } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { loadContext } from "../../client/node/index.ts";
import { signRootToken } from "../../machinery/root-token.ts";
import { Api } from "../support/api.ts";
import { accountToken, administer, CORE, RBAC, untilClosed, userToken, whoIs } from "../support/identity.ts";
import { edgeplane } from "../support/process.ts";
import { kubeconfigOf, newTenant, newTenantOf, privateServer, rootTenant } from "../support/server.ts";
import { accepted, bindingTo, exportWidgets, KCP, through } from "../support/sharing.ts";
import { twoIsolates } from "../support/two-isolates.ts";
import { rule, webhookBench } from "../support/webhooks.ts";

const SECRETS = `${CORE}/secrets`;
const secretNamed = (name: string) => ({ metadata: { name }, stringData: { name } });
const isComplete = ({ body }) => body.rollout?.phase === "Complete";

async function command(...args: string[]) {
  const { code, stdout, stderr } = await edgeplane(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

test("the secret is rotated and retired under load, without a restart, and the old one is then not needed", async () => {
  await using server = await privateServer();
  const { dataDir } = server;
  const [pid, former] = [server.pid(), readFileSync(join(dataDir, "secret"), "utf8")];
  const shop = await server.newTenant();
  for (let i = 0; i < 300; i += 30)
    await Promise.all(Array.from({ length: 30 }, (_, j) => shop.create(SECRETS, secretNamed(`s${i + j}`))));
  for (let i = 0; i < 6; i++) await (await server.newTenant()).create(SECRETS, secretNamed("one"));
  const oldAccount = await accountToken(shop);

  let [isRotating, writes] = [true, 0];
  const load = (async () => {
    for (; isRotating; await sleep(10)) {
      const { status } = await shop.patch(`${SECRETS}/s7`, "merge", { stringData: { n: `${++writes}` } });
      expect(status).toBe(200);
    }
  })();
  const rotated = await command("secret", "rotate", "--data-dir", dataDir).finally(() => (isRotating = false));
  await load;
  expect(rotated).toMatch(/current\n.*former.*\nall 9 tenants are done, and 30[56] Secrets were re-encrypted/);

  const inKubeconfig = (context: string) => loadContext({ kubeconfig: server.kubeconfig, context }).user.token;
  const root = new Api({ ...server.root, token: inKubeconfig("root") });
  const fresh = await administer(root, shop.name);
  const newAccount = await accountToken(fresh);
  const keys = async () => createLocalJWKSet((await fresh.get("/openid/v1/jwks")).body);
  expect(decodeProtectedHeader(newAccount).kid).not.toBe(decodeProtectedHeader(oldAccount).kid);
  for (const token of [oldAccount, newAccount]) await jwtVerify(token, await keys());
  const watch = await shop.watch(`${CORE}/configmaps?watch=1&labelSelector=none`);

  await command("secret", "retire", "--data-dir", dataDir);
  expect(await untilClosed(watch)).toEqual([]);
  for (const token of [shop.token, oldAccount]) expect(await whoIs(shop, token)).toBe(401);
  expect(await whoIs(root, await signRootToken(former, Date.now()))).toBe(401);
  await expect(jwtVerify(oldAccount, await keys())).rejects.toThrow("no applicable key");
  expect(await whoIs(shop, newAccount)).toHaveProperty("username");
  expect(await whoIs(server.api, inKubeconfig("default"))).toHaveProperty("username");
  expect(server.pid()).toBe(pid);
  expect(readdirSync(join(dataDir, "secrets"))).toHaveLength(1);

  await server.stop();
  await using again = await privateServer({ dataDir });
  const reopened = new Api({ ...fresh, url: `${again.url}/clusters/${shop.name}` });
  const { items } = (await reopened.get(SECRETS)).body;
  expect(items.filter(({ metadata, data }) => atob(data.name) === metadata.name)).toHaveLength(300);
  expect(atob((await reopened.get(`${SECRETS}/s7`)).body.data.n)).toBe(`${writes}`);
  expect((await reopened.get(`${SECRETS}/s8?history=true`)).body.revisions).toHaveLength(1);
}, 120_000);

test("the copies of Secrets that an export holds outlast the secret that they were made under", async () => {
  await using server = await privateServer();
  const claim = { group: "", resource: "secrets", verbs: ["*"] };
  const [provider, consumer] = [await exportWidgets(await server.newTenant(), [claim]), await server.newTenant()];
  await consumer.create(`${KCP}/apibindings`, bindingTo(provider, [accepted(claim)]));
  await consumer.create(SECRETS, secretNamed("shared"));
  await through(provider).until("/api/v1/secrets", ({ body }) => body.items?.length);
  await command("secret", "rotate", "--no-overlap", "--data-dir", server.dataDir);
  await server.stop();

  await using again = await privateServer({ dataDir: server.dataDir });
  const across = through(await administer(new Api(again.root), provider.name));
  const { body } = await across.until("/api/v1/secrets", ({ status }) => status === 200);
  expect(body.items).toMatchObject([{ data: { name: btoa("shared") } }]);
});

test("a secret that arrives as a binding ends the old one's tokens in every isolate, and in later tenants", async () => {
  const next = crypto.randomUUID();
  const { root, second, stop } = await twoIsolates({ EDGEPLANE_NEXT_SECRET: next });
  onTestFinished(stop);
  const shop = await newTenantOf(root);
  await second(shop).create(SECRETS, secretNamed("before"));
  expect((await shop.post("/server/secrets", {})).status).toBe(404);

  await root.create("/server/secrets", { overlap: false });
  const renewed = root.as(await signRootToken(next, Date.now()));
  const later = await newTenantOf(renewed);
  expect(await whoIs(second(later), later.token)).toHaveProperty("username");
  const { body } = await renewed.until("/server/trust", isComplete);
  expect(body.rollout).toMatchObject({ reencrypted: 1, needed: [] });
  for (const api of [shop, root]) expect(await whoIs(second(api), api.token)).toBe(401);
  expect((await second(await administer(renewed, shop.name)).get(`${SECRETS}/before`)).status).toBe(200);
  expect((await renewed.post("/server/secrets", {})).body.message).toContain("no new secret to switch to");
});

test("a Secret that a webhook holds back through a whole rotation is not written under the old secret", async () => {
  const { root, second, stop } = await twoIsolates({ EDGEPLANE_NEXT_SECRET: crypto.randomUUID() });
  const shop = await newTenantOf(root);
  onTestFinished(stop);
  const bench = await webhookBench(shop);
  const [held, rotated] = [Promise.withResolvers(), Promise.withResolvers()];
  const respond = () => held.resolve(undefined) ?? rotated.promise;
  const objectSelector = { matchLabels: { slow: "yes" } };
  await bench.register("validating", {
    slow: { respond, objectSelector, rules: [rule("secrets")], timeoutSeconds: 30 },
  });
  const creating = second(shop).create(`${bench.core}/secrets`, {
    metadata: { name: "late", labels: { slow: "yes" } },
  });
  await held.promise;
  await root.create("/server/secrets", {});
  await root.until("/server/trust", isComplete);
  rotated.resolve({});
  await creating;
  // Retiring looks at every Secret once more.
  const renewed = root.as(await userToken(root, "operator", { groups: ["system:masters"] }));
  await renewed.delete("/server/secrets");
  expect((await renewed.until("/server/trust", isComplete)).body.rollout.reencrypted).toBe(0);
});

test("a tenant cannot keep its tokens alive by filling its configuration", async () => {
  await using server = await privateServer();
  const [root, shop] = [new Api(server.root), await server.newTenant()];
  const roleOf = (size: number) => ({
    metadata: { generateName: "r" },
    rules: [{ verbs: ["get"], nonResourceURLs: [`/${"x".repeat(size)}`] }],
  });
  for (let size = 2 ** 20; size >= 1; size /= 4)
    while ((await shop.post(`${RBAC}/clusterroles`, roleOf(size))).status === 201);
  await root.create("/server/revocations", { since: "2020-01-01T00:00:00Z" });
  await root.until("/server/trust", isComplete);
});

test("one command ends every token since a time, in all tenants and isolates, even those that breed meanwhile", async () => {
  const { root, second, stop } = await twoIsolates();
  onTestFinished(stop);
  const shops = await Promise.all(Array.from({ length: 35 }, () => newTenantOf(root)));
  const [shop] = shops.toSorted((a, b) => b.name.localeCompare(a.name));
  await sleep(1000);
  const since = new Date().toISOString();
  const stolen = await Promise.all(shops.map(({ name }) => administer(root, name)));
  const inRoot = await userToken(root, "eve", { groups: ["system:masters"] });
  const own = await userToken(root, "operator", { groups: ["system:masters"] });
  const account = await accountToken(shop);

  const heirs = [(await administer(root, shop.name)).token];
  const breeding = (async () => {
    for (; ; await sleep(5)) {
      const wish = { username: "eve", groups: ["system:masters"] };
      const { status, body } = await second(shop).as(heirs.at(-1)).post("/identity/tokens", wish);
      if (status !== 201) return status;
      heirs.push(body.token);
    }
  })();
  const said = await command("token", "revoke", "--since", since, "--kubeconfig", kubeconfigOf(root.as(own)));
  expect(said).toContain("is revoked in 36 tenants");
  expect(await breeding).toBe(401);

  for (const api of stolen) expect(await whoIs(second(api), api.token)).toBe(401);
  for (const token of [account, heirs.at(-1)]) expect(await whoIs(second(shop), token)).toBe(401);
  expect(await whoIs(root, inRoot)).toBe(401);
  for (const api of [shop, root, root.as(own), await administer(root, shop.name)])
    expect(await whoIs(second(api), api.token)).toHaveProperty("username");
  expect((await root.post("/server/revocations", { since: "2999-01-01T00:00:00Z" })).status).toBe(400);
});

test("another tenant's token is revoked through root, and otherwise its tenant is named", async () => {
  const [shop, other] = await Promise.all([newTenant(), newTenant()]);
  const [user, account] = [await userToken(shop, "ann"), await accountToken(shop)];
  const refused = await edgeplane(["token", "revoke", account, "--kubeconfig", kubeconfigOf(other)]);
  expect(refused.stderr).toContain(`the token belongs to the tenant "${shop.name}"`);
  for (const token of [user, account]) {
    expect(await whoIs(shop, token)).toHaveProperty("username");
    expect(await command("token", "revoke", token, "--kubeconfig", kubeconfigOf(rootTenant()))).toContain(shop.name);
    expect(await whoIs(shop, token)).toBe(401);
  }
});
