import { expect, test } from "vitest";
import { type Api, newTenant } from "../support/server.ts";

const NAMESPACE = "/api/v1/namespaces/default";
const CLAIMS = `${NAMESPACE}/persistentvolumeclaims`;
const VOLUMES = "/api/v1/persistentvolumes";
const STORAGE = "/apis/storage.k8s.io/v1";
const NETWORKING = "/apis/networking.k8s.io/v1";

function claim(name: string, spec: object = {}) {
  return {
    metadata: { name },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  };
}

function gone(api: Api, path: string) {
  return api.until(path, ({ status }) => status === 404);
}

/** Deletes `held`, then `free`, and waits for that: by then the job has looked at both. */
async function expectOnlyFreeToGo(api: Api, collection: string) {
  await api.delete(`${collection}/held`);
  await api.delete(`${collection}/free`);
  await gone(api, `${collection}/free`);
  expect((await api.get(`${collection}/held`)).body.metadata.deletionTimestamp).toBeDefined();
}

test("a deleted claim stays until the scheduled pod that mounts it is gone", async () => {
  const api = await newTenant();
  await api.create(`${NAMESPACE}/serviceaccounts`, { metadata: { name: "plain" } });
  for (const [name, nodeName] of [
    ["held", "n"],
    ["free", undefined],
  ] as const) {
    await api.create(CLAIMS, claim(name));
    const volumes = [{ name: "v", persistentVolumeClaim: { claimName: name } }];
    const containers = [{ name: "c", image: "app:1" }];
    await api.create(`${NAMESPACE}/pods`, {
      metadata: { name },
      spec: { serviceAccountName: "plain", nodeName, volumes, containers },
    });
  }
  await expectOnlyFreeToGo(api, CLAIMS);
  await api.delete(`${NAMESPACE}/pods/held`, { gracePeriodSeconds: 0 });
  await gone(api, `${CLAIMS}/held`);
});

test("a deleted volume stays while it is bound", async () => {
  const api = await newTenant();
  const spec = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], hostPath: { path: "/a" } };
  for (const name of ["held", "free"]) await api.create(VOLUMES, { metadata: { name }, spec });
  await api.patch(`${VOLUMES}/held/status`, "merge", { status: { phase: "Bound" } });
  await expectOnlyFreeToGo(api, VOLUMES);
  await api.patch(`${VOLUMES}/held/status`, "merge", { status: { phase: "Released" } });
  await gone(api, `${VOLUMES}/held`);
});

test("a deleted VolumeAttributesClass stays while a claim names it", async () => {
  const api = await newTenant();
  const classes = `${STORAGE}/volumeattributesclasses`;
  for (const name of ["held", "free"])
    await api.create(classes, { metadata: { name }, driverName: "a", parameters: { a: "b" } });
  await api.create(CLAIMS, claim("a", { volumeAttributesClassName: "held" }));
  await expectOnlyFreeToGo(api, classes);
  await api.delete(`${CLAIMS}/a`);
  await gone(api, `${classes}/held`);
});

test("a namespace with protected claims is deleted whole", async () => {
  const api = await newTenant();
  await api.create("/api/v1/namespaces", { metadata: { name: "a" } });
  await api.create("/api/v1/namespaces/a/persistentvolumeclaims", claim("a"));
  await api.delete("/api/v1/namespaces/a");
  await gone(api, "/api/v1/namespaces/a");
});

test("a claim that says nothing of its class gets the default one", async () => {
  const api = await newTenant();
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  await api.create(`${STORAGE}/storageclasses`, { metadata: { name: "other" }, provisioner: "a" });
  expect((await api.create(CLAIMS, claim("early"))).spec.storageClassName).toBeUndefined();
  await api.create(`${STORAGE}/storageclasses`, { metadata: { name: "usual", annotations }, provisioner: "a" });
  expect((await api.create(CLAIMS, claim("late"))).spec.storageClassName).toBe("usual");
  expect((await api.create(CLAIMS, claim("none", { storageClassName: "" }))).spec.storageClassName).toBe("");
});

test("an Ingress that names no class gets the default one", async () => {
  const api = await newTenant();
  const annotations = { "ingressclass.kubernetes.io/is-default-class": "true" };
  await api.create(`${NETWORKING}/ingressclasses`, {
    metadata: { name: "edge", annotations },
    spec: { controller: "example.com/a" },
  });
  const spec = { defaultBackend: { service: { name: "a", port: { number: 80 } } } };
  const classOf = async (metadata: object) =>
    (await api.create(`${NETWORKING}/namespaces/default/ingresses`, { metadata, spec })).spec.ingressClassName;
  expect(await classOf({ name: "a" })).toBe("edge");
  expect(await classOf({ name: "b", annotations: { "kubernetes.io/ingress.class": "x" } })).toBeUndefined();
});

test("the store is the only component with a status", async () => {
  const api = await newTenant();
  const path = "/api/v1/componentstatuses";
  const store = { metadata: { name: "store" }, conditions: [{ type: "Healthy", status: "True", message: "ok" }] };
  expect((await api.get(path)).body.items).toEqual([store]);
  expect((await api.get(`${path}/store`)).body).toMatchObject(store);
  expect((await api.get(`${path}?labelSelector=a`)).body.items).toEqual([]);
  expect((await api.get(`${path}/scheduler`)).status).toBe(404);
});
