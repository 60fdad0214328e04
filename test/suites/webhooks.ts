// How admission webhooks behave. The same cases run against edgeplane and against kube-apiserver.
import { describe, expect, test } from "vitest";
import type { Api, Body } from "../support/api.ts";
import { patching, type Responder, rule, webhookBench } from "../support/webhooks.ts";

const named = (name: string, rest: object = {}, labels?: object) => ({ metadata: { name, labels }, ...rest });
const add = (path: string, value: unknown) => patching({ op: "add", path, value });
const deny = (status?: object) => () => ({ allowed: false, status });
const POD = { spec: { containers: [{ name: "app", image: "app" }] } };

const BROKEN: Record<string, Responder> = {
  slow: () => new Promise(() => {}),
  reset: (_request, raw) => raw.writeHead(200).destroy(),
  failing: (_request, raw) => raw.writeHead(500).end("no"),
  text: (_request, raw) => raw.writeHead(200, { "content-type": "application/json" }).end("{nonsense"),
  absent: (_request, raw) =>
    raw
      .writeHead(200, { "content-type": "application/json" })
      .end('{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}'),
  stranger: () => ({ uid: "another" }),
  mistyped: () => ({ allowed: "yes" }),
  untyped: () => ({ patch: btoa("[]") }),
  garbled: () => ({ patchType: "JSONPatch", patch: btoa("{}") }),
};

