// Acknowledged means kept; refused means not done.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FaultyServer, SECOND_WORKER } from "../faults/faulty-server.ts";
import { grant, userToken } from "../support/identity.ts";
import {
  CRDS,
  configMaps,
  defineWidgets,
  named,
  ownedBy,
  repeat,
  untilGone,
  WIDGETS,
  widget,
} from "../support/objects.ts";
import { type Api, type Body, scratchDir } from "../support/server.ts";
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
