import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Client } from "../../client/index.ts";
import { eventExpiry } from "../../controllers/event-expiry.ts";
import { garbageCollection } from "../../controllers/garbage/index.ts";
import { FaultyServer, until } from "../faults/faulty-server.ts";
import { configMaps, leases, NAMESPACES, named, ownedBy, repeat, untilGone } from "../support/objects.ts";
import { type Api, scratchDir } from "../support/server.ts";
import { ADMISSION, rule } from "../support/webhooks.ts";

const PODS = `${NAMESPACES}/default/pods`;
const HELD = { finalizers: ["example.com/hold"] };

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server?.stop());

const release = (api: Api, path: string) => api.patch(path, "merge", { metadata: { finalizers: null } });
const untilEmpty = (api: Api, path: string) => api.until(path, ({ body }) => body.items?.length === 0);

async function createPod(api: Api, name: string, metadata: object, nodeName?: string) {
  await api.until(`${NAMESPACES}/default/serviceaccounts/default`, ({ status }) => status === 200);
  return api.create(PODS, { ...named(name, metadata), spec: { nodeName, containers: [{ name: "c", image: "i" }] } });
}

describe("garbage collection", () => {
  const ACROSS = [
    ["main", "leases", configMaps(), leases()],
    ["leases", "main", leases(), configMaps()],
  ];

  test("an owner whose kind is not served needs no retries: its CRD has the dependents collected", async () => {
    const { api } = await server.newTenant();
    const lamp = { apiVersion: "example.com/v1", kind: "Lamp", metadata: { name: "a", uid: "1" } };
    const inventory = { resourceOfKind() {}, awaitKind() {}, dependentsOf: () => [{}] };
    const job = JSON.stringify({ ...lamp, ...lamp.metadata });
    expect(await garbageCollection.reconcile(job, { inventory } as never)).toBeUndefined();

    for (const path of [configMaps(), leases()]) {
      await api.create(path, named("lit", ownedBy(lamp)));
      await api.create(
        path,
        named("orphan", ownedBy({ ...lamp, apiVersion: "v1", kind: "Secret", metadata: { name: "b", uid: "2" } })),
      );
      await untilGone(api, `${path}/orphan`);
      expect((await api.get(`${path}/lit`)).status).toBe(200);
    }
    const versions = [{ name: "v2", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
    await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      ...named("lamps.example.com"),
      spec: { group: "example.com", scope: "Namespaced", names: { kind: "Lamp", plural: "lamps" }, versions },
    });
    for (const path of [configMaps(), leases()]) await untilGone(api, `${path}/lit`);
  });

  test("owners of unknown kinds take no room, and leave nothing behind", async () => {
    const { api, store } = await server.newTenant();
    const count = async (rows: string) => (await store().call("query", `SELECT count(*) AS n FROM ${rows}`))[0].n;
    await api.create(configMaps(), named("first"));
    const before = await count("objects");
    const owner = (i: number) => ({ apiVersion: "example.com/v1", kind: `Kind${i}`, name: "a", uid: `${i}` });
    await api.create(configMaps(), named("owned", { ownerReferences: Array.from({ length: 80 }, (_, i) => owner(i)) }));
    await until(async () => (await count("jobs WHERE kind = 'garbage-collection'")) === 0);
    expect(await count("objects")).toBe(before + 1);
    await api.delete(`${configMaps()}/owned`);
    expect([await count("objects"), await count("terms")]).toEqual([before, 0]);
  });

  test.each(ACROSS)("an owner in %s takes its dependents in %s with it", async (_from, _to, owners, dependents) => {
    const { api } = await server.newTenant();
    const owner = await api.create(owners, named("owner"));
    await repeat(20, (i) => api.create(dependents, named(`d${i}`, { ...ownedBy(owner), labels: { owned: "" } })));
    // Once an orphan that came later has gone, the owner has been looked at and found alive.
    const absent = { ...owner, metadata: { name: "absent", uid: "0" } };
    await api.create(dependents, named("orphan", ownedBy(absent)));
    await untilGone(api, `${dependents}/orphan`);
    expect((await api.get(`${dependents}?labelSelector=owned`)).body.items).toHaveLength(20);
    await api.delete(`${owners}/owner`);
    await untilEmpty(api, `${dependents}?labelSelector=owned`);
  });

  test.each(ACROSS)(
    "an owner in %s waits for, or orphans, a dependent in %s",
    async (_from, _to, owners, dependents) => {
      const { api } = await server.newTenant();
      for (const propagationPolicy of ["Foreground", "Orphan"]) {
        const name = propagationPolicy.toLowerCase();
        await api.create(dependents, named(name, { ...ownedBy(await api.create(owners, named(name))), ...HELD }));
        await api.delete(`${owners}/${name}`, { propagationPolicy });
      }
      await untilGone(api, `${owners}/orphan`);
      expect((await api.get(`${dependents}/orphan`)).body.metadata).not.toHaveProperty("ownerReferences");
      await api.until(`${dependents}/foreground`, ({ body }) => body.metadata.deletionTimestamp);
      expect((await api.get(`${owners}/foreground`)).status).toBe(200);
      await release(api, `${dependents}/foreground`);
      await untilGone(api, `${owners}/foreground`);
    },
  );

  test.each([1, 2, 5])("a ring of %i that block each other is deleted in the foreground", async (size) => {
    const { api } = await server.newTenant();
    const pathOf = (i: number) => (i % 2 ? leases() : configMaps());
    const ring = [];
    for (let i = 0; i < size; i++) ring.push(await api.create(pathOf(i), named(`r${i}`)));
    await repeat(size, (i) => api.patch(`${pathOf(i)}/r${i}`, "merge", { metadata: ownedBy(ring.at(i - 1)) }));
    await api.delete(`${pathOf(0)}/r0`, { propagationPolicy: "Foreground" });
    await repeat(size, (i) => untilGone(api, `${pathOf(i)}/r${i}`));
  });

  test("a pod that was marked but not yet removed when the runtime was killed is still collected", async () => {
    const { api, store } = await server.newTenant();
    await createPod(api, "owned", ownedBy(await api.create(configMaps(), named("owner"))));
    // Only a removal drops the owner's term.
    const removal = await store().inject({ effect: "hold", method: "commit", mentions: '"dropsTerms"' });
    await api.delete(`${configMaps()}/owner`);
    await removal.struck();
    await server.kill();
    await untilGone(api, `${PODS}/owned`);
  });

  test("jobs whose alarm the runtime gave up on run after the next write", async () => {
    const { api, store } = await server.newTenant();
    await api.create(leases(), named("owned", ownedBy(await api.create(leases(), named("owner")))));
    await store("leases").call("query", "UPDATE jobs SET due = 1");
    await store("leases").call("setAlarm", null);
    await store("leases").abort();
    await api.delete(`${leases()}/owner`);
    await untilGone(api, `${leases()}/owned`);
  });
});