export function describeWebhooks(connect: () => Api | Promise<Api>) {
  const bench = async () => webhookBench(await connect());

  async function withPods() {
    const all = await bench();
    await all.api.until(`${all.core}/serviceaccounts/default`, ({ status }) => status === 200);
    return { ...all, pods: `${all.core}/pods` };
  }

  describe("admission webhooks", () => {
    test("a review describes a create, an update and a delete", async () => {
      const { api, id, maps, calls, register } = await bench();
      await register("validating", { a: {} });
      await api.create(`${maps}?fieldManager=me`, named("m", { data: { n: "1" } }));
      await api.patch(`${maps}/m?dryRun=All`, "merge", { data: { n: "2" } });
      await api.delete(`${maps}/m`, { propagationPolicy: "Background" });

      const kind = { group: "", version: "v1", kind: "ConfigMap" };
      const resource = { group: "", version: "v1", resource: "configmaps" };
      const map = (n: string) => ({ apiVersion: "v1", kind: "ConfigMap", data: { n } });
      expect(calls[0]).toMatchObject({ query: "timeout=10s", apiVersion: "admission.k8s.io/v1" });
      expect(calls[0]?.request).toEqual({
        ...{ kind, resource, requestKind: kind, requestResource: resource, name: "m", namespace: id },
        ...{ operation: "CREATE", dryRun: false, oldObject: null, uid: expect.any(String) },
        userInfo: expect.objectContaining({ groups: expect.arrayContaining(["system:authenticated"]) }),
        object: { ...map("1"), metadata: expect.objectContaining({ uid: expect.any(String) }) },
        options: { kind: "CreateOptions", apiVersion: "meta.k8s.io/v1", fieldManager: "me" },
      });
      expect(calls.slice(1).map(({ request }) => request)).toMatchObject([
        {
          operation: "UPDATE",
          dryRun: true,
          object: map("2"),
          oldObject: map("1"),
          options: { kind: "UpdateOptions" },
        },
        { operation: "DELETE", object: null, oldObject: map("1"), options: { propagationPolicy: "Background" } },
      ]);
    });

    test.each(["/a", "a/"])("the path /%s is tidied, as envtest's URLs need", async (path) => {
      const { api, maps, calls, register, clientConfig } = await bench();
      await register("validating", { a: { clientConfig: clientConfig(path) } });
      await api.create(maps, named("m"));
      expect(calls).toMatchObject([{ hook: "a", query: "timeout=10s" }]);
    });

    test("a refusal keeps the webhook's status and warnings, and stores nothing", async () => {
      const { api, maps, register } = await bench();
      const statuses: Body = { told: { code: 409, reason: "Conflict", message: "taken" }, low: { code: 200 } };
      await register("validating", {
        a: { respond: ({ name }) => ({ allowed: false, status: statuses[name], warnings: ["careful"] }) },
      });
      const told = await api.post(maps, named("told"));
      expect(told.headers.get("warning")).toBe('299 - "careful"');
      const refusal = 'admission webhook "a.example.com" denied the request';
      expect(told.body).toMatchObject({ code: 409, reason: "Conflict", message: `${refusal}: taken` });
      for (const name of ["low", "silent"]) {
        const { status, body } = await api.post(maps, named(name));
        expect([status, body.reason, body.message]).toEqual([400, undefined, `${refusal} without explanation`]);
      }
      expect((await api.get(`${maps}/told`)).status).toBe(404);
    });

    test("mutations apply in the order of configurations' names, before validation", async () => {
      const { api, id, maps, calls, register } = await bench();
      const append = (text: string) => (request: Body) => add("/data/trail", request.object.data.trail + text);
      await register("mutating", { c: { respond: append("ç") } }, `${id}-2`);
      await register("mutating", { a: { respond: append("a") }, b: { respond: append("b") } }, `${id}-1`);
      await register("validating", { last: {} });
      const created = await api.create(maps, { metadata: { generateName: "m-" }, data: { trail: ">" } });
      expect(created.data).toEqual({ trail: ">abç" });
      expect(calls.map(({ request }) => request.name)).toEqual([
        undefined,
        undefined,
        undefined,
        created.metadata.name,
      ]);
    });

    test("a patched object is pruned, defaulted and validated", async () => {
      const { api, core, register } = await bench();
      const patches: Body = {
        good: patching(
          { op: "add", path: "/template/spec/containers/-", value: { name: "side", image: "side:1" } },
          { op: "add", path: "/unknown", value: 1 },
        ),
        invalid: add("/template/spec/containers/0/name", "Not A Name"),
        mistyped: add("/template/spec/containers", "text"),
        astray: patching({ op: "remove", path: "/nothing/here" }),
      };
      await register("mutating", {
        a: { rules: [rule("podtemplates")], failurePolicy: "Ignore", respond: ({ name }) => patches[name] },
      });
      const post = (name: string) => api.post(`${core}/podtemplates`, named(name, { template: POD }));
      const { body } = await post("good");
      expect([body.unknown, body.template.spec.containers[1].imagePullPolicy]).toEqual([undefined, "IfNotPresent"]);
      expect((await post("invalid")).body.reason).toBe("Invalid");
      for (const name of ["mistyped", "astray"]) expect((await post(name)).body.reason).toBe("InternalError");
    });

    test("a webhook that asks is called once more after a later change, as are the built-in plugins", async () => {
      const { api, pods, calls, register } = await withPods();
      const rules = [rule("pods", { operations: ["CREATE"] })];
      const sidecar = ({ name, object }: Body) =>
        name === "changed" && object.spec.containers.length < 2 && add("/spec/containers/-", { name: "b", image: "b" });
      await register("mutating", {
        again: { rules, reinvocationPolicy: "IfNeeded" },
        once: { rules },
        inject: { rules, respond: sidecar },
      });
      await api.create(pods, named("same", POD));
      expect(calls.splice(0).map(({ hook }) => hook)).toEqual(["again", "once", "inject"]);
      const { spec } = await api.create(pods, named("changed", POD));
      expect(calls.map(({ hook }) => hook)).toEqual(["again", "once", "inject", "again"]);
      expect(spec.containers[1].volumeMounts).toMatchObject([{ readOnly: true }]);
    });

    test("a slow, dead or malformed answer is an internal error, unless it may be ignored", async () => {
      const { api, maps, register, clientConfig } = await bench();
      const faults = [...Object.keys(BROKEN), "untrusted"];
      const hooks = faults.flatMap((fault) =>
        ["Fail", "Ignore"].map((failurePolicy) => {
          const name = `${fault}-${failurePolicy.toLowerCase()}`;
          const matchConditions = [{ name: "mine", expression: `request.name == '${name}'` }];
          const trust = fault === "untrusted" && { clientConfig: { url: clientConfig(name).url } };
          return [name, { failurePolicy, matchConditions, timeoutSeconds: 2, respond: BROKEN[fault], ...trust }];
        }),
      );
      await register("mutating", Object.fromEntries(hooks));
      const check = async (fault: string) => {
        const { body } = await api.post(maps, named(`${fault}-fail`));
        expect(body, fault).toMatchObject({ code: 500, reason: "InternalError" });
        expect(body.message).toContain(`Internal error occurred: failed calling webhook "${fault}-fail.example.com"`);
        expect((await api.get(`${maps}/${fault}-fail`)).status).toBe(404);
        await api.create(maps, named(`${fault}-ignore`));
      };
      await Promise.all(faults.map(check));
    });

    test("v1beta1 reviews need no uid or patchType, and only v1 forbids a validating webhook to patch", async () => {
      const { api, maps, calls, register } = await bench();
      const admissionReviewVersions = ["v9", "v1beta1", "v1"];
      const respond = () => ({ uid: undefined, patch: add("/data", { a: "b" }).patch });
      await register("mutating", { old: { admissionReviewVersions, respond } });
      await register("validating", { strict: { respond: ({ name }) => name === "patched" && add("/data", {}) } });
      expect((await api.create(maps, named("m"))).data).toEqual({ a: "b" });
      expect(calls[0]?.apiVersion).toBe("admission.k8s.io/v1beta1");
      expect((await api.post(maps, named("patched"))).body.message).toContain("may not return response.patch");
    });

    test("validating webhooks run side by side", async () => {
      const { api, maps, register } = await bench();
      const [first, second] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      await register("validating", {
        a: { respond: () => Promise.all([first.resolve(), second.promise]).then(() => ({})) },
        b: { respond: () => Promise.all([second.resolve(), first.promise]).then(() => ({})) },
      });
      expect((await api.post(maps, named("m"))).status).toBe(201);
    });

    test("rules, scopes, selectors and conditions choose the webhooks", async () => {
      const { api, maps, calls, register } = await bench();
      const when = (...all: string[]) => all.map((expression, i) => ({ name: `c${i}`, expression }));
      await register("mutating", {
        creates: { rules: [rule("*", { operations: ["CREATE"] })], objectSelector: { matchLabels: { a: "b" } } },
        parts: { rules: [rule("configmaps/*")] },
        status: { rules: [rule("configmaps/status")] },
        cluster: { rules: [rule("configmaps", { scope: "Cluster" })] },
        ruleless: { rules: [] },
        elsewhere: { namespaceSelector: { matchLabels: { nowhere: "at-all" } } },
        labelled: { objectSelector: { matchLabels: { a: "b" } } },
        entitled: { matchConditions: when("authorizer.requestResource.check('get').allowed()", "oldObject != null") },
        outweighed: { matchConditions: when("object.missing == 1", "false") },
        ignored: { failurePolicy: "Ignore", matchConditions: when("object.missing == 1") },
        erring: { matchConditions: when("request.name == 'err'", "object.missing == 1") },
      });
      const called = () => calls.splice(0).map(({ hook }) => hook);
      await api.create(maps, named("m", {}, { a: "b" }));
      expect(called()).toEqual(["creates", "parts", "labelled"]);
      await api.patch(`${maps}/m`, "merge", { metadata: { labels: null } });
      expect(called()).toEqual(["parts", "labelled", "entitled"]);
      await api.delete(`${maps}/m`);
      expect(called()).toEqual(["parts", "entitled"]);
      expect((await api.post(maps, named("err"))).body).toMatchObject({ code: 403, details: { name: "err" } });
    });

    test("a namespace is selected by its own labels, and is its own namespace", async () => {
      const { api, id, calls, register } = await bench();
      const namespaceSelector = { matchLabels: { owner: id } };
      await register("validating", { a: { namespaceSelector, rules: [rule("namespaces", { scope: "Cluster" })] } });
      await api.create("/api/v1/namespaces?dryRun=All", named(`${id}-a`, {}, { owner: id }));
      await api.create("/api/v1/namespaces?dryRun=All", named(`${id}-b`));
      expect(calls.map(({ request }) => [request.name, request.namespace])).toEqual([[`${id}-a`, `${id}-a`]]);
    });

    test("an equivalent version is converted there and back, and Exact leaves it alone", async () => {
      const { api, id, calls, register } = await bench();
      const rules = [rule("horizontalpodautoscalers", { apiGroups: ["autoscaling"], apiVersions: ["v2"] })];
      await register("mutating", {
        exact: { rules, matchPolicy: "Exact" },
        equivalent: { rules, respond: () => add("/spec/metrics/0/resource/target/averageUtilization", 70) },
      });
      const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "d" };
      const spec = { scaleTargetRef, maxReplicas: 3, targetCPUUtilizationPercentage: 50 };
      const path = `/apis/autoscaling/v1/namespaces/${id}/horizontalpodautoscalers`;
      expect((await api.create(path, named("h", { spec }))).spec.targetCPUUtilizationPercentage).toBe(70);
      const versions = { kind: { version: "v2" }, resource: { version: "v2" }, requestKind: { version: "v1" } };
      expect(calls).toMatchObject([
        { hook: "equivalent", request: { ...versions, object: { apiVersion: "autoscaling/v2" } } },
      ]);
    });

    test("a custom resource is shown in the version that the rule names", async () => {
      const { api, id, calls, given, register } = await bench();
      const group = `${id}.example.com`;
      const properties = { size: { type: "integer" }, colour: { type: "string", default: "red" } };
      const schema = { openAPIV3Schema: { type: "object", properties } };
      const versions = ["v1", "v2"].map((name) => ({ name, served: true, storage: name === "v1", schema }));
      const spec = { group, scope: "Namespaced", names: { plural: "things", kind: "Thing" }, versions };
      await given("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", named(`things.${group}`, { spec }));
      const things = `/apis/${group}/v1/namespaces/${id}/things`;
      await api.until(things, ({ status }) => status === 200);
      const respond = () => patching({ op: "add", path: "/size", value: 2 }, { op: "add", path: "/unknown", value: 1 });
      const rules = [rule("things", { operations: ["CREATE"], apiGroups: [group], apiVersions: ["v2"] })];
      await register("mutating", { a: { rules, respond } });
      const created = await api.create(things, named("t", { apiVersion: `${group}/v1`, kind: "Thing" }));
      expect(created).toMatchObject({ apiVersion: `${group}/v1`, size: 2, colour: "red" });
      expect([created.unknown, calls[0]?.request.object.apiVersion]).toEqual([undefined, `${group}/v2`]);
    });

    test("scale and status are admitted as subresources", async () => {
      const { api, core, calls, register } = await bench();
      const respond = ({ subResource }: Body) => subResource === "scale" && add("/spec/replicas", 4);
      const resources = ["replicationcontrollers/scale", "*/status"];
      const objectless = { matchConditions: [{ name: "ours", expression: "request.name == 'r'" }] };
      await register("mutating", { a: { rules: [rule("", { resources })], respond, ...objectless } });
      const path = `${core}/replicationcontrollers`;
      await api.create(path, named("r", { spec: { template: { metadata: { labels: { a: "b" } }, ...POD } } }));
      await api.patch(`${path}/r/scale`, "merge", { spec: { replicas: 9 } });
      const { body } = await api.patch(`${path}/r/status`, "merge", { status: { replicas: 1 } });
      expect(body.spec.replicas).toBe(4);
      expect(calls.map(({ request }) => request)).toMatchObject([
        { subResource: "scale", kind: { group: "autoscaling", kind: "Scale" }, oldObject: { spec: { replicas: 1 } } },
        { subResource: "status", requestSubResource: "status", kind: { kind: "ReplicationController" } },
      ]);
    });

    test("bindings, evictions, connections and reviews are admitted", async () => {
      const { api, id, pods, calls, register } = await withPods();
      await api.create(pods, named("p", POD));
      const reviews = rule("localsubjectaccessreviews", { apiGroups: ["authorization.k8s.io"] });
      await register("validating", { a: { rules: [rule("pods/*"), reviews], respond: deny({ code: 403 }) } });
      const spec = { user: "u", resourceAttributes: { namespace: id, verb: "get" } };
      const answers = [
        await api.post(`${pods}/p/binding`, named("p", { target: { name: "n" } })),
        await api.post(`${pods}/p/eviction`, named("p", { apiVersion: "policy/v1", kind: "Eviction" })),
        await api.get(`${pods}/p/exec?command=ls&command=-l&container=app&stdout=true`),
        await api.get(`${pods}/p/proxy/a/b`),
        await api.post(`/apis/authorization.k8s.io/v1/namespaces/${id}/localsubjectaccessreviews`, { spec }),
      ];
      expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
      expect(calls.map(({ request }) => `${request.operation} ${request.kind.kind}`)).toEqual([
        "CREATE Binding",
        "CREATE Eviction",
        "CONNECT PodExecOptions",
        "CONNECT PodProxyOptions",
        "CREATE LocalSubjectAccessReview",
      ]);
      expect(calls.slice(2, 4).map(({ request }) => [request.object, request.options])).toEqual([
        [{ apiVersion: "v1", kind: "PodExecOptions", command: ["ls", "-l"], container: "app", stdout: true }, null],
        [{ apiVersion: "v1", kind: "PodProxyOptions", path: "/a/b" }, null],
      ]);
    });

    test("a delete cannot be patched, and each object of a collection is admitted", async () => {
      const { api, maps, register } = await bench();
      await api.create(maps, named("kept", {}, { a: "b" }));
      await register("mutating", { a: { respond: () => add("/data", {}) } });
      expect((await api.delete(`${maps}/kept`)).body.message).toContain("attempted to modify the object");
      expect((await api.delete(`${maps}?labelSelector=a`)).status).toBe(500);
      expect((await api.get(`${maps}/kept`)).status).toBe(200);
    });

    test("no webhook has a say in its own removal", async () => {
      const { api, id, calls, register } = await bench();
      const rules = [rule("*", { apiGroups: ["admissionregistration.k8s.io"] })];
      const path = await register("validating", {
        a: { rules, objectSelector: { matchLabels: { owner: id } }, respond: deny() },
      });
      expect((await api.patch(path, "merge", { metadata: { labels: { owner: id } } })).status).toBe(200);
      expect((await api.delete(path)).status).toBe(200);
      expect(calls).toEqual([]);
    });
  });
}
