import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { type Api, type Body, kubeconfigOf, newTenant, privateServer } from "../support/server.ts";

const NAMESPACE = "/api/v1/namespaces/default";
const CONFIG_MAPS = `${NAMESPACE}/configmaps`;
const EVERYTHING = { rules: [{ level: "RequestResponse" }], omitStages: ["RequestReceived"] };
const named = (name: string, rest = {}) => ({ metadata: { name }, ...rest });

async function events(api: Api, query = ""): Promise<Body[]> {
  const { status, body } = await api.get(`/audit?${query}`);
  expect(status).toBe(200);
  return body.items;
}

describe("the default policy", () => {
  test("records a write at once, under the Audit-Id of its answer, and no ordinary read", async () => {
    const api = await newTenant();
    const { headers, body } = await api.post(
      CONFIG_MAPS,
      { metadata: { generateName: "a-" } },
      { "user-agent": "test" },
    );
    await api.get(CONFIG_MAPS);
    expect(await events(api)).toEqual([
      {
        apiVersion: "audit.k8s.io/v1",
        kind: "Event",
        level: "Metadata",
        stage: "ResponseComplete",
        auditID: headers.get("audit-id"),
        verb: "create",
        requestURI: CONFIG_MAPS,
        user: expect.objectContaining({ groups: expect.arrayContaining(["system:masters"]) }),
        userAgent: "test",
        objectRef: { apiVersion: "v1", resource: "configmaps", namespace: "default", name: body.metadata.name },
        responseStatus: { metadata: {}, code: 201 },
        requestReceivedTimestamp: expect.stringMatching(/\.\d{6}Z$/),
        stageTimestamp: expect.any(String),
        annotations: {
          "authorization.k8s.io/decision": "allow",
          "authorization.k8s.io/reason": "",
          "edgeplane.dev/tenant": api.name,
        },
      },
    ]);
    expect(await events(await newTenant())).toEqual([]);
  });

  test("records refusals, with who was acted as, and keeps the log from those without the right", async () => {
    const api = await newTenant();
    expect((await api.as("not-a-token").get(CONFIG_MAPS)).status).toBe(401);
    expect((await api.get("/audit", { "impersonate-user": "eve" })).status).toBe(403);
    const [forbidden, unauthorized] = await events(api);
    expect(forbidden).toMatchObject({ impersonatedUser: { username: "eve" }, responseStatus: { reason: "Forbidden" } });
    expect([unauthorized.user, unauthorized.responseStatus.code]).toEqual([{}, 401]);
    expect(JSON.stringify(unauthorized)).not.toContain("not-a-token");
  });

  test("lets no flood of strangers fill the log", async () => {
    const api = await newTenant();
    await Promise.all(Array.from({ length: 120 }, () => api.as("bad").get(CONFIG_MAPS)));
    expect((await events(api, "limit=1000")).length).toBeLessThan(120);
    expect((await api.get("/metrics")).body).toMatch(/^edgeplane_audit_skipped_total \d+/m);
  });
});

