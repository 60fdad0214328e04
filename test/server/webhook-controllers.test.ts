import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { configMaps as configMapRef } from "../../client/generated/core.v1.ts";
import { syncHandler } from "../../client/index.ts";
import type { Api, Body } from "../support/api.ts";
import { CountingServer } from "../support/counting-server.ts";
import {
  CONFIG_MAP_RULE,
  CONTROLLERS,
  CRDS,
  configMap,
  controllerObject,
  definition,
  hookServer,
  mirror,
  mirrored,
  type Sync,
  WIDGETS,
  widget,
} from "../support/hooks.ts";
import { grant, RBAC, TENANTS, userToken } from "../support/identity.ts";
import { configMaps, leases, namesOf, repeat, untilGone } from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, rootTenant, scratchDir } from "../support/server.ts";
import { rule, webhookBench } from "../support/webhooks.ts";

const FINALIZER = "controllers.edgeplane.dev/widgets";

async function setUp(sync: Sync = mirror, spec: object = {}, tenant: object = {}) {
  const [api, hook] = await Promise.all([newTenant(tenant), hookServer(sync)]);
  await api.create(CRDS, definition());
  await hook.register(api, spec);
  return { api, hook };
}

async function failure(api: Api, reason: string, name = "widgets"): Promise<Body> {
  const { body } = await api.until(
    `${CONTROLLERS}/${name}`,
    ({ body }) => body.status?.failures?.[0].reason === reason,
  );
  return body.status;
}

