import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { ServerOptions } from "../../cli/serve/settings.ts";
import { bundleWorker } from "../../scripts/output.ts";
import { type Api, type PrivateServer, privateServer, scratchDir } from "../support/server.ts";
import { ADMISSION, rule } from "../support/webhooks.ts";

function serving(entry: string, options?: ServerOptions["options"]) {
  let server: PrivateServer;
  beforeAll(async () => {
    const worker = join(scratchDir(), "worker.js");
    await bundleWorker(entry, worker);
    server = await privateServer({ worker, options });
  });
  afterAll(() => server?.stop());
  return () => server.newTenant();
}

describe("examples/extend", () => {
  const newTenant = serving("examples/extend/worker.ts");
  const PROJECTS = "/apis/examples.edgeplane.dev/v1/projects";
  const CREATOR = "examples.edgeplane.dev/creator";
  const project = (name: string, spec: object) => ({ metadata: { name }, spec });

  test("a new tenant has been bootstrapped when its create returns", async () => {
    const api = await newTenant();
    expect((await api.get(`${PROJECTS}/starter`)).body.spec).toEqual({ team: "everyone", tier: "free" });
    expect((await api.get("/readyz?verbose")).body).toContain("[+]bootstrap/starter-project ok");
  });

  test("the kind is discovered, documented and validated", async () => {
    const api = await newTenant();
    expect((await api.get("/apis/examples.edgeplane.dev/v1")).body.resources).toMatchObject([{ kind: "Project" }]);
    const { schemas } = (await api.get("/openapi/v3/apis/examples.edgeplane.dev/v1")).body.components;
    expect(JSON.stringify(schemas)).toContain('"enum":["free","paid"]');
    expect((await api.post(PROJECTS, project("a", { tier: "gold" }))).body.details.causes).toHaveLength(2);
  });

  test("the plugin mutates and refuses, and the controller follows", async () => {
    const api = await newTenant();
    const { metadata } = await api.create(PROJECTS, project("shop", { team: "sales" }));
    expect(metadata.annotations[CREATOR]).toBeTruthy();
    const forged = { metadata: { annotations: { [CREATOR]: "someone" } } };
    expect((await api.patch(`${PROJECTS}/shop`, "merge", forged)).status).toBe(403);
    await api.until("/api/v1/namespaces/project-shop", ({ body }) => body.metadata?.labels?.team === "sales");
    await api.delete(`${PROJECTS}/shop`);
    await api.until("/api/v1/namespaces/project-shop", ({ status }) => status === 404);
  });
});

describe("a deployment of one's own", () => {
  const services = [{ tenant: "*", namespace: "system", name: "hook", binding: "HOOK" }];
  const newTenant = serving("test/support/extended-worker.ts", { services });
  const MAPS = "/api/v1/namespaces/default/configmaps";
  const marks = async (api: Api) => (await api.get(`${MAPS}?labelSelector=mark`)).body.items.length;

  test("a failing hook keeps its tenant unready and is retried, while those before it are not", async () => {
    const api = await newTenant();
    const { status, body } = await api.get("/readyz");
    expect([status, await marks(api)]).toEqual([500, 1]);
    expect(body).toMatch(/\[\+]bootstrap\/first ok\n\[-]bootstrap\/gated failed.*\n\[-]bootstrap\/last failed/);
    expect((await api.get("/livez")).status).toBe(200);
    await api.create(MAPS, { metadata: { name: "gate" } });
    await api.until("/readyz", (answer) => answer.status === 200);
    expect(await marks(api)).toBe(2);
  });

  test("a webhook is reached through a service binding, which the tenant's proxy cannot reach", async () => {
    const api = await newTenant();
    const webhook = {
      name: "bound.example.com",
      clientConfig: { service: { namespace: "system", name: "hook", path: "/check" } },
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      rules: [rule("secrets")],
    };
    await api.create(`${ADMISSION}/validatingwebhookconfigurations`, { metadata: { name: "a" }, webhooks: [webhook] });
    const { body } = await api.post("/api/v1/namespaces/default/secrets", { metadata: { name: "s" } });
    expect(body.message).toContain("asked at https://hook.system.svc/check?timeout=10s");
    const services = "/api/v1/namespaces/system/services";
    await api.create("/api/v1/namespaces", { metadata: { name: "system" } });
    await api.create(services, { metadata: { name: "hook" }, spec: { ports: [{ port: 443 }] } });
    expect((await api.get(`${services}/hook:443/proxy/check`)).body.message).toContain("has given no address");
  });
});
