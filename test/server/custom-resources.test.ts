import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { httpsServer } from "../support/https.ts";
import { type Api, type Body, newTenant, type PrivateServer, privateServer } from "../support/server.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const CRD = `${CRDS}/widgets.example.com`;
const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

const version = (name: string, spec: object = anything, rest?: object) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
  ...rest,
});
const crd = (spec?: object, plural = "widgets", kind = "Widget") => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.example.com` },
  spec: { group: "example.com", scope: "Namespaced", names: { plural, kind }, versions: [version("v1")], ...spec },
});
const widgets = (name = "v1", namespace = "default") => `/apis/example.com/${name}/namespaces/${namespace}/widgets`;
const widget = (name: string, spec: object = {}, metadata?: object) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name, ...metadata },
  spec,
});
const names = ({ items }: Body) => items.map((item: Body) => item.metadata.name);
const isGone = ({ status }: { status: number }) => status === 404;

describe.each([
  ["in the main store", {}],
  ["in a store of its own", { ownStores: ["example.com"] }],
])("a custom group %s", (_, tenant) => {
  async function withWidgets(count = 0): Promise<Api> {
    const api = await newTenant(tenant);
    await api.create(CRDS, crd());
    for (let start = 0; start < count; start += 20) {
      const batch = Array.from({ length: Math.min(20, count - start) }, (_, i) => widget(`w${start + i}`));
      await Promise.all(batch.map((object) => api.create(widgets(), object)));
    }
    return api;
  }

  test("is served, and held to a changed schema, from the moment of the answer", async () => {
    const api = await withWidgets(1);
    expect((await api.get("/apis/example.com/v1")).body.resources).toMatchObject([{ name: "widgets", kind: "Widget" }]);
    await api.patch(CRD, "merge", { spec: { versions: [version("v1", { ...anything, required: ["size"] })] } });
    expect((await api.post(widgets(), widget("a"))).status).toBe(422);
  });

  test("pages show the revision of the first", async () => {
    const api = await withWidgets(3);
    const { body: first } = await api.get(`${widgets()}?limit=2`);
    await api.delete(`${widgets()}/w2`);
    const { body: second } = await api.get(`${widgets()}?limit=2&continue=${first.metadata.continue}`);
    expect([...names(first), ...names(second)]).toEqual(["w0", "w1", "w2"]);
  });

  test("a watch follows objects into and out of a selectable field", async () => {
    const api = await newTenant(tenant);
    const spec = { type: "object", properties: { colour: { type: "string" } } };
    await api.create(
      CRDS,
      crd({ versions: [version("v1", spec, { selectableFields: [{ jsonPath: ".spec.colour" }] })] }),
    );
    const watch = await api.watch(`${widgets()}?watch=1&fieldSelector=spec.colour%3Dred`);
    await api.create(widgets(), widget("a", { colour: "blue" }));
    for (const colour of ["red", "green"]) await api.patch(`${widgets()}/a`, "merge", { spec: { colour } });
    await api.create(widgets(), widget("b", { colour: "red" }));
    const events = await watch.take(3);
    expect(events.map(({ type, object }) => `${type} ${object.metadata.name}`)).toEqual([
      "ADDED a",
      "DELETED a",
      "ADDED b",
    ]);
    watch.close();
  });

  test("deleting the CRD deletes more objects than one batch holds, then ends the watch", async () => {
    const api = await withWidgets(260);
    const { resourceVersion } = (await api.get(`${widgets()}?limit=1`)).body.metadata;
    const watch = await api.watch(`${widgets()}?watch=1&resourceVersion=${resourceVersion}`);
    await api.delete(CRD);
    expect(new Set((await watch.take(260)).map(({ type }) => type))).toEqual(new Set(["DELETED"]));
    expect(await watch.next()).toBeUndefined();
    await api.until(CRD, isGone);
    await api.create(CRDS, crd());
    expect(names((await api.get(widgets())).body)).toEqual([]);
  });

  test("a slow watcher still gets every deletion before its watch ends", async () => {
    const api = await withWidgets();
    for (let i = 0; i < 30; i++) await api.create(widgets(), widget(`w${i}`, { text: "x".repeat(500_000) }));
    const unread = await api.fetch(`${widgets()}?watch=1`);
    await api.delete(CRD);
    await api.until(CRD, isGone);
    expect((await unread.text()).match(/"type":"DELETED"/g)).toHaveLength(30);
  });

  test("deleting the CRD waits for finalizers, even if no version is served", async () => {
    const api = await withWidgets(1);
    await api.create(widgets(), widget("held", {}, { finalizers: ["example.com/hold"] }));
    await api.patch(CRD, "merge", { spec: { versions: [version("v1", anything, { served: false })] } });
    await api.delete(CRD);
    await api.until(CRD, ({ body }) => body.status.conditions.at(-1).reason === "InstanceDeletionInProgress");
    await api.patch(CRD, "merge", { spec: { versions: [version("v1")] } });
    await api.until(widgets(), ({ body }) => body.items.length === 1 && body.items[0].metadata.deletionTimestamp);
    expect((await api.post(widgets(), widget("late"))).status).toBe(403);
    await api.patch(`${widgets()}/held`, "merge", { metadata: { finalizers: null } });
    await api.until(CRD, isGone);
  });

  test("deleting a namespace deletes its custom objects", async () => {
    const api = await withWidgets(1);
    await api.create("/api/v1/namespaces", { metadata: { name: "doomed" } });
    await api.create(widgets("v1", "doomed"), widget("a"));
    await api.delete("/api/v1/namespaces/doomed");
    await api.until("/api/v1/namespaces/doomed", isGone);
    expect(names((await api.get("/apis/example.com/v1/widgets")).body)).toEqual(["w0"]);
  });
});

test("of CRDs that ask for one kind at once, exactly one gets it", async () => {
  const api = await newTenant();
  const plurals = ["as", "bs", "cs", "ds"];
  await Promise.all(plurals.map((plural) => api.create(CRDS, crd({}, plural))));
  const { body } = await api.until(CRDS, ({ body }) => body.items.every((item: Body) => item.status.conditions));
  const holders = body.items.filter((item: Body) => item.status.acceptedNames.kind);
  expect(holders).toHaveLength(1);
  expect((await api.get("/apis/example.com/v1")).body.resources).toMatchObject([
    { name: holders[0].spec.names.plural },
  ]);
});

describe("conversion by webhook", () => {
  let server: PrivateServer;
  beforeAll(async () => {
    server = await privateServer({ options: { allowPrivateAddresses: true } });
  });
  afterAll(() => server.stop());

  /** v1 has `size`, and v2 has `count`. */
  async function converted(spoil: (response: Body) => void = () => {}) {
    const batches: number[] = [];
    const webhook = await httpsServer(async (request, answer) => {
      const { apiVersion, kind, request: review }: Body = await json(request);
      batches.push(review.objects.length);
      const convertedObjects = review.objects.map(({ spec = {}, ...object }: Body) => ({
        ...object,
        apiVersion: review.desiredAPIVersion,
        spec: { size: spec.count, count: spec.size, unknown: 1 },
      }));
      const response = { uid: review.uid, result: { status: "Success" }, convertedObjects };
      spoil(response);
      answer.end(JSON.stringify({ apiVersion, kind, response }));
    });
    const api = await server.newTenant();
    const having = (name: string) => ({ type: "object", properties: { [name]: { type: "integer" } } });
    const clientConfig = { url: webhook.url, caBundle: webhook.caBundle };
    const conversion = { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } };
    await api.create(
      CRDS,
      crd({
        conversion,
        versions: [
          version("v1", having("size")),
          version("v2", having("count"), { selectableFields: [{ jsonPath: ".spec.count" }] }),
        ],
      }),
    );
    return { api, batches, [Symbol.dispose]: webhook[Symbol.dispose] };
  }

  test("a list takes one call, and the storage version none", async () => {
    using setup = await converted();
    const { api, batches } = setup;
    for (const size of [1, 2, 3]) await api.create(widgets(), widget(`w${size}`, { size }));
    await api.get(widgets());
    const { body } = await api.get(widgets("v2"));
    expect(body.items.map((item: Body) => item.spec)).toEqual([{ count: 1 }, { count: 2 }, { count: 3 }]);
    expect(batches).toEqual([3]);
  });

  test("writes, watches and apply go through it", async () => {
    using setup = await converted();
    const { api } = setup;
    const watch = await api.watch(`${widgets("v2")}?watch=1`);
    const v2 = { ...widget("a", { count: 1 }), apiVersion: "example.com/v2" };
    expect((await api.patch(`${widgets("v2")}/a?fieldManager=two`, "apply", v2)).body.spec).toEqual({ count: 1 });
    expect((await api.get(`${widgets()}/a`)).body.spec).toEqual({ size: 1 });
    expect((await watch.next())?.object).toMatchObject(v2);
    expect((await api.patch(`${widgets()}/a?fieldManager=one`, "apply", widget("a", { size: 2 }))).status).toBe(409);
    watch.close();
  });

  test("a field selector sees the converted object, in lists and watches", async () => {
    using setup = await converted();
    const { api } = setup;
    for (const size of [1, 2]) await api.create(widgets(), widget(`w${size}`, { size }));
    const selected = `${widgets("v2")}?fieldSelector=spec.count%3D2`;
    expect(names((await api.get(selected)).body)).toEqual(["w2"]);

    const watch = await api.watch(`${selected}&watch=1`);
    for (const size of [3, 2]) await api.patch(`${widgets()}/w1`, "merge", { spec: { size } });
    await api.patch(`${widgets()}/w1`, "merge", { metadata: { labels: { a: "b" } } });
    await api.patch(`${widgets()}/w2`, "merge", { spec: { size: 4 } });
    for (const name of ["w2", "w1"]) await api.delete(`${widgets()}/${name}`);
    const events = (await watch.take(5)).map(
      ({ type, object }) => `${type} ${object.metadata.name} ${object.spec.count}`,
    );
    expect(events).toEqual(["ADDED w2 2", "ADDED w1 2", "MODIFIED w1 2", "DELETED w2 2", "DELETED w1 2"]);
    watch.close();
  });

  test("it may change labels, but no other metadata", async () => {
    using setup = await converted(({ convertedObjects: [{ metadata }] }) =>
      Object.assign(metadata, { labels: { a: "b" }, finalizers: ["a/b"] }),
    );
    await setup.api.create(widgets(), widget("a"));
    const { metadata } = (await setup.api.get(`${widgets("v2")}/a`)).body;
    expect([metadata.labels, metadata.finalizers]).toEqual([{ a: "b" }, undefined]);
  });

  test.each<[string, (response: Body) => unknown]>([
    ["out of order", (response) => Object.assign(response.result, { status: "Failure", message: "out of order" })],
    ["expected response.uid", (response) => Object.assign(response, { uid: "other" })],
    ["returned 0 objects", (response) => response.convertedObjects.pop()],
    ["must have the same name", (response) => Object.assign(response.convertedObjects[0].metadata, { name: "b" })],
    ["not an object", (response) => response.convertedObjects.fill(null)],
  ])("a bad answer fails the request: %s", async (message, spoil) => {
    using setup = await converted(spoil);
    await setup.api.create(widgets(), widget("a"));
    const { status, body } = await setup.api.get(`${widgets("v2")}/a`);
    expect([status, body.message]).toEqual([500, expect.stringContaining(message)]);
    // Deleting the CRD works in the storage version, so a broken webhook does not hold it up.
    await setup.api.delete(CRD);
    await setup.api.until(CRD, isGone);
  });
});