describe("a WebhookController", () => {
  test("sends Metacontroller's request, applies the answer, and then rests", async () => {
    const { api, hook } = await setUp();
    await api.create(WIDGETS, widget("a"));
    const parent = await mirrored(api, "a");
    expect(hook.calls[0]).toMatchObject({
      controller: { kind: "WebhookController", metadata: { name: "widgets" } },
      parent: { kind: "Widget", apiVersion: "example.com/v1", spec: { colour: "red" } },
      finalizing: false,
      tenant: api.name,
    });
    expect(hook.calls[0].children).toEqual({ "ConfigMap.v1": {} });
    const { body: child } = await api.get(`${configMaps()}/a`);
    expect(child.data).toEqual({ colour: "red" });
    expect(child.metadata.ownerReferences).toMatchObject([
      { kind: "Widget", uid: parent.metadata.uid, controller: true },
    ]);
    await expect.poll(() => hook.calls.length).toBe(3);
    expect(hook.calls[2].children["ConfigMap.v1"]).toEqual({ a: child });

    await api.create(configMaps(), configMap("unrelated"));
    await sleep(500);
    expect(hook.calls).toHaveLength(3);
    const { body: audit } = await api.get("/audit?user=system:webhookcontroller:widgets");
    const written = audit.items.map(({ objectRef }: Body) => objectRef.subresource ?? objectRef.resource).sort();
    expect(written).toEqual(["configmaps", "status", "status"]);
    expect((await api.get(`${CONTROLLERS}/widgets`)).body.status).toMatchObject({
      failing: 0,
      conditions: [{ status: "True" }],
    });

    await api.delete(`${WIDGETS}/a`);
    await untilGone(api, `${configMaps()}/a`);
  });

  test("repairs drift, drops fields and deletes children that are no longer wanted", async () => {
    const { api, hook } = await setUp();
    const child = `${configMaps()}/a`;
    await api.create(WIDGETS, widget("a", { colour: "red", size: "large" }));
    await mirrored(api, "a");
    await api.patch(child, "merge", { data: { colour: "blue", note: "mine" } });
    await api.until(child, ({ body }) => body.data.colour === "red");
    await api.patch(`${WIDGETS}/a`, "merge", { spec: { size: null } });
    expect((await api.until(child, ({ body }) => !body.data.size)).body.data).toEqual({ colour: "red", note: "mine" });
    await api.patch(child, "merge", { metadata: { ownerReferences: null } });
    await api.until(child, ({ body }) => body.metadata.ownerReferences);
    await api.delete(child);
    await api.until(child, ({ status }) => status === 200);
    hook.sync = () => ({ children: null });
    await api.patch(`${WIDGETS}/a`, "merge", { metadata: { labels: { again: "yes" } } });
    await untilGone(api, child);
  });

  test("reconciles objects that were there before it, and a kind that comes after it", async () => {
    const [api, hook] = await Promise.all([newTenant(), hookServer()]);
    await hook.register(api, { for: { apiVersion: "example.com/v1", resource: "gadgets" } }, "gadgets");
    await api.until(`${CONTROLLERS}/gadgets`, ({ body }) => body.status?.conditions[0].reason === "ResourceNotServed");
    await api.create(CRDS, definition("Gadget", { hasStatus: false }));
    await api.until(`${CONTROLLERS}/gadgets`, ({ body }) => body.status.conditions[0].status === "True");

    await api.create(CRDS, definition());
    await repeat(520, (index) => api.create(WIDGETS, widget(`w${index}`)));
    hook.sync = () => ({});
    await hook.register(api);
    await expect
      .poll(() => new Set(hook.calls.map(({ parent }) => parent.metadata.name)).size, { timeout: 50_000 })
      .toBe(520);

    hook.sync = () => ({ status: { seen: true } });
    const gadgets = WIDGETS.replace("widgets", "gadgets");
    await api.create(gadgets, widget("g", {}, "Gadget"));
    await api.until(`${gadgets}/g`, ({ body }) => body.status?.seen);
  });

  test("misses no parent whose create was still in admission when the controller came", async () => {
    const [api, hook] = await Promise.all([newTenant(), hookServer()]);
    await api.create(CRDS, definition());
    const bench = await webhookBench(api);
    const gate = Promise.withResolvers<void>();
    const rules = [rule("widgets", { apiGroups: ["example.com"] })];
    await bench.register("validating", { slow: { rules, timeoutSeconds: 30, respond: () => gate.promise } });
    await api.create(WIDGETS, widget("early"));
    const creating = api.create(WIDGETS.replace("default", bench.id), widget("late"));
    await expect.poll(() => bench.calls.length, { timeout: 20_000 }).toBe(1);
    await hook.register(api);
    await mirrored(api, "early");
    gate.resolve();
    await creating;
    await api.until(`${configMaps(bench.id)}/late`, ({ status }) => status === 200);
  });

  test("serves many parents with large children at once", async () => {
    const { api } = await setUp();
    await repeat(8, (index) => api.create(WIDGETS, widget(`w${index}`, { text: "x".repeat(600_000) })));
    for (let index = 0; index < 8; index++) await mirrored(api, `w${index}`);
    expect((await api.get("/api/v1/events")).body.items).toEqual([]);
  });

  test("folds a burst into one call, and never calls twice at once, whichever stores parent and children are in", async () => {
    let [running, most] = [0, 0];
    const { api, hook } = await setUp(
      async (request) => {
        most = Math.max(most, ++running);
        await sleep(200);
        running--;
        const { status, children } = mirror(request);
        return {
          status,
          children: [
            ...children,
            {
              apiVersion: "coordination.k8s.io/v1",
              kind: "Lease",
              metadata: { name: "a" },
              spec: { holderIdentity: "hook" },
            },
          ],
        };
      },
      { owns: [CONFIG_MAP_RULE, { apiVersion: "coordination.k8s.io/v1", resource: "leases" }] },
      { ownStores: ["example.com"] },
    );
    await api.create(WIDGETS, widget("a"));
    await mirrored(api, "a");
    const before = hook.calls.length;
    await repeat(30, async (index) => {
      await api.patch(`${WIDGETS}/a`, "merge", { spec: { [`key${index}`]: "set" } });
      await api.patch(`${leases()}/a`, "merge", { spec: { holderIdentity: `other${index}` } });
    });
    await mirrored(api, "a");
    await api.until(`${leases()}/a`, ({ body }) => body.spec.holderIdentity === "hook");
    expect(Object.keys((await api.get(`${configMaps()}/a`)).body.data)).toHaveLength(31);
    expect(most).toBe(1);
    expect(hook.calls.length - before).toBeLessThan(30);
  });

  test("names the children of a cluster-wide parent by namespace, and calls again when asked to", async () => {
    const [api, hook] = await Promise.all([
      newTenant(),
      hookServer(() => ({ children: [configMap("c", {}, { namespace: "kube-system" })], resyncAfterSeconds: 0.2 })),
    ]);
    await api.create(CRDS, definition("Widget", { scope: "Cluster" }));
    await hook.register(api);
    await api.create("/apis/example.com/v1/widgets", widget("a"));
    await expect.poll(() => hook.calls.length, { timeout: 20_000 }).toBeGreaterThan(4);
    expect(Object.keys(hook.calls[4].children["ConfigMap.v1"])).toEqual(["kube-system/c"]);
  });

  test("holds a deleted parent until the hook has finalized it, or the controller goes", async () => {
    let isDone = false;
    const { api, hook } = await setUp(
      (request) => (request.finalizing ? { finalized: isDone, resyncAfterSeconds: 0.1 } : mirror(request)),
      { finalizer: true },
    );
    for (const name of ["a", "b"]) await api.create(WIDGETS, widget(name));
    await Promise.all([mirrored(api, "a"), mirrored(api, "b")]);
    expect(hook.calls[0].parent.metadata.finalizers).toEqual([FINALIZER]);
    await api.delete(`${WIDGETS}/a`);
    await untilGone(api, `${configMaps()}/a`);
    expect((await api.get(`${WIDGETS}/a`)).status).toBe(200);
    isDone = true;
    await untilGone(api, `${WIDGETS}/a`);

    await api.delete(`${CONTROLLERS}/widgets`);
    await api.until(`${WIDGETS}/b`, ({ body }) => !body.metadata.finalizers?.length);
    expect((await api.get(`${configMaps()}/b`)).status).toBe(200);
  });

  test("lets a namespace go whose parents have finalizers", async () => {
    const { api } = await setUp((request) => ({ ...mirror(request), finalized: request.finalizing }), {
      finalizer: true,
    });
    await api.create("/api/v1/namespaces", { metadata: { name: "brief" } });
    await api.create(WIDGETS.replace("default", "brief"), widget("a"));
    await api.until(`${configMaps("brief")}/a`, ({ status }) => status === 200);
    await api.delete("/api/v1/namespaces/brief");
    await untilGone(api, "/api/v1/namespaces/brief");
  });

  test("gives a child that two parents want to one of them, and leaves a user's object alone", async () => {
    const { api } = await setUp(({ parent }) => ({
      children: [configMap(parent.spec.child, { by: parent.metadata.name })],
    }));
    await api.create(configMaps(), configMap("mine", { by: "user" }));
    await Promise.all(
      [
        ["a", "shared"],
        ["b", "shared"],
        ["c", "mine"],
      ].map(([name, child]) => api.create(WIDGETS, widget(name, { child }))),
    );
    await api.until(`${CONTROLLERS}/widgets`, ({ body }) => body.status?.failing === 2);
    await failure(api, "ChildExists");
    const { body: shared } = await api.get(`${configMaps()}/shared`);
    expect(shared.metadata.ownerReferences).toMatchObject([{ name: shared.data.by }]);
    expect((await api.get(`${configMaps()}/mine`)).body.data).toEqual({ by: "user" });
  });

  test("settles on children that the server completes, also when the hook hands them back as it got them", async () => {
    const metadata = { name: "a" };
    const template = {
      metadata: { labels: { app: "a" } },
      spec: { containers: [{ name: "c", image: "i", resources: { limits: { cpu: "0.5" } } }] },
    };
    const children = [
      { apiVersion: "v1", kind: "Secret", metadata, stringData: { password: "p" } },
      { apiVersion: "v1", kind: "Service", metadata, spec: { type: "NodePort", ports: [{ port: 80 }] } },
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata,
        spec: { selector: { matchLabels: { app: "a" } }, template },
      },
    ];
    const owns = children.map(({ apiVersion, kind }) => ({ apiVersion, resource: `${kind.toLowerCase()}s` }));
    const { api, hook } = await setUp(() => ({ children }), { owns }, { simulation: { nodes: 1 } });
    const isQuiet = async () => hook.calls.length === (await sleep(700).then(() => hook.calls.length));
    await api.create(WIDGETS, widget("a"));
    await api.until("/apis/apps/v1/namespaces/default/deployments/a", ({ body }) => body.status?.readyReplicas);
    await expect.poll(isQuiet, { timeout: 20_000 }).toBe(true);
    hook.sync = (request) => ({
      children: Object.values(request.children).flatMap(Object.values),
      status: { echoed: true },
    });
    await api.patch(`${WIDGETS}/a`, "merge", { spec: { colour: "blue" } });
    await api.until(`${WIDGETS}/a`, ({ body }) => body.status?.echoed);
    await expect.poll(isQuiet, { timeout: 20_000 }).toBe(true);
    expect((await api.get("/api/v1/events?fieldSelector=involvedObject.kind=Widget")).body.items).toEqual([]);
  });

  test("goes on after a restore, and finalizes its parents when the tenant is deleted", async () => {
    const { api, hook } = await setUp((request) => ({ ...mirror(request), finalized: request.finalizing }), {
      finalizer: true,
    });
    await api.create(WIDGETS, widget("a"));
    await mirrored(api, "a");
    const file = join(scratchDir(), "snapshot");
    for (const command of ["backup", "restore"])
      expect((await edgeplane([command, api.name, file, "--kubeconfig", inject("server").kubeconfig])).code).toBe(0);
    await api.patch(`${WIDGETS}/a`, "merge", { spec: { colour: "blue" } });
    await api.until(`${configMaps()}/a`, ({ body }) => body.data.colour === "blue");
    await rootTenant().delete(`${TENANTS}/${api.name}`);
    await untilGone(rootTenant(), `${TENANTS}/${api.name}`);
    expect(hook.calls.some(({ finalizing }) => finalizing)).toBe(true);
  });

  test("costs nothing once its parents have settled", async () => {
    const [server, hook] = await Promise.all([CountingServer.start(scratchDir()), hookServer()]);
    onTestFinished(() => server.stop());
    const tenant = await server.newTenant();
    await tenant.api.create(CRDS, definition());
    await hook.register(tenant.api, { finalizer: true });
    await tenant.api.create(WIDGETS, widget("a"));
    await mirrored(tenant.api, "a");
    await server.pass(0);
    await server.passHours();
    const calls = hook.calls.length;
    expect(await server.billOf(tenant, () => server.passHours())).toMatchObject({
      calls: [],
      wakeUps: 0,
      rowsWritten: 0,
    });
    expect(hook.calls).toHaveLength(calls);
  });

  test("is not called while its tenant is suspended", async () => {
    const { api, hook } = await setUp(() => ({ resyncAfterSeconds: 0.1 }));
    await api.create(WIDGETS, widget("a"));
    await expect.poll(() => hook.calls.length, { timeout: 20_000 }).toBeGreaterThan(1);
    await rootTenant().patch(`${TENANTS}/${api.name}`, "merge", { spec: { suspended: true } });
    const before = hook.calls.length;
    await sleep(700);
    expect(hook.calls.length).toBeLessThanOrEqual(before + 1);
  });
});

