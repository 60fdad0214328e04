import { randomUUID } from "node:crypto";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { administer, CORE, grant, RBAC, TENANTS, tenantObject, untilClosed, userToken } from "../support/identity.ts";
import { type Answer, newTenant, privateServer, rootTenant } from "../support/server.ts";

const root = rootTenant();
const unique = () => `t${randomUUID().slice(0, 13)}`;
const amend = (name: string, spec: object, as = root) => as.patch(`${TENANTS}/${name}`, "merge", { spec });
const fields = ({ body }: Answer) => body.details?.causes?.map(({ field }: { field: string }) => field);

async function member(verbs: string[]): Promise<Api> {
  const name = unique();
  await grant(root, name, name, { apiGroups: ["tenancy.edgeplane.dev"], resources: ["tenants"], verbs });
  return Object.assign(root.as(await userToken(root, name)), { name });
}

/** `fetch` cannot send a Host of its own. */
function getAt(host: string, { url, ca, token }: Api, path: string): Promise<{ status?: number; text: string }> {
  const headers = { host, authorization: `Bearer ${token}` };
  return new Promise((resolve, reject) => {
    request(new URL(path, url), { ca, headers, servername: "localhost", agent: false }, async (response) =>
      resolve({ status: response.statusCode, text: await text(response) }),
    )
      .on("error", reject)
      .end();
  });
}

test("a tenant has defaults, a status and columns, and is ready when its create returns", async () => {
  const name = unique();
  const { spec, status } = await root.create(TENANTS, {
    ...tenantObject(name),
    status: { creator: { username: "eve" } },
  });
  expect(spec).toEqual({ limits: { objects: 200_000, bytes: 2 ** 30, watches: 10_000, requestsPerSecond: 1000 } });
  expect(status).toEqual({ phase: "Active", path: `/clusters/${name}`, creator: { username: "admin" } });
  const admin = await administer(root, name);
  expect((await admin.get("/readyz?verbose")).body).toMatch(
    /\[\+\]poststarthook\/rbac\/bootstrap-roles ok\n.*check passed/s,
  );
  const table = await root.get(`${TENANTS}/${name}`, { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" });
  expect(table.body.rows[0].cells.slice(0, 4)).toEqual([name, "Active", "<none>", "<never>"]);
});

test.each([
  ["metadata.name", {}, "root"],
  ["metadata.name", {}, "a.b"],
  ["spec.limits.objects", { limits: { objects: 0 } }],
  ["spec.hostname", { hostname: "Not_A_Host" }],
  ["spec.hostname", { hostname: "127.0.0.1" }],
  ["spec.expiresAt", { expiresAt: "tomorrow" }],
  ["spec.jurisdiction", { jurisdiction: "moon" }],
  ["spec.ownStores[0]", { ownStores: ["apps"] }],
  ["spec.ownStores", { ownStores: ["rbac.authorization.k8s.io"] }],
  ["spec.issuers", { issuers: "none" }],
  ["spec.issuers[0].audiences", { issuers: [{ url: "https://id.example" }] }],
  ["spec.issuers[0].url", { issuers: [{ url: "http://id.example", audiences: ["a"] }] }],
  [
    "spec.issuers[0].algorithms[0]",
    { issuers: [{ url: "https://id.example", audiences: ["a"], algorithms: ["HS256"] }] },
  ],
  [
    "spec.issuers[0].groupsPrefix",
    { issuers: [{ url: "https://id.example", audiences: ["a"], groupsPrefix: "system:" }] },
  ],
])("a bad %s is refused: %j", async (field, spec, name = "bad") => {
  expect(fields(await root.post(TENANTS, tenantObject(name, spec)))).toContain(field);
});

test("where a tenant lives cannot change, and where it cannot live nothing is created", async () => {
  const { name } = await newTenant({ locationHint: "weur" });
  expect(fields(await amend(name, { locationHint: "oc", jurisdiction: "eu" }))).toEqual([
    "spec.locationHint",
    "spec.jurisdiction",
  ]);
  const refused = unique();
  expect(fields(await root.post(TENANTS, tenantObject(refused, { jurisdiction: "eu" })))).toEqual([
    "spec.jurisdiction",
  ]);
  expect((await root.get(`${TENANTS}/${refused}`)).status).toBe(404);
});

test("a creator gets the token of their own tenant alone, while they may create", async () => {
  const [ann, bob, name] = [await member(["create"]), await member(["create", "patch"]), unique()];
  await ann.create(TENANTS, tenantObject(name));
  expect((await (await administer(ann, name)).get(`${CORE}/secrets`)).status).toBe(200);
  await bob.patch(`${TENANTS}/${name}`, "merge", { status: { creator: { username: bob.name } } });
  for (const other of [name, "default", "missing"])
    expect((await bob.post(`${TENANTS}/${other}/token`, {})).status).toBe(403);
  expect((await ann.get(`${TENANTS}/default`)).status).toBe(403);
  await root.delete(`${RBAC}/clusterrolebindings/${ann.name}`);
  expect((await ann.post(`${TENANTS}/${name}/token`, {})).status).toBe(403);
});

test.each([
  ["set-limits", { limits: { objects: 5 } }],
  ["suspend", { suspended: true }],
  ["set-hostname", { hostname: `${unique()}.example` }],
])("%s is a verb of its own", async (verb, spec) => {
  const [plain, entitled, name] = [await member(["create", "patch"]), await member(["patch", verb]), unique()];
  expect((await plain.post(TENANTS, tenantObject(name, spec))).body.message).toContain(`cannot ${verb}`);
  await plain.create(TENANTS, tenantObject(name));
  expect((await amend(name, spec, plain)).status).toBe(403);
  expect((await amend(name, spec, entitled)).status).toBe(200);
  expect((await amend(name, { expiresAt: "2100-01-01T00:00:00Z" }, plain)).status).toBe(200);
  expect((await amend(name, { limits: null, suspended: null, hostname: null }, plain)).status).toBe(403);
});

test("a hostname has one tenant, and leads to it without a prefix", async () => {
  const hostname = `${unique()}.example`;
  const [a, b] = [await newTenant({ hostname }), await newTenant({ hostname: `${hostname}.org` })];
  expect((await getAt(hostname, a, "/api/v1/namespaces")).status).toBe(200);
  expect(fields(await amend(b.name, { hostname }))).toEqual(["spec.hostname"]);
  await amend(a.name, { hostname: null });
  expect((await getAt(hostname, a, "/api")).status).toBe(404);
  await amend(a.name, { hostname });
  expect((await getAt(hostname, a, "/api")).status).toBe(200);
  await amend(a.name, { hostname: null });
  await amend(b.name, { hostname });
  expect([(await getAt(hostname, b, "/api")).status, (await getAt(hostname, a, "/api")).status]).toEqual([200, 401]);
});

test("a suspended tenant refuses all and keeps its data", async () => {
  const admin = await newTenant();
  await admin.create(`${CORE}/configmaps`, { metadata: { name: "kept" } });
  expect((await amend(admin.name, { suspended: true })).body.status.phase).toBe("Suspended");
  expect((await admin.get("/api")).body.message).toContain("suspended");
  await amend(admin.name, { suspended: false });
  expect((await admin.get(`${CORE}/configmaps/kept`)).status).toBe(200);
});

test("a throwaway tenant is deleted when it expires, unless that was put off", async () => {
  const expiresAt = new Date(Date.now() + 3000).toISOString();
  const [kept, doomed] = [await newTenant({ expiresAt }), await newTenant({ expiresAt })];
  await amend(kept.name, { expiresAt: null });
  await untilClosed(await doomed.watch(`${CORE}/secrets?watch=1`));
  await root.until(`${TENANTS}/${doomed.name}`, ({ status }) => status === 404);
  expect([(await doomed.get("/api")).status, (await kept.get("/api")).status]).toEqual([404, 200]);
});

test("limits on objects, bytes and watches are hard, and follow the Tenant", async () => {
  const admin = await newTenant({ limits: { watches: 1 } });
  const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  const watch = await admin.watch(`${leases}?watch=1`);
  expect((await admin.get(`${leases}?watch=1`)).status).toBe(429);
  watch.close();
  await admin.create(leases, { metadata: { name: "a" } });
  for (const limits of [{ objects: 1 }, { objects: 10, bytes: 1 }]) {
    await amend(admin.name, { limits });
    expect((await admin.post(leases, { metadata: { name: "b" } })).body.message).toContain("exceeded quota");
  }
});

test("a group changes stores only while it holds no objects", async () => {
  const admin = await newTenant();
  await admin.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { plural: "widgets", kind: "Widget" },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
    },
  });
  const widgets = "/apis/example.com/v1/widgets";
  for (const ownStores of [["example.com"], []]) {
    await admin.create(widgets, { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "w" } });
    expect(fields(await amend(admin.name, { ownStores }))).toEqual(["spec.ownStores"]);
    await admin.delete(`${widgets}/w`);
    const watch = await admin.watch(`${widgets}?watch=1`);
    expect((await amend(admin.name, { ownStores })).status).toBe(200);
    expect(await untilClosed(watch)).toEqual([]);
  }
});

