// Where sharing meets the server's other features.

import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { httpsServer } from "../support/https.ts";
import { edgeplane } from "../support/process.ts";
import { type Body, kubeconfigOf, newTenant, rootTenant } from "../support/server.ts";
import {
  ALL_WIDGETS,
  accepted,
  BINDING,
  bindingTo,
  conditionIn,
  EXPORT,
  exported,
  KCP,
  newConsumer,
  newProvider,
  SCHEMAS,
  tenantOf,
  through,
  WIDGETS,
  widget,
  widgetSchema,
  widgetVersion,
} from "../support/sharing.ts";
import { ADMISSION, patching } from "../support/webhooks.ts";

const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";

function reviewer(respond: (request: Body) => object) {
  return httpsServer(async (incoming, raw) => {
    const { apiVersion, kind, request }: Body = await json(incoming);
    raw.setHeader("content-type", "application/json");
    raw.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...respond(request) } }));
  });
}

function webhookConfiguration(clientConfig: object): object {
  const rules = [
    { apiGroups: ["*"], apiVersions: ["*"], operations: ["CREATE"], resources: ["widgets", "configmaps"] },
  ];
  const webhook = { name: "w.example.com", clientConfig, admissionReviewVersions: ["v1"], sideEffects: "None", rules };
  return { metadata: { name: "w" }, webhooks: [webhook] };
}

test("the provider's webhook is told the tenant, and hears only of the exported kind", async () => {
  const heard: string[] = [];
  using backend = await reviewer(({ object }) => {
    heard.push(object.kind);
    return { allowed: true, ...patching({ op: "add", path: "/spec/color", value: tenantOf(object) }) };
  });
  const provider = await newProvider();
  const consumer = await newConsumer(provider);
  const path = `${ADMISSION}/mutatingwebhookconfigurations`;
  await provider.create(path, webhookConfiguration({ url: backend.url, caBundle: backend.caBundle }));
  const { spec, metadata } = await consumer.create(WIDGETS, widget("a"));
  expect([spec.color, metadata.annotations]).toEqual([consumer.name, undefined]);
  await consumer.create("/api/v1/namespaces/default/configmaps", { metadata: { name: "a" } });
  await provider.delete(`${path}/w`);
  await consumer.create(WIDGETS, widget("b"));
  expect(heard).toEqual(["Widget"]);
});

test("a consumer's simulated pods do not stand in for the provider's webhook", async () => {
  const provider = await newProvider();
  const consumer = await newConsumer(provider, [], { simulation: { nodes: 1 } });
  const core = "/api/v1/namespaces/default";
  await provider.create(
    `${ADMISSION}/validatingwebhookconfigurations`,
    webhookConfiguration({ service: { namespace: "default", name: "hook" } }),
  );
  await consumer.until(`${core}/serviceaccounts/default`, ({ status }) => status === 200);
  await consumer.create(`${core}/services`, {
    metadata: { name: "hook" },
    spec: { selector: { app: "hook" }, ports: [{ port: 443 }] },
  });
  await consumer.create(`${core}/pods`, {
    metadata: { name: "p", labels: { app: "hook" } },
    spec: { containers: [{ name: "c", image: "i" }] },
  });
  await consumer.until(`${core}/pods/p`, ({ body }) => body.spec.nodeName);
  expect((await consumer.post(WIDGETS, widget("a"))).body.message).toContain('failed calling webhook "w.example.com"');
});