describe("a hook that misbehaves", () => {
  const text =
    (status: number, body: string): Sync =>
    (_request, raw) =>
      raw.writeHead(status).end(body);
  const answering =
    (...children: object[]): Sync =>
    () => ({ children });

  test("changes nothing, and its reason shows on the parent and the controller until it recovers", async () => {
    const cases: [Sync, string, string][] = [
      [text(503, "out of widgets"), "HookFailed", 'status 503: "out of widgets"'],
      [text(200, "<html>"), "InvalidAnswer", "it is not JSON"],
      [text(302, ""), "HookUnreachable", "redirect"],
      [text(200, " ".repeat(4_000_000)), "InvalidAnswer", "larger than"],
      [() => [], "InvalidAnswer", "must be a JSON object"],
      [() => ({ error: "oops" }), "InvalidAnswer", "none of the fields"],
      [() => ({ children: {} }), "InvalidAnswer", "children must be a list"],
      [() => ({ status: "fine" }), "InvalidAnswer", "status must be an object"],
      [
        answering({ apiVersion: "v1", kind: "Secret", metadata: { name: "s" } }),
        "InvalidAnswer",
        "spec.owns does not list",
      ],
      [answering(configMap("../secrets/s")), "InvalidAnswer", "metadata.name"],
      [answering(configMap("c", {}, { namespace: "kube-system" })), "InvalidAnswer", "outside the namespace"],
      [answering(configMap("c"), configMap("c")), "InvalidAnswer", "twice"],
      [({ parent }) => ({ children: [configMap(parent.metadata.name, { colour: 7 })] }), "ChildRefused", "colour"],
      [
        ({ parent }) => ({ children: [configMap(parent.metadata.name, {}, { labels: 7, finalizers: "x" })] }),
        "ChildRefused",
        "metadata",
      ],
    ];
    const { api, hook } = await setUp();
    const names = cases.map((_, index) => `w${index}`);
    for (const name of names) await api.create(WIDGETS, widget(name));
    await Promise.all(names.map((name) => mirrored(api, name)));
    hook.sync = (request, raw) => cases[names.indexOf(request.parent.metadata.name)][0](request, raw);
    for (const name of names) await api.patch(`${WIDGETS}/${name}`, "merge", { spec: { colour: "blue" } });

    const { status } = (await api.until(`${CONTROLLERS}/widgets`, ({ body }) => body.status.failing === cases.length))
      .body;
    expect(status.conditions).toMatchObject([{ type: "Ready", status: "False" }]);
    for (const [index, [, reason, message]] of cases.entries()) {
      const shown = { reason, message: expect.stringContaining(message) };
      expect(status.failures.find(({ name }: Body) => name === names[index])).toMatchObject(shown);
      const { body } = await api.until(
        `/api/v1/events?fieldSelector=involvedObject.name=${names[index]}`,
        ({ body }) => body.items.length,
      );
      expect(body.items).toMatchObject([{ type: "Warning", ...shown }]);
      expect((await api.get(`${configMaps()}/${names[index]}`)).body.data).toEqual({ colour: "red" });
    }

    hook.sync = mirror;
    await api.until(`${CONTROLLERS}/widgets`, ({ body }) => body.status.conditions[0].status === "True");
    expect((await api.get(`${configMaps()}/w0`)).body.data).toEqual({ colour: "blue" });
  });

  test("is called ever less often while it fails or never settles", async () => {
    let count = 0;
    const { api, hook } = await setUp(({ parent }, raw) =>
      parent.metadata.name === "failing" ? raw.writeHead(500).end() : { status: { count: count++ } },
    );
    const began = Date.now();
    for (const name of ["failing", "restless"]) await api.create(WIDGETS, widget(name));
    const { body } = await api.until(
      `${CONTROLLERS}/widgets`,
      ({ body }) => body.status?.failures?.filter(({ attempts }: Body) => attempts >= 3).length === 2,
    );
    expect(body.status.failures.map(({ reason }: Body) => reason)).toEqual(["HookFailed", "NeverSettles"]);
    const attempts = 1 + Math.log2((Date.now() - began) / 500 + 1);
    expect(count).toBeLessThanOrEqual(8 * attempts);
    expect(hook.calls.length - count).toBeLessThanOrEqual(attempts);
  });

  test("holds up no other controller while it hangs", async () => {
    const { api, hook } = await setUp(() => new Promise(() => {}), { timeoutSeconds: 30 });
    await repeat(10, (index) => api.create(WIDGETS, widget(`w${index}`)));
    await expect.poll(() => hook.calls.length, { timeout: 20_000 }).toBeGreaterThan(3);
    const other = await hookServer(({ parent }) =>
      parent.metadata.name === "slow" ? new Promise(() => {}) : { status: { seen: true } },
    );
    await api.create(CRDS, definition("Gadget"));
    await other.register(
      api,
      { for: { apiVersion: "example.com/v1", resource: "gadgets" }, timeoutSeconds: 1 },
      "gadgets",
    );
    const gadgets = WIDGETS.replace("widgets", "gadgets");
    for (const name of ["slow", "g"]) await api.create(gadgets, widget(name, {}, "Gadget"));
    await api.until(`${gadgets}/g`, ({ body }) => body.status?.seen);
    await failure(api, "HookTimedOut", "gadgets");
    expect((await api.get(`${CONTROLLERS}/widgets`)).body.status.failing).toBe(0);
  });
});