test("after racing updates, the tenant obeys the one that root kept", async () => {
  const admin = await newTenant();
  for (let round = 0; round < 5; round++) {
    await Promise.all(Array.from({ length: 8 }, (_, n) => amend(admin.name, { suspended: (n + round) % 2 === 0 })));
    const { suspended } = (await root.get(`${TENANTS}/${admin.name}`)).body.spec;
    expect((await admin.get("/api")).status).toBe(suspended ? 403 : 200);
  }
});

test("an update that races a deletion does not bring the tenant back", async () => {
  for (let round = 0; round < 10; round++) {
    const admin = await newTenant();
    const updates = [1, 2, 3].map((n) => amend(admin.name, { limits: { watches: n } }));
    await Promise.all([...updates, root.delete(`${TENANTS}/${admin.name}`)]);
    expect((await admin.get("/api")).status).toBe(404);
  }
});

test("a flood of unknown names is slowed, and known tenants go on", async () => {
  await using server = await privateServer();
  const ask = (n: number) => new Api({ ...server.api, url: `${server.url}/clusters/none-${n}` }).get("/api");
  let answer = await ask(0);
  expect(answer.status).toBe(404);
  for (let n = 1; n < 5000 && answer.status === 404; n++) answer = await ask(n);
  expect([answer.status, answer.headers.get("retry-after")]).toEqual([429, "1"]);
  expect((await server.api.get("/api")).status).toBe(200);
});
