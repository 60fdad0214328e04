import { once } from "node:events";
import { join } from "node:path";
import { createLocalJWKSet, jwtVerify } from "jose";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { describeAggregation, discovered } from "../suites/aggregation.ts";
import { API_SERVICES, extensionServer } from "../support/extension-server.ts";
import { edgeplane } from "../support/process.ts";
import {
  type Api,
  type Body,
  kubeconfigOf,
  newTenant,
  privateServer,
  rootTenant,
  scratchDir,
} from "../support/server.ts";

const SERVICES = "/api/v1/namespaces/default/services";
const BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
const PATIENTLY = { timeout: 20_000 };

describeAggregation(newTenant);

/** A ServiceAccount that may do anything, until the binding `reader` is deleted. */
async function reader(api: Api): Promise<Api> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await api.create(accounts, { metadata: { name: "reader" } });
  await api.create(BINDINGS, {
    metadata: { name: "reader" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: "reader" }],
  });
  return api.as((await api.create(`${accounts}/reader/token`, { spec: {} })).status.token);
}

describe("identity", () => {
  test("the assertion verifies against the tenant's keys, and is no token for its API", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    const caller = await reader(api);
    const forged = { "edgeplane-assertion": "forged", x_remote_user: "root", cookie: "a=b" };
    const { headers, client } = (await caller.get(`${backend.collection}/a/echo`, forged)).body;
    expect(client).toBe(`front-proxy:${api.name}`);
    expect(JSON.stringify(headers)).not.toMatch(/forged|x_remote_user|cookie/);
    expect(JSON.stringify(headers)).not.toContain(caller.token);

    const [assertion] = headers["edgeplane-assertion"];
    const { payload } = await jwtVerify(assertion, createLocalJWKSet((await api.as("").get("/openid/v1/jwks")).body), {
      typ: "edgeplane-assertion+jwt",
      issuer: `edgeplane:tenant:${api.name}`,
      audience: `apiservice:v1.${backend.group}`,
    });
    expect(payload).toMatchObject({ sub: "system:serviceaccount:default:reader", groups: headers["x-remote-group"] });
    expect(Number(payload.exp) - Number(payload.iat)).toBeLessThanOrEqual(61);
    expect((await api.as(assertion).get("/api")).status).toBe(401);
    const spec = { token: assertion, audiences: [payload.aud] };
    expect(
      (await api.create("/apis/authentication.k8s.io/v1/tokenreviews", { spec })).status.authenticated,
    ).toBeFalsy();
  });

  test("the assertion still verifies after a restore", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    const file = join(scratchDir(), "snapshot");
    const flags = [api.name, file, "--kubeconfig", kubeconfigOf(rootTenant())];
    expect((await edgeplane(["backup", ...flags])).code).toBe(0);
    expect(await edgeplane(["restore", ...flags])).toMatchObject({ code: 0 });
    await backend.register(api);
    const [assertion] = (await api.get(`${backend.collection}/a/echo`)).body.headers["edgeplane-assertion"];
    const { payload } = await jwtVerify(assertion, createLocalJWKSet((await api.get("/openid/v1/jwks")).body));
    expect(payload.sub).toBe("admin");
  });

  test("extension servers find the front proxy's CA and name in kube-system", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    const path = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
    await api.until(path, ({ status }) => status === 200);
    await api.delete(path);
    const { data } = (await api.until(path, ({ status }) => status === 200)).body;
    expect(data["requestheader-client-ca-file"]).toContain("BEGIN CERTIFICATE");
    expect(JSON.parse(data["requestheader-allowed-names"])).toEqual([`front-proxy:${api.name}`]);
  });

  test("a path that a backend could read as another is refused", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    expect((await api.get(`${backend.collection}/a%2F..%2F..%2Fecho`)).status).toBe(400);
    expect((await api.get(`${backend.collection}//echo`)).status).toBe(404);
    expect(backend.seen.filter(({ url }) => url.endsWith("echo"))).toEqual([]);
  });

  test("a selector that Go would drop, and so list everything, reaches the backend escaped", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    await api.get(`${backend.collection}/a/echo?fieldSelector=metadata.name=a,b!=;%zz%20`);
    expect(backend.seen.find(({ url }) => url.includes("echo"))?.url).toMatch(/=metadata.name=a,b!=%3B%25zz%20$/);
  });
});