test("an Event expires an hour after it was last written", async () => {
  const { api, store } = await server.newTenant();
  const path = `${NAMESPACES}/default/events`;
  const { metadata } = await api.create(path, { ...named("e"), involvedObject: { namespace: "default" } });
  const minutesLater = (minutes: number) => Date.parse(metadata.creationTimestamp) + minutes * 60_000;
  const [job] = await store("events").call("query", `SELECT key, due FROM jobs WHERE kind = '${eventExpiry.name}'`);
  expect(job.due).toBeGreaterThanOrEqual(minutesLater(60));

  const client = new Client({ server: api.url, token: api.token });
  const runAt = (minutes: number) => eventExpiry.reconcile(job.key, { client, now: () => minutesLater(minutes) });
  expect(await runAt(59)).toBeGreaterThanOrEqual(minutesLater(60));
  expect((await api.get(`${path}/e`)).status).toBe(200);
  expect(await runAt(62)).toBeUndefined();
  expect((await api.get(`${path}/e`)).status).toBe(404);
});

test("Events that a policy or a finalizer keeps do not keep the others of their namespace", async () => {
  const { api } = await server.newTenant();
  const path = `${NAMESPACES}/default/events`;
  const create = (name: string, metadata = {}) =>
    api.create(path, { ...named(name, metadata), involvedObject: { namespace: "default" } });
  await create("a-denied");
  await create("a-held", { finalizers: ["example.com/hold"] });
  await repeat(1100, (i) => create(`e${i}`));
  const resourceRules = [rule("events", { operations: ["DELETE"], resourceNames: ["a-denied"] })];
  const spec = { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] };
  await api.create(`${ADMISSION}/validatingadmissionpolicies`, { ...named("keep"), spec });
  const binding = { policyName: "keep", validationActions: ["Deny"] };
  await api.create(`${ADMISSION}/validatingadmissionpolicybindings`, { ...named("keep"), spec: binding });

  const later = Date.now() + 62 * 60_000;
  const context = { client: new Client({ server: api.url, token: api.token }), now: () => later };
  expect(await eventExpiry.reconcile("default", context)).toBe(later);
  await expect(eventExpiry.reconcile("default", context)).rejects.toThrow("denied request");
  expect((await api.get(path)).body.items.map(({ metadata }) => metadata.name)).toEqual(["a-denied", "a-held"]);
});

