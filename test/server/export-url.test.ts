import { describe, expect, test } from "vitest";
import { type Api, type Body, newTenant } from "../support/server.ts";
import {
  ALL_WIDGETS,
  accepted,
  BINDING,
  bindingTo,
  EXPORT,
  grant,
  KCP,
  newConsumer,
  newProvider,
  tenantOf,
  through,
  WIDGETS,
  widget,
} from "../support/sharing.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const SECRETS = "/api/v1/namespaces/default/secrets";
const SHARED = { matchLabels: { shared: "yes" } };

const labelled = (name: string): Body => ({ metadata: { name, labels: SHARED.matchLabels } });
const placesOf = (objects: Body[]): string[] => objects.map((one) => `${tenantOf(one)}/${one.metadata.name}`).sort();

async function copied(all: Api, path: string, count: number): Promise<Body> {
  return (await all.until(path, ({ body }) => body.items?.length === count)).body;
}

async function accountOf(provider: Api, verbs: string[]): Promise<Api> {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await provider.create(accounts, { metadata: { name: "controller" } });
  const subject = { kind: "ServiceAccount", namespace: "default", name: "controller" };
  await grant(provider, "content", subject, { resources: ["apiexports/content"], resourceNames: ["widgets"], verbs });
  return provider.as((await provider.create(`${accounts}/controller/token`, { spec: {} })).status.token);
}