describe("rights", () => {
  test("whoever creates or redirects a controller must hold what it will use", async () => {
    const [api, { clientConfig }] = await Promise.all([newTenant(), hookServer()]);
    await api.create(CRDS, definition());
    await grant(api, "controllers", "ann", {
      apiGroups: ["controllers.edgeplane.dev"],
      resources: ["*"],
      verbs: ["*"],
    });
    await grant(api, "widgets", "ann", {
      apiGroups: ["example.com"],
      resources: ["widgets", "widgets/status"],
      verbs: ["get", "list", "update"],
    });
    const ann = api.as(await userToken(api, "ann"));
    const refused = await ann.post(CONTROLLERS, controllerObject("widgets", { clientConfig }));
    expect(refused.status).toBe(403);
    expect(refused.body.message).toContain("get configmaps, list configmaps, create configmaps");
    await ann.create(CONTROLLERS, controllerObject("harmless", { clientConfig, owns: [] }));

    const second = await api.post(CONTROLLERS, controllerObject("widgets", { clientConfig }));
    expect(second.headers.get("warning")).toContain("harmless has the same parents");
    const path = `${CONTROLLERS}/widgets`;
    expect(
      (await ann.patch(path, "merge", { spec: { clientConfig: { url: `${clientConfig.url}/other` } } })).status,
    ).toBe(403);
    expect((await ann.patch(path, "merge", { metadata: { labels: { team: "a" } } })).status).toBe(200);
  });

  test("a hook cannot grant rights that its controller was not given", async () => {
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" };
    const binding = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "RoleBinding",
      metadata: { name: "b" },
      roleRef,
      subjects: [{ kind: "User", name: "ann" }],
    };
    const { api } = await setUp(() => ({ children: [binding] }), {
      owns: [{ apiVersion: binding.apiVersion, resource: "rolebindings" }],
    });
    await api.create(WIDGETS, widget("a"));
    expect((await failure(api, "ChildRefused")).failures[0].message).toContain("not currently held");
    await grant(api, "binder", "system:webhookcontroller:widgets", {
      apiGroups: [roleRef.apiGroup],
      resources: ["clusterroles"],
      verbs: ["bind"],
    });
    await api.until(`${RBAC}/namespaces/default/rolebindings`, ({ body }) => namesOf(body).includes("b"));
  });

  test("its writes pass admission", async () => {
    const { api } = await setUp();
    const bench = await webhookBench(api);
    await bench.register("validating", {
      deny: {
        rules: [rule("configmaps")],
        respond: ({ userInfo }) => ({ allowed: false, status: { message: `not ${userInfo.username}` } }),
      },
    });
    await api.create(WIDGETS.replace("default", bench.id), widget("a"));
    expect((await failure(api, "ChildRefused")).failures[0].message).toContain("not system:webhookcontroller:widgets");
  });

  test("a spec that cannot work is refused with its cause", async () => {
    const api = await newTenant();
    const clientConfig = { url: "https://hooks.example.com" };
    for (const [spec, field] of [
      [{}, "spec.clientConfig: Required"],
      [{ clientConfig: { url: "http://hooks.example.com" } }, "spec.clientConfig.url"],
      [{ clientConfig, for: { apiVersion: "example.com/v1", resource: "Widget" } }, "spec.for.resource"],
      [{ clientConfig, for: { apiVersion: "example.com", resource: "widgets" } }, "spec.for.apiVersion"],
      [{ clientConfig, owns: [CONFIG_MAP_RULE, CONFIG_MAP_RULE] }, "spec.owns[1]"],
      [{ clientConfig, timeoutSeconds: 31 }, "spec.timeoutSeconds"],
    ] as const) {
      const { status, body } = await api.post(`${CONTROLLERS}?dryRun=All`, controllerObject("c", spec));
      expect([status, body.message]).toEqual([422, expect.stringContaining(field)]);
    }
  });
});