describe("a proxied stream ends", () => {
  test("when its caller loses the right", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    const caller = await reader(api);
    const [lost, kept] = [
      await caller.watch(`${backend.collection}?watch=1`),
      await api.watch(`${backend.collection}?watch=1`),
    ];
    const log = await caller.fetch(`${backend.collection}/a/log?follow=1`);
    const logged = log.text().catch(() => "cut");
    const socket = new WebSocket(`${api.url}${backend.collection}/a/echo`, {
      headers: { authorization: `Bearer ${caller.token}` },
    });
    await once(socket, "open");
    const closed = once(socket, "close");

    await api.delete(`${BINDINGS}/reader`);
    expect(await lost.next()).toBeUndefined();
    expect((await closed)[0]).toBe(1000);
    expect(await logged).toBe("cut");
    await expect.poll(() => backend.watches.size, PATIENTLY).toBe(1);
    await api.create(backend.collection, { metadata: { name: "a" } });
    expect((await kept.next())?.type).toBe("ADDED");

    await api.delete(backend.path);
    expect(await kept.next()).toBeUndefined();
  });

  test("when its token expires", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    const { token } = await api.create("/identity/tokens", {
      username: "brief",
      groups: ["system:masters"],
      expirationSeconds: 4,
    });
    const watch = await api.as(token).watch(`${backend.collection}?watch=1`);
    expect(watch.status).toBe(200);
    expect(await watch.next()).toBeUndefined();
  });

  test("cleanly, when the server drains", async () => {
    using backend = await extensionServer("ext");
    await using server = await privateServer();
    await backend.register(server.api);
    const text = (await server.api.fetch(`${backend.collection}?watch=1`)).text();
    await server.stop();
    expect(await text).toBe("");
  });
});

describe("handing over", () => {
  test("a built-in group goes to the backend, and comes back with its objects", async () => {
    using backend = await extensionServer("ext", "policy");
    const api = await newTenant();
    const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    await api.create(budgets, { metadata: { name: "a" } });
    await api.delete(backend.path);
    await backend.register(api);
    expect((await api.get(`${budgets}/a`)).status).toBe(404);
    expect((await discovered(api, "policy", "Current")).resources).toMatchObject([{ resource: "widgets" }]);
    expect(Object.keys((await api.get("/openapi/v2")).body.paths).join()).not.toContain("poddisruptionbudgets");
    await api.delete(backend.path);
    expect((await api.get(`${budgets}/a`)).status).toBe(200);
  });

  test.each(["", "apiregistration.k8s.io"])("the group %j stays local", async (group) => {
    using backend = await extensionServer("ext", group);
    const api = await newTenant();
    await api.delete(backend.path);
    expect((await api.post(API_SERVICES, backend.apiService)).headers.get("warning")).toContain("served locally");
    await backend.until(api, "Local");
    expect((await api.get("/api/v1/namespaces/default")).status).toBe(200);
    expect((await api.delete(backend.path)).status).toBe(200);
  });

  test("an object whose owner is aggregated is no garbage, though a built-in kind has the owner's name", async () => {
    using backend = await extensionServer("ext", "policy");
    const api = await newTenant();
    await api.delete(backend.path);
    await backend.register(api);
    const maps = "/api/v1/namespaces/default/configmaps";
    for (const [name, apiVersion, kind] of [
      ["kept", "policy/v1", "PodDisruptionBudget"],
      ["garbage", "v1", "Secret"],
    ])
      await api.create(maps, { metadata: { name, ownerReferences: [{ apiVersion, kind, name: "a", uid: name }] } });
    await api.until(`${maps}/garbage`, ({ status }) => status === 404);
    expect((await api.get(`${maps}/kept`)).status).toBe(200);
  });

  test("a tenant has at most 100 backends", async () => {
    const api = await newTenant();
    const post = (version: string) => {
      const spec = {
        group: "a.b",
        version,
        groupPriorityMinimum: 1,
        versionPriority: 1,
        service: { namespace: "a", name: "b" },
      };
      return api.post(API_SERVICES, { metadata: { name: `${version}.a.b` }, spec });
    };
    for (let i = 1; i <= 100; i++) expect((await post(`v${i}`)).status).toBe(201);
    expect((await post("v101")).body).toMatchObject({ code: 403, message: expect.stringContaining("at most 100") });
    await api.delete(`${API_SERVICES}?labelSelector=!kube-aggregator.kubernetes.io/automanaged`);
    expect((await post("v101")).status).toBe(201);
  });

  test("one tenant's APIService is nothing to another", async () => {
    using backend = await extensionServer("ext");
    await backend.register(await newTenant());
    expect((await (await newTenant()).get(backend.collection)).status).toBe(404);
  });
});