describe("below clusters/*", () => {
  test("lists all consumers' objects, with selectors and in stable pages", async () => {
    const provider = await newProvider();
    const [one, two] = await Promise.all([newConsumer(provider), newConsumer(provider)]);
    await one.create("/api/v1/namespaces", { metadata: { name: "other" } });
    await one.create(WIDGETS.replace("default", "other"), widget("a", { color: "red" }));
    await one.create(WIDGETS, widget("a", {}, { annotations: { "kcp.io/cluster": two.name } }));
    await two.create(WIDGETS, widget("b", {}, { labels: { tier: "gold" } }));
    const all = through(provider);
    const whole = await copied(all, ALL_WIDGETS, 3);
    expect(placesOf(whole.items)).toEqual([`${one.name}/a`, `${one.name}/a`, `${two.name}/b`].sort());
    const counts = async (path: string) => (await all.get(path)).body.items.length;
    expect(await counts(WIDGETS)).toBe(2);
    expect(await counts(`${ALL_WIDGETS}?labelSelector=tier=gold`)).toBe(1);
    expect(await counts(`${ALL_WIDGETS}?fieldSelector=metadata.name=a`)).toBe(2);
    expect(await counts(`${ALL_WIDGETS}?fieldSelector=metadata.namespace!=default,spec.color=red`)).toBe(1);

    const first = (await all.get(`${ALL_WIDGETS}?limit=2`)).body;
    await Promise.all([one, two].map((consumer) => consumer.delete(WIDGETS)));
    await copied(all, ALL_WIDGETS, 1);
    const second = (await all.get(`${ALL_WIDGETS}?limit=2&continue=${first.metadata.continue}`)).body;
    expect([...first.items, ...second.items]).toEqual(whole.items);
    expect(second.metadata.resourceVersion).toBe(first.metadata.resourceVersion);
  });

  test("an object's resourceVersion grows, resumes a watch, and guards an update in its consumer", async () => {
    const provider = await newProvider();
    const [busy, quiet] = await Promise.all([newConsumer(provider), newConsumer(provider)]);
    const all = through(provider);
    const list = (await all.get(ALL_WIDGETS)).body;
    const watch = await all.watch(`${ALL_WIDGETS}?watch=1&resourceVersion=${list.metadata.resourceVersion}`);
    await busy.create(WIDGETS, widget("a"));
    for (let size = 2; size <= 30; size++) await busy.patch(`${WIDGETS}/a`, "merge", { spec: { size } });
    const events = await watch.take(30);
    await quiet.create(WIDGETS, widget("a"));
    events.push(...(await watch.take(1)));
    watch.close();
    expect(events.map(({ object }) => object.spec.size)).toEqual([...Array.from({ length: 30 }, (_, i) => i + 1), 1]);
    const versions = [list, ...events.map(({ object }) => object)].map(({ metadata }) =>
      BigInt(metadata.resourceVersion),
    );
    expect(versions.every((version, i) => i === 0 || version > (versions[i - 1] as bigint))).toBe(true);

    const resumed = await all.watch(`${ALL_WIDGETS}?watch=1&resourceVersion=${versions[29]}`);
    expect(await resumed.take(2)).toEqual(events.slice(29));
    resumed.close();

    const ofList = `${WIDGETS}?watch=1&resourceVersion=${list.metadata.resourceVersion}`;
    expect((await through(provider, busy).get(ofList)).status).toBe(410);

    const [stale, current] = [events[28]?.object, events[29]?.object];
    const inBusy = through(provider, busy);
    expect((await inBusy.put(`${WIDGETS}/a`, stale)).status).toBe(409);
    expect((await inBusy.delete(`${WIDGETS}/a`, { preconditions: stale.metadata })).status).toBe(409);
    const stored = (await busy.get(`${WIDGETS}/a`)).body;
    expect(tenantOf((await inBusy.put(`${WIDGETS}/a`, current)).body)).toBe(busy.name);
    expect((await busy.get(`${WIDGETS}/a`)).body).toEqual(stored);
    expect((await inBusy.put(`${WIDGETS}/a/status`, { ...current, status: { ok: true } })).status).toBe(200);
    expect((await busy.get(`${WIDGETS}/a`)).body.metadata.annotations).toBeUndefined();
    const resourceVersion = events[30]?.object.metadata.resourceVersion;
    expect((await through(provider, quiet).delete(`${WIDGETS}/a`, { preconditions: { resourceVersion } })).status).toBe(
      200,
    );
    expect((await all.get(`${ALL_WIDGETS}?watch=1&resourceVersion=${stored.metadata.resourceVersion}`)).status).toBe(
      410,
    );
  });

  test("serves a watch-list over a WebSocket, and bindings in v1alpha1", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    await consumer.create(`${KCP}/apibindings`, { ...bindingTo(await newProvider()), metadata: { name: "another" } });
    const query = "watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    const url = `${through(provider).url.replace("https", "wss")}/apis/apis.kcp.io/v1alpha1/apibindings?${query}`;
    const headers = { authorization: `Bearer ${provider.token}`, origin: "https://example.com" };
    const socket = new WebSocket(url, { headers } as never);
    const events: Body[] = [];
    await new Promise((done) =>
      socket.addEventListener("message", ({ data }) => events.push(JSON.parse(data)) === 2 && done(0)),
    );
    socket.close();
    const [added, bookmark] = events;
    expect([added.object.apiVersion, added.object.status.phase, tenantOf(added.object)]).toEqual([
      "apis.kcp.io/v1alpha1",
      "Bound",
      consumer.name,
    ]);
    expect(bookmark.object.metadata.annotations).toEqual({ "k8s.io/initial-events-end": "true" });
    expect(BigInt(bookmark.object.metadata.resourceVersion)).toBeGreaterThan(
      BigInt(added.object.metadata.resourceVersion),
    );
  });
});