describe("a tenant's own policy", () => {
  test("goes by the first rule that matches, with its level, stages and managedFields", async () => {
    const only = (name: string) => [{ resources: ["configmaps"], resourceNames: [name] }];
    const rules = [
      { level: "None", resources: only("none") },
      { level: "Request", resources: only("request"), omitStages: ["RequestReceived"] },
      { level: "RequestResponse", resources: only("whole"), omitManagedFields: true },
    ];
    const api = await newTenant({ auditPolicy: { rules } });
    for (const name of ["none", "request", "whole", "unmatched"])
      await api.patch(
        `${CONFIG_MAPS}/${name}?fieldManager=m`,
        "apply",
        `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}, data: {a: b}}`,
      );
    const [whole, received, request, ...rest] = await events(api);
    expect(rest).toEqual([]);
    expect([request.requestObject.data, request.responseObject]).toEqual([{ a: "b" }, undefined]);
    expect([received.stage, received.auditID]).toEqual(["RequestReceived", whole.auditID]);
    expect(Object.keys(whole.responseObject.metadata)).toContain("uid");
    expect(Object.keys(whole.responseObject.metadata)).not.toContain("managedFields");
  });

  test("is refused if it names an unknown level", async () => {
    await expect(newTenant({ auditPolicy: { rules: [{ level: "Loud" }] } })).rejects.toThrow(/auditPolicy/);
  });

  test("never gets a token or a Secret's data recorded", async () => {
    const api = await newTenant({ auditPolicy: EVERYTHING });
    const secret = { apiVersion: "v1", kind: "Secret", ...named("s"), stringData: { a: "hunter2" } };
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(secret) };
    await api.create(`${NAMESPACE}/secrets`, { ...secret, metadata: { name: "s", annotations } });
    await api.patch(`${NAMESPACE}/secrets/s`, "merge", { stringData: { b: "hunter2" } });
    await api.patch(`${NAMESPACE}/secrets/s`, "merge", { data: ["hunter2"] });
    await api.get(`${NAMESPACE}/secrets?access_token=hunter2`);
    await api.post(CONFIG_MAPS, { ...secret, metadata: { name: "s", annotations } });
    await api.create(`${NAMESPACE}/serviceaccounts`, named("robot"));
    const { token } = (await api.create(`${NAMESPACE}/serviceaccounts/robot/token`, { spec: {} })).status;
    await api.create("/apis/authentication.k8s.io/v1/tokenreviews", { spec: { token } });

    const all = await events(api);
    expect(all).toHaveLength(8);
    for (const text of ["hunter2", btoa("hunter2"), token, api.token]) expect(JSON.stringify(all)).not.toContain(text);
  });

  test("gets protobuf as JSON, a watch when it starts, and a large body marked as left out", async () => {
    const api = await newTenant({ auditPolicy: EVERYTHING });
    await api.create(CONFIG_MAPS, named("small"));
    await api.get(`${CONFIG_MAPS}/small`, { accept: "application/vnd.kubernetes.protobuf" });
    (await api.watch(`${CONFIG_MAPS}?watch=1`)).close();
    await api.create(CONFIG_MAPS, named("large", { data: { a: "x".repeat(500_000) } }));
    expect((await api.get(CONFIG_MAPS)).body.items).toHaveLength(2);
    const [list, large, watch, small] = await events(api);
    expect(small.responseObject).toMatchObject({ kind: "ConfigMap", metadata: { name: "small" } });
    expect(watch.stage).toBe("ResponseStarted");
    for (const { annotations, responseObject } of [list, large])
      expect([annotations["audit.k8s.io/truncated"], responseObject]).toEqual(["true", undefined]);
  });
});

describe("a query", () => {
  test("filters, and pages across batches without gap or repeat", async () => {
    const api = await newTenant();
    for (let i = 0; i < 7; i++) {
      await api.create(CONFIG_MAPS, named(`c${i}`));
      if (i % 3 === 0) await events(api);
    }
    await api.delete(`${CONFIG_MAPS}/absent`);
    const names: string[] = [];
    for (let token: string | undefined = ""; token !== undefined; ) {
      const { body } = await api.get(`/audit?verb=create&resource=configmaps&limit=2&continue=${token}`);
      names.push(...body.items.map((event: Body) => event.objectRef.name));
      token = body.metadata.continue;
    }
    expect(names).toEqual(["c6", "c5", "c4", "c3", "c2", "c1", "c0"]);
    expect(await events(api, "code=4xx")).toMatchObject([{ verb: "delete" }]);
    expect(await events(api, "name=c1&name=c2&namespace=default")).toHaveLength(2);
    expect(await events(api, "since=2999-01-01")).toEqual([]);
    for (const query of ["limit=0", "since=soon", "continue=x", "colour=red"])
      expect((await api.get(`/audit?${query}`)).status).toBe(400);
  });

  test("is printed by edgeplane audit", async () => {
    const api = await newTenant();
    await api.create(CONFIG_MAPS, named("a"));
    await api.delete(`${CONFIG_MAPS}/a`);
    const command = ["bin/edgeplane.mjs", "audit", "--kubeconfig", kubeconfigOf(api)];
    const run = async (...flags: string[]) =>
      (await promisify(execFile)(process.execPath, [...command, ...flags])).stdout;
    expect(await run("--since", "1h")).toMatch(/^TIME .*\n.* create +configmaps +default +a +201\n.* delete .* 200\n$/);
    expect(JSON.parse(await run("--verb", "delete", "-o", "json")).items).toMatchObject([{ verb: "delete" }]);
  });
});

test("the oldest events go when the log is full, and a shutdown loses none", async () => {
  const options = { audit: { retainedBytes: 2000 } };
  await using first = await privateServer({ options });
  for (let i = 0; i < 8; i++) {
    await events(first.api);
    await first.api.create(CONFIG_MAPS, named(`c${i}`));
  }
  await first.stop();
  await using second = await privateServer({ options, dataDir: first.kubeconfig.replace(/\/kubeconfig$/, "") });
  const names = (await events(second.api)).map(({ objectRef }) => objectRef.name);
  expect(names.slice(0, 2)).toEqual(["c7", "c6"]);
  expect(names).not.toContain("c0");
});