describe("a backend in trouble", () => {
  test("is found out by a request, and discovery then no longer waits for it", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    await discovered(api, backend.group, "Current");
    backend[Symbol.dispose]();
    expect((await api.get(backend.collection)).body).toMatchObject({ code: 503, reason: "ServiceUnavailable" });
    await backend.until(api, "FailedDiscoveryCheck");
    expect((await discovered(api, backend.group, "Stale")).resources).toMatchObject([{ resource: "widgets" }]);
    expect((await api.get("/openapi/v2")).status).toBe(200);
  });

  test("that never answers leaves the rest of discovery working", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await backend.register(api);
    backend.state.mode = "silent";
    await discovered(api, backend.group, "Stale");
    await discovered(api, "apps", "Current");
  });

  test.each([
    {
      definitions: {
        W: {
          "x-kubernetes-group-version-kind": [{ group: "ext.example.com", version: "v1" }],
          $ref: "#/definitions/Gone",
        },
      },
    },
    {
      definitions: {
        W: { "x-kubernetes-group-version-kind": [{ group: "ext.example.com", version: "v1" }], maxItems: "many" },
      },
    },
    {
      paths: { "/apis/ext.example.com/v1/w": { $ref: "#/parameters/p" } },
      parameters: { p: { $ref: "#/parameters/p" } },
    },
  ])("cannot spoil OpenAPI with a malformed document (%#)", async (document) => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    backend.documents["/openapi/v2"] = document;
    await backend.register(api);
    const { definitions, paths } = (await api.get("/openapi/v2")).body;
    expect(definitions).toHaveProperty(["io.k8s.api.core.v1.Pod"]);
    expect(definitions).not.toHaveProperty("W");
    expect(Object.keys(paths).join()).not.toContain("ext.example.com");
  });

  test("is not available while its discovery is malformed", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    backend.documents[`/apis/${backend.apiVersion}`] = { resources: [{ name: "widgets", verbs: "all" }] };
    await api.create(SERVICES, backend.service);
    await api.create(API_SERVICES, backend.apiService);
    expect((await backend.until(api, "FailedDiscoveryCheck")).body.status.conditions[0].message).toContain("malformed");
  });

  test("holds up a namespace's deletion until its APIService is gone", async () => {
    using backend = await extensionServer("ext");
    const api = await newTenant();
    await api.create(API_SERVICES, backend.apiService);
    await api.create("/api/v1/namespaces", { metadata: { name: "held" } });
    await api.delete("/api/v1/namespaces/held");
    await api.until("/api/v1/namespaces/held", ({ body }) =>
      body.status.conditions?.some(({ reason }: Body) => reason === "DiscoveryFailed"),
    );
    await api.delete(backend.path);
    await api.until("/api/v1/namespaces/held", ({ status }) => status === 404);
  });
});