describe("a claim", () => {
  const claim = { resource: "secrets", verbs: ["*"] };

  test("reaches only the objects that its selector picks", async () => {
    const provider = await newProvider([claim]);
    const consumer = await newConsumer(provider, [accepted(claim, SHARED)]);
    await consumer.create(SECRETS, { metadata: { name: "private" }, stringData: { key: "hidden" } });
    await consumer.create(SECRETS, { ...labelled("shared"), stringData: { key: "shown" } });
    const inside = through(provider, consumer);
    const answers = await Promise.all([
      inside.get(`${SECRETS}/private`),
      inside.put(`${SECRETS}/private`, labelled("private")),
      inside.patch(`${SECRETS}/private`, "json", [{ op: "test", path: "/data/key", value: "" }]),
      inside.patch(`${SECRETS}/private?fieldManager=m`, "apply", {
        apiVersion: "v1",
        kind: "Secret",
        ...labelled("private"),
      }),
      inside.delete(`${SECRETS}/private`),
      inside.post(SECRETS, { metadata: { name: "unlabelled" } }),
      inside.patch(`${SECRETS}/shared`, "merge", { metadata: { labels: null } }),
      inside.get(`${SECRETS}/shared?history=true`),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 404, 404, 403, 403, 400]);
    expect((await inside.get(`${SECRETS}?labelSelector=!shared`)).body.items).toEqual([]);
    expect((await inside.get(`${SECRETS}/shared`)).body.data).toEqual({ key: btoa("shown") });
    const { items } = await copied(through(provider), "/api/v1/secrets?fieldSelector=type=Opaque", 1);
    expect(items[0].data).toEqual({ key: btoa("shown") });

    await consumer.patch(`${SECRETS}/shared`, "merge", { metadata: { labels: null } });
    await copied(through(provider), "/api/v1/secrets", 0);
    await inside.create(SECRETS, labelled("made"));
    await inside.delete(SECRETS);
    expect((await consumer.get(SECRETS)).body.items.map(({ metadata }: Body) => metadata.name)).toEqual([
      "private",
      "shared",
    ]);
  });

  test("gives only the verbs that are both asked for and accepted", async () => {
    const provider = await newProvider([{ resource: "configmaps", verbs: ["get", "patch", "list", "watch"] }]);
    const consumer = await newConsumer(provider, [
      accepted({ resource: "configmaps", verbs: ["get", "patch", "delete"] }),
      accepted(claim),
    ]);
    await consumer.create(CONFIG_MAPS, { metadata: { name: "a" } });
    const inside = through(provider, consumer);
    const answers = await Promise.all([
      inside.get(`${CONFIG_MAPS}/a`),
      inside.get(CONFIG_MAPS),
      inside.delete(`${CONFIG_MAPS}/a`),
      inside.patch(`${CONFIG_MAPS}/b?fieldManager=m`, "apply", {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "b" },
      }),
      inside.get(SECRETS),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 403, 403]);
    expect((await through(provider).get("/api/v1/configmaps")).body.items).toEqual([]);
  });

  test.each([
    ["withdrawn", [], 0],
    ["narrowed", [accepted(claim, SHARED)], 1],
  ])("that is %s holds before the change is acknowledged", async (_how, permissionClaims, left) => {
    const provider = await newProvider([claim]);
    const consumer = await newConsumer(provider, [accepted(claim)]);
    // More than one sweep takes away.
    for (let start = 0; start < 520; start += 40)
      await Promise.all(
        Array.from({ length: 40 }, (_, i) => consumer.create(SECRETS, { metadata: { name: `s${start + i}` } })),
      );
    await consumer.create(SECRETS, labelled("shared"));
    const { metadata } = await copied(through(provider), "/api/v1/secrets", 521);
    const inside = await through(provider, consumer).watch(
      `${SECRETS}?watch=1&resourceVersion=${(await consumer.get(SECRETS)).body.metadata.resourceVersion}`,
    );
    await consumer.patch(BINDING, "merge", { spec: { permissionClaims } });
    expect((await through(provider).get("/api/v1/secrets")).body.items).toHaveLength(left);
    await consumer.create(SECRETS, { metadata: { name: "later" } });
    expect(await inside.next()).toBeUndefined();
    const across = await through(provider).watch(`/api/v1/secrets?watch=1&resourceVersion=${metadata.resourceVersion}`);
    expect(new Set((await across.take(521 - left)).map(({ type }) => type))).toEqual(new Set(["DELETED"]));
    across.close();
  });

  test("on Events covers those of either group, which lie in a store of their own", async () => {
    const events = { group: "events.k8s.io", resource: "events", verbs: ["*"] };
    const provider = await newProvider([events]);
    const consumer = await newConsumer(provider, [accepted(events)]);
    const involvedObject = { kind: "Pod", namespace: "default", name: "p" };
    await consumer.create("/api/v1/namespaces/default/events", {
      metadata: { name: "e" },
      involvedObject,
      message: "hello",
    });
    const { items } = await copied(
      through(provider),
      "/apis/events.k8s.io/v1/events?fieldSelector=regarding.name=p",
      1,
    );
    expect(items[0].note).toBe("hello");
  });

  test("on Deployments, whose annotations count as a change, is not upset by the tenant's name", async () => {
    const deployments = { group: "apps", resource: "deployments", verbs: ["*"] };
    const provider = await newProvider([deployments]);
    const inside = through(provider, await newConsumer(provider, [accepted(deployments)]));
    const template = { ...labelled("a"), spec: { containers: [{ name: "c", image: "i" }] } };
    const deployment = { metadata: { name: "a" }, spec: { selector: SHARED, template } };
    const path = "/apis/apps/v1/namespaces/default/deployments";
    const { metadata } = await inside.create(path, deployment);
    expect((await inside.put(`${path}/a`, deployment)).body.metadata).toEqual(metadata);
  });

  test("is accepted only by someone who has the rights that it gives", async () => {
    const [provider, consumer] = await Promise.all([newProvider([claim]), newTenant()]);
    await grant(consumer, "binder", { kind: "User", name: "ann" }, { resources: ["apibindings"], verbs: ["create"] });
    const asAnn = (claims: object[]) =>
      consumer.post(`${KCP}/apibindings`, bindingTo(provider, claims), { "impersonate-user": "ann" });
    expect((await asAnn([accepted(claim)])).body.message).toContain('the user "ann" cannot create secrets');
    expect((await asAnn([{ ...accepted(claim), state: "Rejected" }])).status).toBe(201);
  });
});

