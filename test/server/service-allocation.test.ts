import { expect, test } from "vitest";
import type { Body } from "../support/api.ts";
import { newTenant } from "../support/server.ts";

const SERVICES = "/api/v1/namespaces/default/services";
const service = (name: string, spec: object) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });

test("concurrent creates never share an address or a node port", async () => {
  const api = await newTenant();
  // 2,000 of 2,768 ports, so that first choices collide all the time.
  const ports = Array.from({ length: 20 }, (_, i) => ({ name: `p${i}`, port: i + 1 }));
  const created = await Promise.all(
    Array.from({ length: 100 }, (_, i) => api.create(SERVICES, service(`s${i}`, { type: "NodePort", ports }))),
  );
  expect(new Set(created.map(({ spec }) => spec.clusterIP)).size).toBe(100);
  expect(new Set(created.flatMap(({ spec }) => spec.ports.map(({ nodePort }: Body) => nodePort))).size).toBe(2000);
});

test.each([
  ["address", { clusterIP: "10.96.0.10" }],
  ["node port", { type: "NodePort", ports: [{ port: 80, nodePort: 30010 }] }],
])("of many who ask for one %s at once, one gets it", async (_, spec) => {
  const api = await newTenant();
  const answers = await Promise.all(Array.from({ length: 20 }, (_, i) => api.post(SERVICES, service(`s${i}`, spec))));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, ...Array(19).fill(422)]);
});

test("the API server's own address is taken from the start", async () => {
  const api = await newTenant();
  expect((await api.post(SERVICES, service("a", { clusterIP: "10.96.0.1" }))).status).toBe(422);
});

test("a change of type frees what the Service held, and a dry run holds nothing", async () => {
  const api = await newTenant();
  const held = { type: "NodePort", clusterIP: "10.96.0.10", ports: [{ port: 80, nodePort: 30010 }] };
  expect((await api.post(`${SERVICES}?dryRun=All`, service("dry", held))).status).toBe(201);
  await api.create(SERVICES, service("a", held));
  await api.patch(`${SERVICES}/a`, "merge", { spec: { type: "ExternalName", externalName: "db.example.com" } });
  expect((await api.post(SERVICES, service("b", held))).status).toBe(201);
});
