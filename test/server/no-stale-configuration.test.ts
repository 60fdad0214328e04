// Promise 5. Each change goes through one isolate, and is then felt in another whose caches are warm.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  accountToken,
  administer,
  CORE,
  grant,
  RBAC,
  TENANTS,
  tenantObject,
  untilClosed,
  userToken,
} from "../support/identity.ts";
import { type Api, newTenantOf } from "../support/server.ts";
import { type TwoIsolates, twoIsolates } from "../support/two-isolates.ts";
import { webhookBench } from "../support/webhooks.ts";

let server: TwoIsolates;
beforeAll(async () => {
  server = await twoIsolates();
});
afterAll(() => server?.stop());

const READ_ALL = { apiGroups: ["*"], resources: ["*"], verbs: ["get", "list", "watch"] };
const ROBOT = "system:serviceaccount:default:robot";
const STORES = {
  main: `${CORE}/configmaps`,
  events: `${CORE}/events`,
  leases: "/apis/coordination.k8s.io/v1/namespaces/default/leases",
};

type Loss = { status: number; token(admin: Api): Promise<string>; lose(admin: Api, token: string): Promise<unknown> };

const ann = (admin: Api) => userToken(admin, "ann");
const robot = (admin: Api) => accountToken(admin, "robot");
const LOSSES: Record<string, Loss> = {
  "the binding is deleted": {
    status: 403,
    token: ann,
    lose: (admin) => admin.delete(`${RBAC}/clusterrolebindings/ann`),
  },
  "the role is narrowed": {
    status: 403,
    token: ann,
    lose: (admin) => admin.patch(`${RBAC}/clusterroles/ann`, "merge", { rules: [] }),
  },
  "the token is revoked": {
    status: 401,
    token: ann,
    lose: (admin, token) => admin.create("/identity/revocations", { token }),
  },
  "the key is retired": {
    status: 401,
    token: robot,
    lose: (admin) => admin.create("/identity/keys", { overlapSeconds: 0 }),
  },
  "the ServiceAccount is deleted": {
    status: 401,
    token: robot,
    lose: (admin) => admin.delete(`${CORE}/serviceaccounts/robot`),
  },
  "the token's Secret is deleted": {
    status: 401,
    async token(admin) {
      await admin.create(`${CORE}/secrets`, { metadata: { name: "anchor" } });
      return accountToken(admin, "robot", { boundObjectRef: { apiVersion: "v1", kind: "Secret", name: "anchor" } });
    },
    lose: (admin) => admin.delete(`${CORE}/secrets/anchor`),
  },
  "the tenant is suspended": {
    status: 403,
    token: ann,
    lose: ({ name }) => server.root.patch(`${TENANTS}/${name}`, "merge", { spec: { suspended: true } }),
  },
  "the tenant is deleted": { status: 404, token: ann, lose: ({ name }) => server.root.delete(`${TENANTS}/${name}`) },
  "the tenant is replaced": {
    status: 401,
    token: ann,
    async lose({ name }) {
      await server.root.delete(`${TENANTS}/${name}`);
      await server.root.create(TENANTS, tenantObject(name));
    },
  },
};

async function prepare(tokenOf: Loss["token"]) {
  const admin = await newTenantOf(server.root);
  await admin.create(`${CORE}/serviceaccounts`, { metadata: { name: "robot" } });
  await grant(admin, "ann", "ann", READ_ALL);
  await grant(admin, "robot", ROBOT, READ_ALL);
  return { admin, reader: server.second(admin.as(await tokenOf(admin))) };
}

describe.each(Object.entries(STORES))("on the store %s", (_store, path) => {
  test.each(Object.entries(LOSSES))("the next request is refused once %s", async (_loss, { status, token, lose }) => {
    const { admin, reader } = await prepare(token);
    expect((await reader.get(path)).status).toBe(200);
    await lose(admin, reader.token);
    expect((await reader.get(path)).status).toBe(status);
  });

  test.each(Object.entries(LOSSES))("an open watch is closed once %s", async (_loss, { token, lose }) => {
    const { admin, reader } = await prepare(token);
    const watch = await reader.watch(`${path}?watch=1&fieldSelector=metadata.name=later`);
    await lose(admin, reader.token);
    expect(await untilClosed(watch)).toEqual([]);
  });

  test("an open watch is closed when its token expires", async () => {
    const { reader } = await prepare((admin) => userToken(admin, "ann", { expirationSeconds: 3 }));
    await untilClosed(await reader.watch(`${path}?watch=1`));
    await reader.until(path, ({ status }) => status === 401);
  });
});

test.each(["/api", "/readyz", "/api/v1/componentstatuses"])(
  "%s is not answered under old configuration",
  async (path) => {
    const { admin, reader } = await prepare(ann);
    expect((await reader.get(path)).status).toBe(200);
    await admin.create("/identity/revocations", { token: reader.token });
    expect((await reader.get(path)).status).toBe(401);
  },
);

test("an update that starts from a remembered object, under a webhook, is refused once its right is gone", async () => {
  const admin = await newTenantOf(server.root);
  const bench = await webhookBench(admin);
  await bench.register("validating", { allows: {} });
  await grant(admin, "ann", "ann", { ...READ_ALL, verbs: ["patch"] });
  const writer = server.second(admin.as(await ann(admin)));
  await admin.create(bench.maps, { metadata: { name: "a" } });
  const write = async (api: Api, by: string) => (await api.patch(`${bench.maps}/a`, "merge", { data: { by } })).status;
  expect([await write(writer, "ann"), await write(admin, "admin")]).toEqual([200, 200]);
  await admin.delete(`${RBAC}/clusterrolebindings/ann`);
  expect(await write(writer, "ann again")).toBe(403);
});

test("a new right, account and key work at once", async () => {
  const { admin, reader } = await prepare((admin) => userToken(admin, "bob"));
  expect((await reader.get(STORES.leases)).status).toBe(403);
  await grant(admin, "bob", "bob", READ_ALL);
  expect((await reader.get(STORES.leases)).status).toBe(200);
  await admin.create("/identity/keys", {});
  await admin.create(`${CORE}/serviceaccounts`, { metadata: { name: "late" } });
  expect((await reader.as(await accountToken(admin, "late")).get("/api")).status).toBe(200);
});

test("a watch outlives another's revocation, and sends nothing written after its own", async () => {
  const { admin, reader } = await prepare(ann);
  const watch = await reader.watch(`${STORES.leases}?watch=1`);
  await admin.create("/identity/revocations", { token: await ann(admin) });
  await admin.create(STORES.leases, { metadata: { name: "before" } });
  expect((await watch.next())?.object.metadata.name).toBe("before");
  await admin.delete(`${RBAC}/clusterrolebindings/ann`);
  await admin.create(STORES.leases, { metadata: { name: "after" } });
  expect(await untilClosed(watch)).toEqual([]);
});

test("a name that another isolate has cached leads to the new tenant of that name", async () => {
  const old = await newTenantOf(server.root);
  await server.second(old).create(STORES.main, { metadata: { name: "old" } });
  await server.root.delete(`${TENANTS}/${old.name}`);
  await server.root.create(TENANTS, tenantObject(old.name));
  const fresh = server.second(await administer(server.root, old.name));
  expect((await fresh.get(`${STORES.main}/old`)).body.details).toEqual({ name: "old", kind: "configmaps" });
});
