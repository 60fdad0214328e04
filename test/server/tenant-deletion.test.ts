import { expect, test } from "vitest";
import { tenantDeletion } from "../../controllers/tenancy/deletion.ts";
import { TENANTS } from "../support/identity.ts";
import {
  configMaps,
  defineWidgets,
  leases,
  NAMESPACES,
  named,
  repeat,
  untilGone,
  WIDGETS,
  widget,
} from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { type Api, kubeconfigOf, newTenant, rootTenant } from "../support/server.ts";
import { newConsumer, newProvider, through } from "../support/sharing.ts";

const HELD = { finalizers: ["example.com/cleanup"] };
const SECRETS = `${NAMESPACES}/default/secrets`;

const pathOf = ({ name }: Api) => `${TENANTS}/${name}`;
const release = (api: Api, path: string) => api.patch(path, "merge", { metadata: { finalizers: null } });
const untilDeleted = (api: Api, path: string) => api.until(path, ({ body }) => body.metadata?.deletionTimestamp);
const remove = ({ name }: Api, ...flags: string[]) =>
  edgeplane(["tenant", "delete", name, ...flags, "--kubeconfig", kubeconfigOf(rootTenant())]);

test("a tenant is Terminating until its objects' finalizers have run, and keeps what their controllers need", async () => {
  const [root, api] = [rootTenant(), await newTenant({ ownStores: ["example.com"] })];
  await defineWidgets(api);
  await api.create(WIDGETS, widget("held", HELD));
  await api.create(SECRETS, named("held", HELD));
  await api.create(SECRETS, named("credentials"));
  await api.create(NAMESPACES, named("held", HELD));

  expect((await remove(api)).stdout).toMatch(/Terminating.*example.com\/cleanup on 3 objects/);
  expect((await root.get(pathOf(api))).body.status.phase).toBe("Terminating");
  expect((await api.post(configMaps(), named("late"))).status).toBe(403);
  expect((await api.patch(`${SECRETS}/credentials`, "merge", { metadata: HELD })).status).toBe(403);
  await api.create(leases(), named("election"));
  expect((await api.get(`${NAMESPACES}/held`)).body.status.phase).toBe("Active");
  for (const path of [`${WIDGETS}/held`, `${SECRETS}/held`, `${NAMESPACES}/held`]) {
    await untilDeleted(api, path);
    expect((await api.get(`${SECRETS}/credentials`)).status).toBe(200);
    expect((await release(api, path)).status).toBe(200);
  }
  await untilGone(root, pathOf(api));
  await untilGone(api, "/api");
});

test("a restore under way does not hold up the finalizers, a namespace's own included", async () => {
  const [root, api] = [rootTenant(), await newTenant()];
  const path = `${NAMESPACES}/held`;
  await api.create(NAMESPACES, { ...named("held"), spec: HELD });
  const { header } = await (await root.fetch(`${pathOf(api)}/snapshot`, { method: "POST" })).json();
  expect((await root.post(`${pathOf(api)}/restore?step=begin`, header)).status).toBe(200);
  expect((await root.delete(pathOf(api))).body.status.phase).toBe("Terminating");
  const { body } = await api.until(path, ({ body }) => body.spec.finalizers.length === 1);
  expect((await api.put(`${path}/finalize`, { ...body, spec: {} })).status).toBe(200);
  await untilGone(root, pathOf(api));
});

test("a tenant whose finalizers are all Kubernetes' own goes at once", async () => {
  const api = await newTenant();
  await api.create(configMaps(), named("a", { finalizers: ["orphan"] }));
  expect((await rootTenant().delete(pathOf(api))).body).toMatchObject({ kind: "Status", status: "Success" });
  expect([(await rootTenant().get(pathOf(api))).status, (await api.get("/api")).status]).toEqual([404, 404]);
});

test.each([true, false])("--force does not wait (Terminating already: %s)", async (isTerminating) => {
  const api = await newTenant();
  await api.create(configMaps(), named("held", HELD));
  if (isTerminating) await rootTenant().delete(pathOf(api));
  expect((await remove(api, "--force")).stdout).toContain("deleted");
  expect((await api.get("/api")).status).toBe(404);
});

test("a finalizer on the Tenant itself finds the tenant whole", async () => {
  const [root, api] = [rootTenant(), await newTenant()];
  await api.create(configMaps(), named("held", HELD));
  await root.patch(pathOf(api), "merge", { metadata: HELD });
  expect((await root.delete(pathOf(api))).body.status.phase).toBe("Terminating");
  expect((await api.get(`${configMaps()}/held`)).body.metadata.deletionTimestamp).toBeUndefined();
  await release(root, pathOf(api));
  await untilDeleted(api, `${configMaps()}/held`);
  await release(api, `${configMaps()}/held`);
  await untilGone(root, pathOf(api));
});

test("a tenant that has expired serves its finalizers", async () => {
  const [root, api] = [rootTenant(), await newTenant()];
  await api.create(configMaps(), named("held", HELD));
  await root.patch(pathOf(api), "merge", { spec: { expiresAt: "2020-01-01T00:00:00Z" } });
  await untilDeleted(api, `${configMaps()}/held`);
  await release(api, `${configMaps()}/held`);
  await untilGone(root, pathOf(api));
});

test("an hour after its expiry, a tenant waits no longer", async () => {
  const at = "2030-01-01T00:00:00Z";
  const tenant = { metadata: { deletionTimestamp: at, deletionGracePeriodSeconds: 1 }, spec: { expiresAt: at } };
  const removed: number[] = [];
  for (const minutes of [59, 60]) {
    const drain = async () => ({ finalizers: new Map([["example.com/cleanup", 1]]) });
    const tenancy = { get: async () => tenant, drain, setStatus() {}, remove: () => removed.push(minutes) };
    const now = () => Date.parse(at) + minutes * 60_000;
    const again = await tenantDeletion.reconcile("", { tenancy, now } as never);
    expect(again).toBe(minutes < 60 ? Date.parse(at) + 3_600_000 : undefined);
  }
  expect(removed).toEqual([60]);
});

test("a provider gets to run its finalizers in a consumer that is being deleted, and is audited there", async () => {
  const provider = await newProvider();
  const consumer = await newConsumer(provider);
  await consumer.create(WIDGETS, widget("held", HELD));
  await consumer.create(configMaps(), named("held", HELD));
  await rootTenant().delete(pathOf(consumer));
  await through(provider).until(
    "/apis/example.com/v1/widgets",
    ({ body }) => body.items[0]?.metadata.deletionTimestamp,
  );
  expect((await release(through(provider, consumer), `${WIDGETS}/held`)).status).toBe(200);
  expect((await consumer.get("/audit?verb=patch")).body.items).toHaveLength(1);
  await release(consumer, `${configMaps()}/held`);
  await untilGone(rootTenant(), pathOf(consumer));
});

test("a tenant with more held objects than one run deletes is drained", async () => {
  const api = await newTenant();
  await repeat(520, (n) => api.create(configMaps(), named(`c${n}`, HELD)));
  await rootTenant().delete(pathOf(api));
  await rootTenant().until(pathOf(api), ({ body }) => body.status.message.includes("on 520 objects"));
  await api.until(configMaps(), ({ body }) => body.items.every(({ metadata }) => metadata.deletionTimestamp));
});
