// Acknowledged means kept; refused means not done.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FaultyServer, SECOND_WORKER, until } from "../faults/faulty-server.ts";
import { Api } from "../support/api.ts";
import { administer, grant, TENANTS, untilClosed, userToken } from "../support/identity.ts";
import {
  CRDS,
  configMaps,
  defineWidgets,
  leases,
  NAMESPACES,
  named,
  ownedBy,
  repeat,
  untilGone,
  WIDGETS,
  widget,
} from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { type Body, kubeconfigOf, scratchDir } from "../support/server.ts";
import { ADMISSION } from "../support/webhooks.ts";

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server?.stop());

const trail = async (api: Api, query: string): Promise<Body[]> =>
  (await api.get(`/audit?limit=1000&${query}`)).body.items;

async function deny(api: Api, rule: object, expression = "false"): Promise<void> {
  const resourceRules = [{ apiVersions: ["*"], ...rule }];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression }] };
  await api.create(`${ADMISSION}/validatingadmissionpolicies`, { ...named("deny"), spec });
  const binding = { policyName: "deny", validationActions: ["Deny"] };
  await api.create(`${ADMISSION}/validatingadmissionpolicybindings`, { ...named("deny"), spec: binding });
}

describe("nothing after a commit becomes a 4xx", () => {
  test("a CRD is created, with a warning, though a policy denies the update of its status", async () => {
    const { api } = await server.newTenant();
    await deny(api, { apiGroups: ["apiextensions.k8s.io"], operations: ["UPDATE"], resources: ["*/*"] });
    const { status, headers } = await defineWidgets(api);
    expect([status, headers.get("warning")]).toEqual([201, expect.stringContaining("crd-naming")]);
    expect((await api.get(CRDS)).body.items).toHaveLength(1);
  });

  test("a collection whose deletion is denied halfway answers 500", async () => {
    const { api } = await server.newTenant();
    await repeat(260, (n) => api.create(configMaps(), named(`c${1000 + n}`)));
    const rule = { apiGroups: [""], operations: ["DELETE"], resources: ["configmaps"] };
    await deny(api, rule, "oldObject.metadata.name != 'c1259'");
    const { status, body } = await api.delete(configMaps());
    expect([status, body.message]).toEqual([500, expect.stringContaining("took effect, at least in part")]);
    expect((await api.delete(configMaps())).status).toBe(422);
  });

  test("a store that is overloaded after a commit does not have the client send the write again", async () => {
    const { api, store } = await server.newTenant();
    await store().inject({ effect: "overload", method: "commit", mentions: "once-" });
    const { status, headers } = await api.post(configMaps(), { metadata: { generateName: "once-" } });
    expect([status, headers.get("retry-after")]).toEqual([503, null]);
    await store().inject({ effect: "overload", method: "list" });
    expect((await api.get(configMaps())).status).toBe(429);
  });

  test.each([
    ["the configuration has changed meanwhile", "hold"],
    ["the store is still overloaded", "overload"],
  ] as const)("a write whose fate is unknown is made once, though %s", async (_, effect) => {
    const { api, store } = await server.newTenant();
    await api.create(configMaps(), named("first"));
    await store().inject({ effect: "overload", method: "commit", mentions: "once-" });
    const check = await store().inject({ effect, method: "configuration" });
    const answering = api.post(configMaps(), { metadata: { generateName: "once-" } });
    const names = async () => (await api.get(configMaps())).body.items.map(({ metadata }) => metadata.name).join();
    await until(async () => (await names()).includes("once-"));
    await api.create(NAMESPACES, named("changed"));
    await check.lift();
    const { status, headers } = await answering;
    expect([status, headers.get("retry-after"), (await names()).match(/once-/g).length]).toEqual([503, null, 1]);
  });
});

test("a write that a store has refused as stale is not said to be uncertain, whatever follows", async () => {
  const { api, store } = await server.newTenant();
  await api.get(configMaps(), SECOND_WORKER);
  const rules = [{ verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames: ["x".repeat(100_000)] }];
  await api.create("/apis/rbac.authorization.k8s.io/v1/clusterroles", { ...named("large"), rules });
  const fault = await store().inject({ effect: "overload", method: "configuration", times: 99 });
  const { status } = await api.post(configMaps(), named("refused"), SECOND_WORKER);
  await fault.lift();
  expect([status, (await api.get(`${configMaps()}/refused`)).status]).toEqual([429, 404]);
});

