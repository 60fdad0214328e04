import { describe, expect, test } from "vitest";
import { type Body, newTenant, newTenantOf, rootTenant } from "../support/server.ts";
import {
  ALL_WIDGETS,
  accepted,
  BINDING,
  bindingTo,
  conditionIn,
  EXPORT,
  exported,
  exportWidgets,
  grant,
  KCP,
  newConsumer,
  newProvider,
  SCHEMAS,
  tenantOf,
  through,
  WIDGETS,
  widget,
  widgetDefinition,
  widgetSchema,
  widgetVersion,
} from "../support/sharing.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const TENANTS = "/apis/tenancy.edgeplane.dev/v1/tenants";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const OLDER = "/apis/apis.kcp.io/v1alpha1";

describe("a bound kind", () => {
  test("is served as a custom kind from the moment that its binding is acknowledged", async () => {
    const consumer = await newConsumer(await newProvider());
    expect((await consumer.create(WIDGETS, widget("a"))).spec).toEqual({ size: 1 });
    expect((await consumer.post(WIDGETS, widget("b", { size: 2e6 }))).body.message).toContain("self < 1000000");
    expect((await consumer.patch(`${WIDGETS}/c?fieldManager=m`, "apply", widget("c"))).status).toBe(201);
    const { resources } = (await consumer.get("/apis/example.com/v1")).body;
    expect(resources.map(({ name }: Body) => name)).toEqual(["widgets", "widgets/status"]);
    const { components } = (await consumer.get("/openapi/v3/apis/example.com/v1")).body;
    expect(components.schemas["com.example.v1.Widget"].properties.spec.properties.size.default).toBe(1);
    expect((await consumer.get(CRDS)).body.items).toEqual([]);
    const binding = (await consumer.get(BINDING)).body;
    expect(binding.status).toMatchObject({ phase: "Bound", boundResources: [{ storageVersions: ["v1"] }] });
    expect(conditionIn(binding, "Ready").status).toBe("True");
  });

  test("owns other objects, counts against a quota and goes with its namespace", async () => {
    const consumer = await newConsumer(await newProvider());
    const quotas = "/api/v1/namespaces/default/resourcequotas";
    await consumer.create(quotas, { metadata: { name: "q" }, spec: { hard: { "count/widgets.example.com": "1" } } });
    await consumer.until(`${quotas}/q`, ({ body }) => body.status.used);
    const { apiVersion, kind, metadata } = await consumer.create(WIDGETS, widget("a"));
    expect((await consumer.post(WIDGETS, widget("b"))).body.message).toContain("exceeded quota");
    const ownerReferences = [{ apiVersion, kind, name: "a", uid: metadata.uid }];
    await consumer.create(CONFIG_MAPS, { metadata: { name: "child", ownerReferences } });
    await consumer.delete(`${WIDGETS}/a`);
    await consumer.until(`${CONFIG_MAPS}/child`, ({ status }) => status === 404);

    await consumer.create("/api/v1/namespaces", { metadata: { name: "other" } });
    await consumer.create(WIDGETS.replace("default", "other"), widget("a"));
    await consumer.delete("/api/v1/namespaces/other");
    await consumer.until(ALL_WIDGETS, ({ body }) => body.items.length === 0);
  });

  test("waits for a CRD or a binding that has its name, and then keeps the name from any CRD", async () => {
    const [first, second, consumer] = await Promise.all([newProvider(), newProvider(), newTenant()]);
    await consumer.create(CRDS, widgetDefinition());
    await consumer.create(`${KCP}/apibindings`, bindingTo(first));
    expect(conditionIn((await consumer.get(BINDING)).body, "Ready")).toMatchObject({
      status: "False",
      reason: "NamingConflicts",
      message: "the resource widgets.example.com is already defined by the CRD widgets.example.com",
    });
    await consumer.delete(`${CRDS}/widgets.example.com`);
    await consumer.until(BINDING, ({ body }) => body.status.phase === "Bound");
    expect((await consumer.post(CRDS, widgetDefinition())).body.message).toContain("by the APIBinding widgets");

    await consumer.create(`${KCP}/apibindings`, { ...bindingTo(second), metadata: { name: "second" } });
    const waiting = (await consumer.get(`${KCP}/apibindings/second`)).body;
    expect(conditionIn(waiting, "Ready").message).toContain("by the APIBinding widgets");
    await consumer.delete(BINDING);
    await consumer.until(`${KCP}/apibindings/second`, ({ body }) => body.status.phase === "Bound");
  });

  test("is judged by the provider's policies, with the provider's parameters and the consumer's name", async () => {
    const provider = await newProvider();
    const [banned, other] = await Promise.all([newConsumer(provider), newConsumer(provider)]);
    const group = "/apis/admissionregistration.k8s.io/v1";
    await provider.create(CONFIG_MAPS, { metadata: { name: "banned" }, data: { tenant: banned.name } });
    const everything = {
      apiGroups: ["*"],
      apiVersions: ["*"],
      operations: ["CREATE"],
      resources: ["widgets", "secrets"],
    };
    await provider.create(`${group}/validatingadmissionpolicies`, {
      metadata: { name: "ban" },
      spec: {
        paramKind: { apiVersion: "v1", kind: "ConfigMap" },
        matchConstraints: { resourceRules: [everything] },
        validations: [{ expression: "object.metadata.annotations['kcp.io/cluster'] != params.data.tenant" }],
      },
    });
    const paramRef = { name: "banned", namespace: "default", parameterNotFoundAction: "Deny" };
    await provider.create(`${group}/validatingadmissionpolicybindings`, {
      metadata: { name: "ban" },
      spec: { policyName: "ban", validationActions: ["Deny"], paramRef },
    });
    const disguised = widget("a", {}, { annotations: { "kcp.io/cluster": other.name } });
    expect((await banned.post(WIDGETS, disguised)).body.message).toContain("ValidatingAdmissionPolicy 'ban'");
    expect((await other.create(WIDGETS, widget("a"))).metadata.annotations).toBeUndefined();
    await banned.create("/api/v1/namespaces/default/secrets", { metadata: { name: "not-the-providers-business" } });
  });
});