describe("services/proxy", () => {
  test("reaches an ExternalName Service, and tells it nothing of the caller", async () => {
    using backend = await extensionServer("web");
    const api = await newTenant();
    const ports = [{ name: "tls", port: backend.port }];
    await api.create(SERVICES, { ...backend.service, spec: { ...backend.service.spec, ports } });
    for (const address of ["web:tls", `https:web:${backend.port}`]) {
      const { body } = await api.put(`${SERVICES}/${address}/proxy/a/echo?q=1`, "sent", { cookie: "a=b" });
      expect(body).toMatchObject({ method: "PUT", url: "/a/echo?q=1", body: "sent" });
      expect(body.client).toBeUndefined();
      expect(Object.keys(body.headers).join()).not.toMatch(/authorization|cookie|remote|edgeplane/);
    }
    expect((await api.get(`${SERVICES}/http:web:tls/proxy/echo`)).status).toBe(400);
    expect((await api.get(`${SERVICES}/web:other/proxy/echo`)).status).toBe(503);
  });

  test("follows the operator's route, where an ExternalName may not be private", async () => {
    using backend = await extensionServer("web");
    const services = [{ namespace: "default", name: "mapped", url: `${backend.url}/base` }];
    await using server = await privateServer({ options: { allowPrivateAddresses: false, services } });
    const { api } = server;
    for (const name of ["mapped", "unmapped"])
      await api.create(SERVICES, { metadata: { name }, spec: { ports: [{ port: 443 }] } });
    await api.create(SERVICES, backend.service);
    expect((await api.get(`${SERVICES}/web:${backend.port}/proxy/echo`)).body.message).toContain("private address");
    expect((await api.get(`${SERVICES}/unmapped/proxy/echo`)).body.message).toContain("no address");
    expect((await api.get(`${SERVICES}/mapped/proxy/..%2Fecho`)).status).toBe(400);
    await api.create(API_SERVICES, backend.apiService);
    expect((await backend.until(api, "FailedDiscoveryCheck")).body.status.conditions[0].message).toContain(
      "private address",
    );
    expect(backend.seen).toEqual([]);
    expect((await api.get(`${SERVICES}/mapped/proxy/echo`)).body.url).toBe("/base/echo");
  });

  test("nothing that is proxied can run as a page or a script of the server's origin", async () => {
    using backend = await extensionServer("web");
    const api = await newTenant();
    await backend.register(api);
    const hostile = { "set-cookie": "a=b", "content-security-policy": "default-src *", "service-worker-allowed": "/" };
    for (const path of [`${SERVICES}/web:${backend.port}/proxy/page`, `${backend.collection}/a/page`]) {
      const { headers } = await api.get(
        `${path}?${new URLSearchParams({ ...hostile, "content-type": "text/javascript" })}`,
      );
      expect(Object.fromEntries(headers)).toMatchObject({
        "content-security-policy": "sandbox; default-src 'none'",
        "x-content-type-options": "nosniff",
        "content-type": "text/plain; charset=utf-8",
      });
      expect([headers.get("set-cookie"), headers.get("service-worker-allowed")]).toEqual([null, null]);
    }
  });

  test("a stream is not held back by an audit policy that records answers", async () => {
    using backend = await extensionServer("web");
    const api = await newTenant({ auditPolicy: { rules: [{ level: "RequestResponse" }] } });
    await api.create(SERVICES, backend.service);
    const stream = await api.watch(`${SERVICES}/web:${backend.port}/proxy/feed?follow=1`);
    for (const answer of backend.watches) answer.write('{"type":"first"}\n');
    expect(await stream.next()).toEqual({ type: "first" });
    stream.close();
  });

  test("nodes/proxy says that there is no kubelet", async () => {
    const api = await newTenant();
    await api.create("/api/v1/nodes", { metadata: { name: "a" } });
    expect((await api.get("/api/v1/nodes/a:10250/proxy/metrics")).body).toMatchObject({
      code: 400,
      message: expect.stringContaining("no kubelet"),
    });
  });
});

test("a webhook's service may be an ExternalName", async () => {
  using backend = await extensionServer("hook");
  const api = await newTenant();
  await api.create(SERVICES, backend.service);
  await api.create("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", {
    metadata: { name: "hook" },
    webhooks: [
      {
        ...{ name: "hook.example.com", sideEffects: "None", admissionReviewVersions: ["v1"], failurePolicy: "Ignore" },
        clientConfig: { service: { ...backend.apiService.spec.service, path: "/echo" }, caBundle: backend.caBundle },
        rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["secrets"] }],
      },
    ],
  });
  await api.create("/api/v1/namespaces/default/secrets", { metadata: { name: "a" } });
  expect(backend.seen.map(({ body }) => JSON.parse(body).request.name)).toEqual(["a"]);
});