test("objects migrate through the provider's conversion webhook, and both versions are served across consumers", async () => {
  using backend = await reviewer(({ objects, desiredAPIVersion: apiVersion }) => ({
    result: { status: "Success" },
    convertedObjects: objects.map(({ spec, ...rest }: Body) => ({
      ...rest,
      apiVersion,
      spec: { ...spec, color: apiVersion.endsWith("v2") ? spec.color.toUpperCase() : spec.color.toLowerCase() },
    })),
  }));
  const provider = await newProvider();
  const consumer = await newConsumer(provider, [], { ownStores: ["example.com"] });
  await consumer.create(WIDGETS, widget("a", { color: "red" }));
  const webhook = { clientConfig: { url: backend.url, caBundle: backend.caBundle }, conversionReviewVersions: ["v1"] };
  const versions = [widgetVersion("v1", { storage: false }), widgetVersion("v2")];
  await provider.create(SCHEMAS, widgetSchema("two", { versions, conversion: { strategy: "Webhook", webhook } }));
  await provider.patch(EXPORT, "merge", { spec: { resources: exported("two") } });
  await consumer.until(BINDING, ({ body }) => body.status.boundResources[0].storageVersions.join() === "v2");
  await through(provider).until(
    `${ALL_WIDGETS.replace("v1", "v2")}?fieldSelector=spec.color=RED`,
    ({ body }) => body.items.length,
  );

  const watch = await through(provider).watch(`${ALL_WIDGETS}?watch=1&fieldSelector=spec.color=red`);
  await watch.next();
  for (const spec of [{ size: 2 }, { color: "blue" }]) await consumer.patch(`${WIDGETS}/a`, "merge", { spec });
  expect((await watch.take(2)).map(({ type }) => type)).toEqual(["MODIFIED", "DELETED"]);
  watch.close();
});

test("a schema that changes a kind's scope is not taken, and a cluster-scoped kind is shared like any other", async () => {
  const provider = await newProvider();
  const old = await newConsumer(provider);
  await old.create(WIDGETS, widget("a"));
  await provider.create(SCHEMAS, widgetSchema("two", { scope: "Cluster" }));
  await provider.patch(EXPORT, "merge", { spec: { resources: exported("two") } });
  expect(conditionIn((await old.get(BINDING)).body, "BindingUpToDate").reason).toBe("IncompatibleSchema");
  expect((await old.get(`${WIDGETS}/a`)).status).toBe(200);
  const recent = await newConsumer(provider);
  await recent.create(ALL_WIDGETS, widget("a"));
  const { body } = await through(provider).until(
    `${ALL_WIDGETS}?fieldSelector=metadata.name=a`,
    ({ body }) => body.items.length,
  );
  expect(body.items.map(tenantOf)).toEqual([recent.name]);
});

test("an export whose schemas are too large together says so, and is not bound", async () => {
  const provider = await newProvider();
  const schema = { type: "object", description: "x".repeat(1_100_000) };
  const resources = ["as", "bs", "cs", "ds"].map((name) => ({
    group: "example.com",
    name,
    schema: `one.${name}.example.com`,
  }));
  for (const { name, schema: schemaName } of resources) {
    const spec = {
      names: { plural: name, kind: `${name.toUpperCase()}Kind` },
      versions: [{ name: "v1", storage: true, schema }],
    };
    await provider.create(SCHEMAS, { ...widgetSchema("one", spec), metadata: { name: schemaName } });
  }
  await provider.patch(EXPORT, "merge", { spec: { resources } });
  const consumer = await newConsumer(provider);
  for (const { body } of [await provider.get(EXPORT), await consumer.get(BINDING)])
    expect(conditionIn(body, "Ready").reason).toBe("SchemasTooLarge");
  await provider.patch(EXPORT, "merge", { spec: { resources: resources.slice(1) } });
  expect((await consumer.get("/apis/example.com/v1/ds")).status).toBe(200);
});

test("a claim on Secrets does not yield a service account's token", async () => {
  const claim = { resource: "secrets", verbs: ["*"] };
  const provider = await newProvider([claim]);
  const consumer = await newConsumer(provider, [accepted(claim)]);
  const metadata = { name: "token", annotations: { "kubernetes.io/service-account.name": "default" } };
  const secret = { metadata, type: "kubernetes.io/service-account-token" };
  expect((await through(provider, consumer).post("/api/v1/namespaces/default/secrets", secret)).status).toBe(403);
});