test("a namespace of 10,000 objects is deleted while the tenant answers, and across kill -9", async ({ annotate }) => {
  const { api, store } = await server.newTenant();
  await api.create(NAMESPACES, named("big"));
  await repeat(10_000, (i) => api.create(i % 10 ? configMaps("big") : leases("big"), named(`o${i}`)));

  const halfway = await store().inject({ effect: "hold", method: "commit", mentions: '/big/o5551"' });
  const began = performance.now();
  await api.delete(`${NAMESPACES}/big`);
  await halfway.struck();
  expect((await api.post(configMaps(), named("meanwhile"))).status).toBe(201);
  expect((await api.post(configMaps("big"), named("late"))).status).toBe(403);
  await server.kill();

  let slowest = 0;
  for (let status = 200; status !== 404; ) {
    const asked = performance.now();
    ({ status } = await api.get(`${NAMESPACES}/big`));
    expect([200, 404]).toContain(status);
    slowest = Math.max(slowest, performance.now() - asked);
  }
  await annotate(`deleted in ${Math.round(performance.now() - began)} ms; slowest read ${Math.round(slowest)} ms`);
  for (const path of [configMaps("big"), leases("big")]) expect((await api.get(path)).body.items).toEqual([]);
}, 180_000);

test("fifty creations against a quota of ten admit ten, and usage stays right through deletes and kill -9", async () => {
  const { api, store } = await server.newTenant();
  const [secrets, quotas] = ["secrets", "resourcequotas"].map((plural) => `${NAMESPACES}/default/${plural}`);
  const untilUsed = (count: number) => api.until(`${quotas}/q`, ({ body }) => body.status.used?.secrets === `${count}`);
  async function admitted(prefix: string) {
    const answers = await Promise.all(Array.from({ length: 50 }, (_, i) => api.post(secrets, named(prefix + i))));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([201, 403]));
    return answers.filter(({ status }) => status === 201).map(({ body }) => body.metadata.name);
  }
  await api.create(quotas, { ...named("q"), spec: { hard: { secrets: "10" } } });
  const names = await admitted("a");
  expect(names).toHaveLength(10);
  await untilUsed(10);

  const recount = await store().inject({ effect: "hold", method: "alarm" });
  await repeat(4, (i) => api.delete(`${secrets}/${names[i]}`));
  await recount.struck();
  await server.kill();
  await untilUsed(6);
  expect(await admitted("b")).toHaveLength(4);
});

test.each([
  ["objects", { objects: 1 }],
  ["bytes", { bytes: 1 }],
])("a tenant past its limit of %s can still read, watch and delete", async (_, limits) => {
  const { api } = await server.newTenant();
  await createPod(api, "graceful", {}, "node");
  await api.create(configMaps(), named("owned", ownedBy(await api.create(configMaps(), named("held", HELD)))));
  await api.create(NAMESPACES, named("other"));
  await api.create(configMaps("other"), named("held", HELD));
  await server.setLimits(api, limits);
  const refused = await api.post(configMaps(), named("more"));
  expect([refused.status, refused.body.message]).toEqual([403, expect.stringContaining("may hold at most 1")]);

  const watch = await api.watch(`${PODS}?watch=1`);
  expect((await api.delete(`${PODS}/graceful`)).body.metadata.deletionGracePeriodSeconds).toBe(30);
  expect((await api.delete(`${PODS}/graceful`, { gracePeriodSeconds: 0 })).status).toBe(200);
  expect((await watch.take(4)).map(({ type }) => type)).toEqual(["ADDED", "MODIFIED", "MODIFIED", "DELETED"]);
  watch.close();

  expect((await api.delete(`${configMaps()}/held`, { propagationPolicy: "Foreground" })).status).toBe(200);
  await untilGone(api, `${configMaps()}/owned`);
  expect((await release(api, `${configMaps()}/held`)).status).toBe(200);

  expect((await api.delete(`${NAMESPACES}/other`)).status).toBe(200);
  await api.until(`${NAMESPACES}/other`, ({ body }) => body.status.conditions);
  await release(api, `${configMaps("other")}/held`);
  await untilGone(api, `${NAMESPACES}/other`);
});
