import { expect, test } from "vitest";
import { type Api, newTenant } from "../support/server.ts";

const NAMESPACE = "/api/v1/namespaces/default";
const PODS = `${NAMESPACE}/pods`;
const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const labels = { app: "a" };
const container = { name: "c", image: "app:1" };

async function tenantWithPods(names: string[], spec: object = {}): Promise<Api> {
  const api = await newTenant();
  await api.create(`${NAMESPACE}/serviceaccounts`, { metadata: { name: "plain" } });
  for (const name of names) {
    await api.create(PODS, {
      metadata: { name, labels },
      spec: { serviceAccountName: "plain", containers: [container], ...spec },
    });
  }
  return api;
}

test("of many schedulers that bind one pod at once, one wins", async () => {
  const api = await tenantWithPods(["a"]);
  const answers = await Promise.all(
    Array.from({ length: 10 }, (_, i) =>
      api.post(`${PODS}/a/binding`, { metadata: { name: "a" }, target: { name: `n${i}` } }),
    ),
  );
  const codes = answers.map(({ status }) => status);
  expect(codes.toSorted()).toEqual([201, ...Array(9).fill(409)]);
  expect((await api.get(`${PODS}/a`)).body.spec.nodeName).toBe(`n${codes.indexOf(201)}`);
});

test("a binding without a node is invalid", async () => {
  const api = await tenantWithPods(["a"]);
  const { status, body } = await api.post(`${PODS}/a/binding`, { metadata: { name: "a" } });
  expect([status, body.details.causes[0].field]).toEqual([422, "target.name"]);
});

test("concurrent evictions never overdraw a budget", async () => {
  const names = Array.from({ length: 12 }, (_, i) => `p${i}`);
  const api = await tenantWithPods(names, { nodeName: "n" });
  const ready = { status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] } };
  for (const name of names) await api.patch(`${PODS}/${name}/status`, "merge", ready);
  await api.create(BUDGETS, { metadata: { name: "b" }, spec: { minAvailable: 9, selector: { matchLabels: labels } } });
  await api.patch(`${BUDGETS}/b/status`, "merge", { status: { observedGeneration: 1, disruptionsAllowed: 3 } });

  const answers = await Promise.all(names.map((name) => api.post(`${PODS}/${name}/eviction`, { metadata: { name } })));
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(3).fill(201), ...Array(9).fill(429)]);
  const evicted = names.filter((_, i) => answers[i]?.status === 201).sort();
  expect(Object.keys((await api.get(`${BUDGETS}/b`)).body.status.disruptedPods).sort()).toEqual(evicted);
  for (const { metadata } of (await api.get(PODS)).body.items) {
    expect("deletionTimestamp" in metadata).toBe(evicted.includes(metadata.name));
  }
});

test.each(["a/log", "a/exec", "a/attach", "a/portforward", "a:80/proxy/healthz"])(
  "%s says that there is no kubelet",
  async (path) => {
    const api = await tenantWithPods(["a"]);
    const { status, body } = await api.get(`${PODS}/${path}`);
    expect([status, body.message]).toEqual([400, expect.stringContaining("no kubelet")]);
    expect((await api.get(`${PODS}/missing-${path}`)).status).toBe(404);
  },
);

test("a template with tens of thousands of look-alike entries is accepted", async () => {
  const api = await newTenant();
  const many = <T>(make: (i: number) => T): T[] => Array.from({ length: 7_000 }, (_, i) => make(i));
  const spec = {
    containers: [{ ...container, env: many(() => ({ name: "A" })), ports: many(() => ({ containerPort: 80 })) }],
    volumes: [{ name: "v", configMap: { name: "c", items: many((i) => ({ key: "k", path: `a/${i % 100}` })) } }],
    tolerations: many((i) => ({ key: `k${i}` })),
  };
  const { status } = await api.post(`${NAMESPACE}/podtemplates`, { metadata: { name: "a" }, template: { spec } });
  expect(status).toBe(201);
});