describe("binding", () => {
  test("needs the verb bind, and a stranger cannot tell whether the export exists", async () => {
    const [provider, consumer] = await Promise.all([newProvider([], true), newTenant()]);
    const refusals = await Promise.all(
      ["widgets", "nothing"].map((name) => consumer.post(`${KCP}/apibindings`, bindingTo(provider, [], name))),
    );
    expect(refusals.map(({ status }) => status)).toEqual([403, 403]);
    expect(refusals[0]?.body.message.replaceAll("widgets", "nothing")).toBe(refusals[1]?.body.message);
    const rule = { resources: ["apiexports"], resourceNames: ["widgets"], verbs: ["bind"] };
    await grant(provider, "one", { kind: "User", name: `system:tenant:${consumer.name}` }, rule);
    await consumer.create(`${KCP}/apibindings`, bindingTo(provider));
    expect((await (await newTenant()).post(`${KCP}/apibindings`, bindingTo(provider))).status).toBe(403);
  });

  test("by a Tenant's spec needs no right, may come before the export, and cannot be undone from inside", async () => {
    const claim = { resource: "configmaps", verbs: ["get"] };
    const provider = await newTenant();
    const bindings = [{ path: provider.name, name: "widgets", acceptClaims: true }];
    const early = await newTenant({ bindings });
    expect(conditionIn((await early.get(BINDING)).body, "Ready").reason).toBe("APIExportNotFound");
    await exportWidgets(provider, [claim], true);
    for (const consumer of [early, await newTenant({ bindings })]) {
      await consumer.create(WIDGETS, widget("a"));
      expect((await consumer.get(BINDING)).body.status.appliedPermissionClaims).toMatchObject([claim]);
      expect((await consumer.delete(BINDING)).status).toBe(403);
      expect((await consumer.delete(`${OLDER}/apibindings`)).status).toBe(403);
      expect((await consumer.patch(BINDING, "merge", { spec: { permissionClaims: [] } })).status).toBe(403);
    }
    await rootTenant().patch(`${TENANTS}/${early.name}`, "merge", { spec: { bindings: null } });
    expect((await early.get(`${WIDGETS}/a`)).status).toBe(200);
    expect((await early.delete(BINDING)).status).toBe(200);
  });

  test("in v1alpha1 shows the same objects, and writing one back widens no claim", async () => {
    const claims = [
      { resource: "secrets", verbs: ["get"] },
      { resource: "configmaps", verbs: ["*"] },
    ];
    const provider = await newProvider(claims);
    expect((await provider.get(`${OLDER}/apiexports/widgets`)).body.spec).toEqual({
      latestResourceSchemas: ["one.widgets.example.com"],
      permissionClaims: [
        { group: "", resource: "secrets", verbs: ["get"] },
        { group: "", resource: "configmaps", all: true },
      ],
    });
    const consumer = await newTenant();
    const { spec, metadata } = bindingTo(provider, [{ resource: "configmaps", all: true, state: "Accepted" }]);
    await consumer.create(`${OLDER}/apibindings`, { metadata, spec });
    const stored = (await consumer.get(BINDING)).body;
    expect(stored.status.appliedPermissionClaims).toMatchObject([{ verbs: ["*"], selector: { matchAll: true } }]);
    await consumer.patch(BINDING, "merge", { spec: { permissionClaims: [accepted(claims[0] ?? {})] } });
    const older = (await consumer.get(`${OLDER}/apibindings/widgets`)).body;
    expect((await consumer.put(`${OLDER}/apibindings/widgets`, older)).body.metadata).toEqual(older.metadata);
    older.spec.permissionClaims = [{ resource: "secrets", state: "Accepted" }];
    expect((await consumer.put(`${OLDER}/apibindings/widgets`, older)).status).toBe(422);
  });

  test.each([
    ["apiexports", { identity: { secretRef: { name: "s" } } }, "spec.identity"],
    ["apiexports", { maximalPermissionPolicy: { local: {} } }, "spec.maximalPermissionPolicy"],
    ["apiexports", { resources: [{ ...exported("a")[0], storage: { virtual: {} } }] }, "storage.virtual"],
    ["apiexports", { permissionClaims: [{ resource: "pods", verbs: ["get"], identityHash: "h" }] }, "identityHash"],
    ["apiexports", { permissionClaims: [{ group: "a.b", resource: "things", verbs: ["get"] }] }, "built-in"],
    ["apibindings", { reference: { export: { path: "root:org", name: "e" } } }, "spec.reference.export.path"],
  ])("refuses %s with %j", async (plural, spec, cause) => {
    const { status, body } = await (await newTenant()).post(`${KCP}/${plural}`, { metadata: { name: "x" }, spec });
    expect([status, body.message]).toEqual([422, expect.stringContaining(cause)]);
  });
});

