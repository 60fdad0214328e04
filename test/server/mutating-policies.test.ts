// What the parity cases cannot ask of kube-apiserver 1.34: the version v1, and features of edgeplane's own.
import { expect, test } from "vitest";
import { type Api, type Body, newTenant } from "../support/server.ts";
import { newConsumer, newProvider, WIDGETS, widget } from "../support/sharing.ts";
import { ADMISSION, patching, rule, webhookBench } from "../support/webhooks.ts";

const POLICIES = `${ADMISSION}/mutatingadmissionpolicies`;
const BINDINGS = `${ADMISSION}/mutatingadmissionpolicybindings`;
const MAPS = "/api/v1/namespaces/default/configmaps";
const applying = (expression: string) => ({ patchType: "ApplyConfiguration", applyConfiguration: { expression } });

async function bind(api: Api, mutations: object[], spec: object = {}) {
  const matchConstraints = { resourceRules: [rule("configmaps")] };
  const metadata = { name: "a" };
  await api.create(POLICIES, { metadata, spec: { matchConstraints, reinvocationPolicy: "Never", mutations, ...spec } });
  await api.create(BINDINGS, { metadata, spec: { policyName: "a" } });
}

test("a policy of v1 holds at once, and is the same object in v1beta1 and in OpenAPI", async () => {
  const api = await newTenant();
  await bind(api, [applying('Object{data: {"a": "b"}}')]);
  expect((await api.create(MAPS, { metadata: { name: "one" } })).data).toEqual({ a: "b" });

  const beta = `${POLICIES.replace("/v1/", "/v1beta1/")}/a`;
  const { body } = await api.patch(beta, "merge", { spec: { mutations: [applying('Object{data: {"c": "d"}}')] } });
  expect(body.apiVersion).toBe("admissionregistration.k8s.io/v1beta1");
  expect((await api.create(MAPS, { metadata: { name: "two" } })).data).toEqual({ c: "d" });
  expect((await api.delete(beta)).status).toBe(200);
  expect((await api.create(MAPS, { metadata: { name: "three" } })).data).toBeUndefined();

  for (const version of ["v1", "v1beta1"]) {
    const { schemas } = (await api.get(`/openapi/v3/apis/admissionregistration.k8s.io/${version}`)).body.components;
    const kinds =
      schemas[`io.k8s.api.admissionregistration.${version}.MutatingAdmissionPolicy`]["x-kubernetes-group-version-kind"];
    expect(kinds).toEqual([{ group: "admissionregistration.k8s.io", kind: "MutatingAdmissionPolicy", version }]);
  }
});

test("a policy runs before the webhooks, and again after them if it asks", async () => {
  const { api, maps, register } = await webhookBench(await newTenant());
  await register("mutating", {
    a: { respond: () => patching({ op: "copy", from: "/data/seen", path: "/data/hook" }) },
  });
  await bind(api, [applying('Object{data: {"seen": object.?data.hook.orValue("") + "x"}}')], {
    reinvocationPolicy: "IfNeeded",
  });
  expect((await api.create(maps, { metadata: { name: "m" } })).data).toEqual({ hook: "x", seen: "xx" });
});

test("a policy cannot grow an object without bound, nor keep itself from being deleted", async () => {
  const api = await newTenant();
  const doubling = applying('Object{data: {"a": object.data.a + object.data.a}}');
  await bind(api, Array(30).fill(doubling), {
    matchConstraints: { resourceRules: [rule("*", { apiGroups: ["*"], operations: ["*"] })] },
  });
  const { status, body } = await api.post(MAPS, { metadata: { name: "m" }, data: { a: "x".repeat(1000) } });
  expect([status, body.message]).toEqual([403, expect.stringMatching(/too large|more than|cost/)]);
  expect((await api.patch(`${POLICIES}/a`, "merge", { spec: { failurePolicy: "Ignore" } })).status).toBe(200);
  expect((await api.delete(`${BINDINGS}/a`)).status).toBe(200);
});

test("only who may read an object may make it a policy's parameter", async () => {
  const api = await newTenant();
  const rules = [{ apiGroups: ["admissionregistration.k8s.io"], resources: ["*"], verbs: ["*"] }];
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "a" };
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  await api.create(`${rbac}/clusterroles`, { metadata: { name: "a" }, rules });
  await api.create(`${rbac}/clusterrolebindings`, {
    metadata: { name: "a" },
    roleRef,
    subjects: [{ kind: "User", name: "ann" }],
  });
  await bind(api, [applying("Object{data: params.data}")], { paramKind: { apiVersion: "v1", kind: "Secret" } });
  const spec = { policyName: "a", paramRef: { name: "s", parameterNotFoundAction: "Deny" } };
  for (const path of [BINDINGS, BINDINGS.replace("/v1/", "/v1beta1/")]) {
    const { body } = await api.post(path, { metadata: { name: "b" }, spec }, { "impersonate-user": "ann" });
    expect(body.details.causes.map(({ field }: Body) => field)).toEqual(["spec.paramRef"]);
  }
});

test("a provider's policy mutates its kinds in a consumer", async () => {
  const provider = await newProvider();
  const matchConstraints = { resourceRules: [rule("widgets", { apiGroups: ["example.com"] })] };
  await bind(provider, [applying("Object{spec: Object.spec{size: 7}}")], { matchConstraints });
  const consumer = await newConsumer(provider);
  expect((await consumer.create(WIDGETS, widget("a"))).spec).toEqual({ size: 7 });
});