describe("a write's audit event", () => {
  test("survives kill -9, once, in main and in a side store, compacted or not", async () => {
    const { api, store } = await server.newTenant({ ownStores: ["example.com"] });
    await defineWidgets(api);
    await repeat(100, async (n) => {
      await api.create(configMaps(), { metadata: { generateName: `c${n}-` } });
      await api.create(WIDGETS, widget(`w${n}`));
    });
    await api.delete(`${WIDGETS}/w0`);
    const { token } = await api.create("/identity/tokens", { username: "ann" });
    expect((await api.post("/identity/revocations", { token })).status).toBeLessThan(300);
    const { metadata } = await api.create(configMaps(), named("last"));
    await api.delete(`${WIDGETS}/w1`);
    await server.kill();
    await store().compact(metadata.resourceVersion);
    await store("group:example.com").compact((await api.get(WIDGETS)).body.metadata.resourceVersion);
    await api.delete(`${WIDGETS}/w2`);
    await server.kill();

    const names = async (query: string) => (await trail(api, query)).map(({ objectRef }) => objectRef.name);
    const created = await names("verb=create&resource=configmaps&resource=widgets&code=201&user=admin");
    expect([created.length, new Set(created).size]).toEqual([201, 201]);
    expect(await names("verb=delete&code=200")).toEqual(["w2", "w1", "w0"]);
    expect((await trail(api, "verb=post")).map(({ requestURI }) => requestURI)).toContain("/identity/revocations");
  });

  test("gets its bodies, and stays one, though another isolate has collected it meanwhile", async () => {
    const { api } = await server.newTenant({
      auditPolicy: { omitStages: ["RequestReceived"], rules: [{ level: "RequestResponse", verbs: ["create"] }] },
    });
    await api.post(configMaps(), named("rich"), SECOND_WORKER);
    expect(await trail(api, "name=rich")).toMatchObject([{ level: "Metadata" }]);
    const { body } = await api.get("/audit?name=rich", SECOND_WORKER);
    expect(body.items).toMatchObject([{ level: "RequestResponse", responseObject: { kind: "ConfigMap" } }]);
  });
});

test("history names who made each revision, through a collection and an owner too", async () => {
  const { api } = await server.newTenant();
  await grant(api, "all", "ann", { apiGroups: [""], resources: ["configmaps"], verbs: ["*"] });
  const ann = api.as(await userToken(api, "ann"));
  const owner = await api.create(configMaps(), named("owner", { labels: { doomed: "yes" } }));
  await ann.create(configMaps(), named("child", ownedBy(owner)));
  await ann.delete(`${configMaps()}?labelSelector=doomed`);
  await untilGone(api, `${configMaps()}/child`);
  const users = async (name: string) =>
    (await api.get(`${configMaps()}/${name}?history=true`)).body.revisions.map(({ user }: Body) => user);
  expect(await users("owner")).toEqual(["ann", "admin"]);
  expect(await users("child")).toEqual(["system:edgeplane:garbage-collection", "ann"]);
});

