// Promise 6.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  AUTHN,
  accountToken,
  administer,
  CORE,
  grant,
  TENANTS,
  tenantObject,
  userToken,
  whoIs,
} from "../support/identity.ts";
import { type Api, newTenant, privateServer, rootTenant } from "../support/server.ts";

const LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const keyOf = async (api: Api) => (await api.get("/openid/v1/jwks")).body.keys[0];

test("a token is good for one tenant, even after that one has cached it", async () => {
  const [a, b, root] = [await newTenant(), await newTenant(), rootTenant()];
  for (const token of [a.token, await accountToken(a)]) {
    expect(await whoIs(a, token)).toHaveProperty("username");
    expect([await whoIs(b, token), await whoIs(root, token)]).toEqual([401, 401]);
    expect((await b.create(`${AUTHN}/tokenreviews`, { spec: { token } })).status.authenticated).toBeUndefined();
  }
  expect(await whoIs(a, root.token)).toBe(401);
  expect((await keyOf(a)).x).not.toBe((await keyOf(b)).x);
});

test("objects, rights, revisions and watches stay in their tenant", async () => {
  const [a, b] = [await newTenant(), await newTenant()];
  const watch = await b.watch(`${LEASES}?watch=1`);
  await grant(a, "ann", "ann", { apiGroups: ["*"], resources: ["*"], verbs: ["*"] });
  expect((await a.as(await userToken(a, "ann")).get(LEASES)).status).toBe(200);
  expect((await b.as(await userToken(b, "ann")).get(LEASES)).status).toBe(403);

  const before = (await b.get(LEASES)).body;
  await a.create(LEASES, { metadata: { name: "of-a" } });
  expect((await b.get(LEASES)).body).toEqual(before);
  await b.create(LEASES, { metadata: { name: "of-b" } });
  expect((await watch.next())?.object.metadata.name).toBe("of-b");
  watch.close();
  expect((await a.get(TENANTS)).status).toBe(404);
});

test("a new tenant shares nothing with the deleted one of that name", async () => {
  const [root, old] = [rootTenant(), await newTenant()];
  const [token, key] = [await accountToken(old), await keyOf(old)];
  await old.create(LEASES, { metadata: { name: "old" } });
  await root.delete(`${TENANTS}/${old.name}`);
  await root.create(TENANTS, tenantObject(old.name));
  const fresh = await administer(root, old.name);
  expect([await whoIs(fresh, old.token), await whoIs(fresh, token)]).toEqual([401, 401]);
  expect((await fresh.get(LEASES)).body.items).toEqual([]);
  expect((await keyOf(fresh)).x).not.toBe(key.x);
});

function filesHolding(dataDir: string, text: string): string[] {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => readFileSync(file).includes(text));
}

test("no file of the data folder shows a Secret, present or past, or a deleted tenant's objects", async () => {
  await using server = await privateServer();
  const [first, second, plain, erased] = ["first-password", "second-password", "plain-setting", "erased-setting"];
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": first };
  await server.api.create(`${CORE}/secrets`, { metadata: { name: "s", annotations }, stringData: { key: first } });
  await server.api.patch(`${CORE}/secrets/s`, "merge", { stringData: { key: second } });
  await server.api.create(`${CORE}/configmaps`, { metadata: { name: "c" }, data: { key: plain } });
  const doomed = await server.newTenant();
  for (const path of [`${CORE}/configmaps`, LEASES])
    await doomed.create(path, { metadata: { name: "c", annotations: { key: erased } } });
  expect(filesHolding(server.dataDir, erased).length).toBeGreaterThan(1);
  await server.deleteTenant(doomed.name);
  await server.stop();

  expect(filesHolding(server.dataDir, plain)).not.toEqual([]);
  for (const text of [first, second, btoa(first), btoa(second), erased])
    expect(filesHolding(server.dataDir, text), text).toEqual([]);
});