describe("an export", () => {
  test("has a slice of its own name with its URL", async () => {
    const provider = await newProvider();
    const slice = `${OLDER}/apiexportendpointslices/widgets`;
    const url = through(provider).url.replace("/clusters/*", "");
    expect((await provider.get(slice)).body.status.endpoints).toEqual([{ url }]);
    await provider.delete(slice);
    await provider.until(slice, ({ body }) => body.status?.endpoints);
    await provider.delete(EXPORT);
    await provider.until(slice, ({ status }) => status === 404);
  });

  test("brings a new schema to more consumers than one job reaches, and migrates their objects", async () => {
    const provider = await newProvider();
    const bindings = [{ path: provider.name, name: "widgets" }];
    const consumers = await Promise.all(Array.from({ length: 26 }, () => newTenantOf(rootTenant(), { bindings })));
    await Promise.all(consumers.map((consumer) => consumer.create(WIDGETS, widget("a", { size: 7 }))));
    await provider.until(EXPORT, ({ body }) => body.status.consumers.upToDate === 26);

    // Dropping the stored version at once is the hardest case.
    await provider.create(SCHEMAS, widgetSchema("two", { versions: [widgetVersion("v2")] }));
    await provider.patch(EXPORT, "merge", { spec: { resources: exported("two") } });
    expect((await through(provider).get(ALL_WIDGETS.replace("v1", "v2"))).status).toBe(200);
    const { body } = await provider.until(EXPORT, ({ body }) => body.status.consumers.upToDate === 26);
    expect(body.status.schemas).toEqual([{ name: "two.widgets.example.com", consumers: 26 }]);
    for (const consumer of consumers) {
      expect((await consumer.get(BINDING)).body.status.boundResources[0].storageVersions).toEqual(["v2"]);
      expect((await consumer.get(`${WIDGETS.replace("v1", "v2")}/a`)).body.spec.size).toBe(7);
    }
    expect(
      (await provider.patch(`${SCHEMAS}/two.widgets.example.com`, "merge", { spec: { scope: "Cluster" } })).status,
    ).toBe(422);
  });

  test("that is deleted, or drops a kind, leaves its consumers their objects", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    await consumer.create(WIDGETS, widget("a"));
    await provider.patch(EXPORT, "merge", { spec: { resources: [] } });
    expect((await through(provider, consumer).get(WIDGETS)).status).toBe(403);
    await provider.delete(EXPORT);
    await provider.delete(`${SCHEMAS}/one.widgets.example.com`);
    expect(conditionIn((await consumer.get(BINDING)).body, "Ready").reason).toBe("APIExportNotFound");
    await consumer.create(WIDGETS, widget("b"));

    await exportWidgets(provider, [], true);
    expect((await through(provider).get(ALL_WIDGETS)).body.items).toHaveLength(2);
  });

  test("is not inherited by whoever takes a deleted provider's name", async () => {
    const claim = { resource: "secrets", verbs: ["*"] };
    const provider = await newProvider([claim]);
    const consumer = await newConsumer(provider, [accepted(claim)]);
    await consumer.create(WIDGETS, widget("a"));
    const root = rootTenant();
    await root.delete(`${TENANTS}/${provider.name}`);
    await consumer.until(BINDING, ({ body }) => conditionIn(body, "Ready").reason === "APIExportNotFound");
    await root.until(`${TENANTS}/${provider.name}`, ({ status }) => status === 404);
    await root.create(TENANTS, { metadata: { name: provider.name } });
    const { status } = await root.create(`${TENANTS}/${provider.name}/token`, { spec: {} });
    const stranger = await exportWidgets(provider.as(status.token), [claim]);
    expect(conditionIn((await consumer.get(BINDING)).body, "Ready").reason).toBe("APIExportReplaced");
    expect((await through(stranger, consumer).get(WIDGETS)).status).toBe(403);
    expect((await through(stranger).get(ALL_WIDGETS)).body.items).toEqual([]);
    expect((await consumer.get(`${WIDGETS}/a`)).status).toBe(200);
  });
});