test("syncHandler takes only calls that its tenant signed for its controller", async () => {
  const { api, hook } = await setUp();
  const stranger = await setUp();
  for (const one of [api, stranger.api]) {
    await one.create(WIDGETS, widget("a"));
    await mirrored(one, "a");
  }
  const sync = ({ parent, tenant, child, childrenOf }: Body) => ({
    status: { tenant, colour: childrenOf(configMapRef)[parent.metadata.name]?.data.colour },
    children: [child(configMapRef, { metadata: { name: "c" } })],
  });
  const send = ({ headers, text }: Body, name = "widgets") =>
    syncHandler({ name, server: api.url, sync })(new Request("https://hook/", { method: "POST", headers, body: text }));

  const call = hook.calls[1];
  expect(await (await send(call)).json()).toEqual({
    status: { tenant: api.name, colour: "red" },
    children: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" } }],
  });
  const refusals = [
    send({ ...call, headers: {} }),
    send({ ...call, text: call.text.replace(api.name, "another") }),
    send(call, "gadgets"),
    send(stranger.hook.calls[1]),
  ];
  expect((await Promise.all(refusals)).map(({ status }) => status)).toEqual([401, 401, 401, 401]);
  expect((await api.as(call.headers["edgeplane-signature"]).get(WIDGETS)).status).toBe(401);
});
