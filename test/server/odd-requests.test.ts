// What is served is what was authorized, and no request that looks ordinary costs out of proportion.
import { describe, expect, test } from "vitest";
import { CORE, grant, RBAC, userToken } from "../support/identity.ts";
import { configMaps, named, repeat } from "../support/objects.ts";
import { newTenant } from "../support/server.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const REVIEWS = "/apis/authorization.k8s.io/v1";

function definition(kind: string, plural: string) {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: "example.com", scope: "Namespaced", names: { kind, plural }, versions };
  return { ...named(`${plural}.example.com`), spec };
}

describe("paths", () => {
  test.each(["%0A", "%0D", "%E2%80%A8"])("%s in a path passes every filter", async (character) => {
    const api = await newTenant();
    for (const path of [`${configMaps()}/a${character}b`, `/openapi/v3/${character}x`, `/${character}x`]) {
      const { status, headers } = await api.as("").get(path);
      expect([path, status, headers.has("audit-id")]).toEqual([path, 403, true]);
    }
  });

  test("an object with a line break in its name can be read and deleted", async () => {
    const api = await newTenant();
    await api.create(`${RBAC}/clusterroles`, named("a\nb"));
    expect((await api.get(`${RBAC}/clusterroles/a%0Ab`)).body.metadata.name).toBe("a\nb");
    expect((await api.delete(`${RBAC}/clusterroles/a%0Ab`)).status).toBe(200);
  });

  test("a local access review cannot ask about another namespace", async () => {
    const api = await newTenant();
    const spec = { user: "ann", resourceAttributes: { verb: "get", resource: "pods", namespace: "kube-system" } };
    expect((await api.post(`${REVIEWS}/namespaces/default/localsubjectaccessreviews`, { spec })).status).toBe(422);
  });
});

describe("bodies", () => {
  test("a kind, version or name that is an object is refused", async () => {
    const api = await newTenant();
    await api.create(CRDS, definition("Lamp", "lamps"));
    const odd = { toString: 1 };
    const lamps = "/apis/example.com/v1/namespaces/default/lamps";
    expect((await api.post(configMaps(), { kind: odd })).status).toBe(400);
    expect((await api.post(configMaps(), { apiVersion: odd })).status).toBe(400);
    expect((await api.post(lamps, { apiVersion: "example.com/v1", kind: "X", metadata: { name: odd } })).status).toBe(
      422,
    );
  });

  test("a custom kind needs its namespace, whatever it is called", async () => {
    const api = await newTenant();
    const kind = "LocalSubjectAccessReview";
    await api.create(CRDS, definition(kind, "reviews"));
    const object = { apiVersion: "example.com/v1", kind, ...named("a") };
    expect((await api.post("/apis/example.com/v1/namespaces/absent/reviews", object)).status).toBe(404);
  });
});

describe("cost", () => {
  test("a long timeout parameter is refused", async () => {
    const api = await newTenant();
    await repeat(20, async () => expect((await api.get(`${CORE}?timeout=${"1".repeat(60_000)}`)).status).toBe(400));
  });

  test("a rule's path may be full of stars", async () => {
    const api = await newTenant();
    await grant(api, "stars", "ann", { verbs: ["get"], nonResourceURLs: [`/${"*".repeat(500_000)}x*`, "/usa**"] });
    const ann = api.as(await userToken(api, "ann"));
    expect([(await ann.get("/metrics")).status, (await ann.get("/usage")).status]).toEqual([403, 200]);
  });

  test("a role counts once, however often it is bound", async () => {
    const api = await newTenant();
    const rules = Array.from({ length: 9_000 }, (_, i) => ({ verbs: ["get"], apiGroups: [""], resources: [`r${i}`] }));
    await api.create(`${RBAC}/clusterroles`, { ...named("long"), rules });
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "long" };
    const subjects = Array(10_000).fill({ kind: "Group", name: "g" });
    await repeat(2, (i) => api.create(`${RBAC}/clusterrolebindings`, { ...named(`b${i}`), roleRef, subjects }));
    const spec = { groups: Array(10_000).fill("g"), resourceAttributes: { verb: "get", resource: "pods" } };
    expect((await api.create(`${REVIEWS}/subjectaccessreviews`, { spec })).status.allowed).toBe(false);

    const ann = api.as(await userToken(api, "ann", { groups: ["g"] }));
    const { status } = await ann.create(`${REVIEWS}/selfsubjectrulesreviews`, { spec: { namespace: "default" } });
    expect(status.resourceRules.filter(({ resources }) => resources[0] === "r0")).toHaveLength(1);
  });
});