describe("a consumer that leaves", () => {
  test("by deleting its binding loses its objects, once the provider has let them go", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    await consumer.create(WIDGETS, widget("held", {}, { finalizers: ["example.com/held"] }));
    await consumer.create(WIDGETS, widget("free"));
    await consumer.delete(BINDING);
    expect((await consumer.post(WIDGETS, widget("late"))).status).toBe(403);
    await through(provider).until(
      ALL_WIDGETS,
      ({ body: { items } }) => items.length === 1 && items[0].metadata.deletionTimestamp,
    );
    expect((await consumer.get(BINDING)).status).toBe(200);
    await through(provider, consumer).patch(`${WIDGETS}/held`, "merge", { metadata: { finalizers: null } });
    await consumer.until(BINDING, ({ status }) => status === 404);
    expect((await consumer.get(WIDGETS)).status).toBe(404);
    await through(provider).until(`${KCP}/apibindings`, ({ body }) => body.items.length === 0);
    await provider.until(EXPORT, ({ body }) => body.status.consumers.total === 0);
  });

  test("by being deleted leaves no copy behind", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    await consumer.create(WIDGETS, widget("a"));
    const watch = await through(provider).watch(`${ALL_WIDGETS}?watch=1`);
    expect(tenantOf((await watch.next())?.object)).toBe(consumer.name);
    await rootTenant().delete(`${TENANTS}/${consumer.name}`);
    expect((await watch.next())?.type).toBe("DELETED");
    watch.close();
    await provider.until(EXPORT, ({ body }) => body.status.consumers.total === 0);
  });
});