describe("the export's URL", () => {
  test("takes only the provider's tokens, with the verb on apiexports/content", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    const reader = await accountOf(provider, ["list", "watch"]);
    const statuses = async (api: Api) =>
      [await api.get("/apis"), await api.get(WIDGETS), await api.post(WIDGETS, widget("a"))].map(
        ({ status }) => status,
      );
    expect(await statuses(through(reader, consumer))).toEqual([200, 200, 403]);
    expect(await statuses(through(provider, consumer))).toEqual([200, 200, 201]);
    expect(await statuses(through(provider))).toEqual([200, 200, 403]);
    expect(await statuses(through(provider, await newTenant()))).toEqual([403, 403, 403]);
    for (const place of [consumer, undefined]) {
      expect(await statuses(through(provider.as(consumer.token), place))).toEqual([401, 401, 401]);
      expect(await statuses(through(provider.as(""), place))).toEqual([403, 403, 403]);
    }
  });

  test.each(["/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/content", EXPORT])(
    "ends its watches when %s is deleted",
    async (path) => {
      const provider = await newProvider();
      const consumer = await newConsumer(provider);
      const reader = await accountOf(provider, ["watch"]);
      const watches = await Promise.all(
        [consumer, undefined].map((place) => through(reader, place).watch(`${WIDGETS}?watch=1`)),
      );
      expect(watches.map(({ status }) => status)).toEqual([200, 200]);
      await provider.delete(path);
      expect(await Promise.all(watches.map((watch) => watch.next()))).toEqual([undefined, undefined]);
    },
  );

  test("names the provider in the consumer's audit trail", async () => {
    const provider = await newProvider();
    const consumer = await newConsumer(provider);
    await through(await accountOf(provider, ["create"]), consumer).create(WIDGETS, widget("a"));
    const { items } = (await consumer.get("/audit")).body;
    expect(
      items.filter(({ objectRef }: Body) => objectRef?.resource === "widgets").map(({ user }: Body) => user),
    ).toMatchObject([
      {
        username: `system:apiexport:${provider.name}:widgets`,
        extra: { "apis.kcp.io/provider-user": ["system:serviceaccount:default:controller"] },
      },
    ]);
  });
});