test("a clone keeps its bound objects, and shares them only once the provider lets it in", async () => {
  const provider = await newProvider([], true);
  const [name, root] = [`${provider.name}-clone`, rootTenant()];
  const asRoot = (...args: string[]) => edgeplane(["tenant", ...args, "--kubeconfig", kubeconfigOf(root)]);
  const administratorOf = async (tenant: string) => {
    const { token } = (await root.create(`${TENANTS}/${tenant}/token`, { spec: {} })).status;
    return new Api({ ...root, name: tenant, token, url: root.url.replace(/root$/, tenant) });
  };
  expect(await asRoot("create", `${name}-source`, "--bind", `${provider.name}/widgets`)).toMatchObject({ code: 0 });
  await (await administratorOf(`${name}-source`)).create(WIDGETS, widget("a"));
  expect(await asRoot("clone", `${name}-source`, name)).toMatchObject({ code: 0 });
  const clone = await administratorOf(name);
  await clone.until(BINDING, ({ body }) => conditionIn(body, "Ready").reason === "PermissionDenied");
  expect((await clone.get(`${WIDGETS}/a`)).status).toBe(200);
  expect((await through(provider, clone).get(WIDGETS)).status).toBe(403);
  expect((await through(provider).get(ALL_WIDGETS)).body.items.map(tenantOf)).not.toContain(name);

  await root.patch(`${TENANTS}/${name}`, "merge", { spec: { bindings: [{ path: provider.name, name: "widgets" }] } });
  expect((await through(provider).get(ALL_WIDGETS)).body.items.map(tenantOf)).toContain(name);
});

test("a consumer that waits for a restore holds up no change to the others", async () => {
  const provider = await newProvider();
  const [root, name] = [rootTenant(), `a-${provider.name}`];
  const spec = { bindings: [{ path: provider.name, name: "widgets" }] };
  await root.create(TENANTS, {
    metadata: { name, annotations: { "tenancy.edgeplane.dev/awaits-restore": "true" } },
    spec,
  });
  const consumer = await newConsumer(provider);
  await provider.create(SCHEMAS, widgetSchema("two"));
  expect((await provider.patch(EXPORT, "merge", { spec: { resources: exported("two") } })).status).toBe(200);
  expect((await consumer.get(BINDING)).body.status.boundResources[0].schema.name).toBe("two.widgets.example.com");
});

test("of many bindings made at once to one kind, one holds it, and it passes on until none is left", async () => {
  const [first, second, consumer] = await Promise.all([newProvider(), newProvider(), newTenant()]);
  const bindings = [first, second, first, second, first].map((provider, i) => ({
    ...bindingTo(provider),
    metadata: { name: `b${i}` },
  }));
  await Promise.all(bindings.map((binding) => consumer.create(`${KCP}/apibindings`, binding)));
  for (let left = bindings.length; left > 0; left--) {
    const isBound = ({ status }: Body) => status.phase === "Bound";
    const { body } = await consumer.until(
      `${KCP}/apibindings`,
      ({ body: { items } }) => items.length === left && items.some(isBound),
    );
    const holders = body.items.filter(isBound);
    expect(holders).toHaveLength(1);
    await consumer.create(WIDGETS, widget("a"));
    expect((await consumer.delete(`${KCP}/apibindings/${holders[0].metadata.name}`)).status).toBe(200);
  }
  for (const provider of [first, second])
    await through(provider).until(`${KCP}/apibindings`, ({ body }) => body.items.length === 0);
});

test("only someone with the verb set-bindings lists a binding in a Tenant", async () => {
  const [root, provider] = [rootTenant(), await newProvider([], true)];
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const metadata = { name: `creator-${provider.name}` };
  await root.create(`${rbac}/clusterroles`, {
    metadata,
    rules: [{ apiGroups: ["*"], resources: ["tenants"], verbs: ["create"] }],
  });
  const roleRef = { kind: "ClusterRole", name: metadata.name };
  await root.create(`${rbac}/clusterrolebindings`, {
    metadata,
    roleRef,
    subjects: [{ kind: "User", name: metadata.name }],
  });
  const spec = { bindings: [{ path: provider.name, name: "widgets" }] };
  const { body } = await root.post(TENANTS, { metadata, spec }, { "impersonate-user": metadata.name });
  expect(body.message).toContain("cannot set-bindings");
});