describe("a restore", () => {
  const step = (api: Api, query: string, body?: object) =>
    server.root.post(`${TENANTS}/${api.name}/restore?step=${query}`, body);
  async function begin(api: Api, from = api): Promise<string> {
    const page = await server.root.fetch(`${TENANTS}/${from.name}/snapshot`, { method: "POST" });
    const { header } = JSON.parse(await page.text());
    return (await step(api, "begin", { ...header, seeded: [] })).body.id;
  }

  test("refuses writes from its beginning to its end, also one that was already under way", async () => {
    const { api, store } = await server.newTenant();
    await api.create(leases(), named("old"));
    const late = await store("leases").inject({ effect: "hold", method: "commit" });
    const underWay = api.delete(`${leases()}/old`);
    await late.struck();
    for (const end of ["abandon", "finish"]) {
      const id = await begin(api);
      await late.lift();
      for (const { status, headers } of [await underWay, await api.post(configMaps(), named(end), SECOND_WORKER)])
        expect([status, headers.get("retry-after")]).toEqual([503, "5"]);
      expect((await api.get(`${leases()}/old`)).status).toBe(200);
      expect((await step(api, `${end}&id=${id}`)).status).toBe(200);
      expect((await api.post(configMaps(), named(end), SECOND_WORKER)).status).toBe(201);
    }
  });

  test("keeps the usage counters and the audit trail", async () => {
    const { api } = await server.newTenant();
    await repeat(50, (n) => api.create(configMaps(), named(`c${n}`)));
    await repeat(50, (n) => api.create(leases(), named(`l${n}`)));
    for (let round = 1; round <= 2; round++) {
      const before = (await api.get("/usage")).body;
      await step(api, `finish&id=${await begin(api)}`);
      const { stores } = (await api.get("/usage")).body;
      for (const { name, rowsWritten } of before.stores)
        expect(stores.find((one: Body) => one.name === name).rowsWritten).toBeGreaterThanOrEqual(rowsWritten);
      expect(await trail(api, "verb=create&resource=configmaps")).toHaveLength(50);
      expect((await api.get("/metrics")).body).toMatch(/^apiserver_request_total\{.*resource="leases".*\} 50$/m);
    }
  });

  test("a clone that was interrupted is Pending and serves nobody, and the command can be repeated", async () => {
    const { api: source } = await server.newTenant();
    await source.create(configMaps(), named("copied"));
    const clone = new Api({ ...source, name: "clone", url: source.url.replace(source.name, "clone") });
    const annotations = { "tenancy.edgeplane.dev/awaits-restore": "true" };
    await server.root.create(TENANTS, named("clone", { annotations }));
    await begin(clone, source);
    expect((await server.root.get(`${TENANTS}/clone`)).body.status.phase).toBe("Pending");
    expect((await clone.get("/api")).body).toMatchObject({ code: 503, message: expect.stringContaining("clone") });

    const kubeconfig = kubeconfigOf(server.root);
    expect(await edgeplane(["tenant", "clone", source.name, "clone", "--kubeconfig", kubeconfig])).toMatchObject({
      code: 0,
    });
    const { metadata, status } = (await server.root.get(`${TENANTS}/clone`)).body;
    expect([status.phase, metadata.annotations]).toEqual(["Active", undefined]);
    expect((await (await administer(server.root, "clone")).get(`${configMaps()}/copied`)).status).toBe(200);
  });
});

describe("a group that changes stores", () => {
  const move = (api: Api, ownStores: string[]) =>
    server.root.patch(`${TENANTS}/${api.name}`, "merge", { spec: { ownStores } });

  test("takes along a create that was under way", async () => {
    const { api, store } = await server.newTenant();
    await defineWidgets(api);
    await api.get(WIDGETS);
    const late = await store().inject({ effect: "hold", method: "commit", mentions: "racer" });
    // An apply reads first, so its commit carries no check of the configuration.
    const creating = api.patch(`${WIDGETS}/racer?fieldManager=test`, "apply", widget("racer"));
    await late.struck();
    expect((await move(api, ["example.com"])).status).toBe(200);
    await late.lift();
    expect([(await creating).status, (await api.get(`${WIDGETS}/racer`)).status]).toEqual([201, 200]);
  });

  test("stays, and says so, if an object comes between the check and the move", async () => {
    const { api, store } = await server.newTenant();
    await defineWidgets(api);
    const late = await store().inject({
      effect: "hold",
      method: "commit",
      mentions: '_edgeplane/tenant//self","expected',
    });
    const moving = move(api, ["example.com"]);
    await late.struck();
    await api.create(WIDGETS, widget("racer"));
    await late.lift();
    await moving;
    expect((await api.get(`${WIDGETS}/racer`)).status).toBe(200);
    expect((await server.root.get(`${TENANTS}/${api.name}`)).body.status.message).toContain("did not change stores");
    expect((await move(api, [])).status).toBe(200);
  });

  test("ends its watches, and their resourceVersions, both ways", async () => {
    const { api } = await server.newTenant();
    await defineWidgets(api);
    for (const ownStores of [["example.com"], []]) {
      const { resourceVersion } = (await api.get(WIDGETS)).body.metadata;
      const path = `${WIDGETS}?watch=1&resourceVersion=${resourceVersion}`;
      const watch = await api.watch(path);
      await move(api, ownStores);
      expect(await untilClosed(watch)).toEqual([]);
      expect((await (await api.watch(path)).next())?.object.code).toBe(410);
      const { metadata } = await api.create(WIDGETS, widget("w"));
      expect(Number(metadata.resourceVersion)).toBeGreaterThan(Number(resourceVersion));
      await api.delete(`${WIDGETS}/w`);
    }
  });
});
