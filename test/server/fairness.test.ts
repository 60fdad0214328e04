// The promises Bounded and Fair, as far as they show without a clock. `test/load` puts all of it together.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { FaultyServer, SECOND_WORKER } from "../faults/faulty-server.ts";
import { configMaps, NAMESPACES, named, ownedBy, repeat, untilGone } from "../support/objects.ts";
import { type Api, type PrivateServer, privateServer, scratchDir } from "../support/server.ts";
import { rule, webhookBench } from "../support/webhooks.ts";

const MAPS = configMaps();
const RULES_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews";
const HELD = { finalizers: ["example.com/hold"] };
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

let server: PrivateServer;
beforeAll(async () => {
  server = await privateServer({ maxHeapMiB: 128 });
});
afterAll(() => server?.stop());

const atOnce = <T>(count: number, task: (i: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, i) => task(i)));
const large = (name: string, text: string) => ({ ...named(name), data: { text } });
const release = (api: Api, path: string) => api.patch(path, "merge", { metadata: { finalizers: null } });

async function workOf(api: Api): Promise<number> {
  // A request reports the work before it, as it ends.
  await api.get("/version");
  return Number(/^edgeplane_tenant_work_seconds_total (.*)/m.exec((await api.get("/metrics")).body)?.[1]);
}

async function defineSums(api: Api) {
  const rules = [{ rule: "self.all(a, self.all(b, a + b >= 0))" }];
  const list = { type: "array", maxItems: 300, items: { type: "integer" }, "x-kubernetes-validations": rules };
  const schema = { openAPIV3Schema: { type: "object", properties: { list } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: "example.com", scope: "Cluster", names: { kind: "Sum", plural: "sums" }, versions };
  await api.create(CRDS, { ...named("sums.example.com"), spec });
  const sum = { apiVersion: "example.com/v1", kind: "Sum", ...named("a"), list: [...Array(300).keys()] };
  return () => api.post("/apis/example.com/v1/sums?dryRun=All", sum);
}

describe("bounded", () => {
  test("lists that were left unread let go of their pages, and are whole when they are read after all", async () => {
    const api = await server.newTenant();
    await repeat(40, (i) => api.create(MAPS, large(`c${i}`, `é${i}`.padEnd(250_000, "abcdefg"))));
    const expected = await (await api.fetch(MAPS)).text();
    const unread = await atOnce(12, () => api.fetch(MAPS));
    await api.delete(`${MAPS}/c39`);
    await sleep(1500);
    for (const response of unread) expect((await response.text()) === expected).toBe(true);
  });

  test("watchers that are served in turns get every event once and in order, though they come while others write", async () => {
    const api = await server.newTenant();
    const since = (await api.create(MAPS, named("first"))).metadata.resourceVersion;
    const open = () => api.watch(`${MAPS}?watch=1&resourceVersion=${since}&labelSelector=seen`);
    const watches = await atOnce(200, open);
    const versions: number[] = [];
    await atOnce(3, async (writer) => {
      for (let i = 0; i < 30; i++) {
        const object = {
          ...named(`c${writer}-${i}`, { labels: { seen: "" } }),
          data: { text: "x".repeat(i % 13 ? 900 : 20_000) },
        };
        versions.push(Number((await api.create(MAPS, object)).metadata.resourceVersion));
        watches.push(await open());
      }
    });
    versions.sort((a, b) => a - b);
    for (const watch of watches) {
      expect((await watch.take(versions.length)).map(({ object }) => Number(object.metadata.resourceVersion))).toEqual(
        versions,
      );
      watch.close();
    }
  });

  test("large events reach each of many watchers once and in order, in the form that each asked for", async () => {
    const api = await server.newTenant();
    const since = (await api.create(MAPS, named("c"))).metadata.resourceVersion;
    const path = `${MAPS}?watch=1&resourceVersion=${since}&fieldSelector=metadata.name=c`;
    const watches = await atOnce(30, () => api.watch(path));
    const partial = await api.watch(path, { accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1" });
    const sizes = [400_000, 10, 400_001, 400_002, 5000];
    for (const size of sizes) await api.put(`${MAPS}/c`, large("c", "x".repeat(size)));
    for (const watch of [...watches, await api.watch(path)]) {
      expect((await watch.take(sizes.length)).map(({ object }) => object.data.text.length)).toEqual(sizes);
      watch.close();
    }
    expect((await partial.take(sizes.length)).map(({ object }) => object.kind)).toEqual(
      sizes.map(() => "PartialObjectMetadata"),
    );
    partial.close();
  });

  test("a tenant that has all the watches loses one to a newcomer, and cannot take it back", async () => {
    await using small = await privateServer({ options: { maxWatches: 10 } });
    const [greedy, newcomer] = [small.api, await small.newTenant()];
    const path = `${MAPS}?watch=1&labelSelector=seen`;
    const watches = [];
    while (watches.length < 10) watches.push(await greedy.watch(path));
    const watch = await newcomer.watch(path);
    expect(await watches.at(-1).next()).toBeUndefined();
    const refused = await greedy.get(path);
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);
    await newcomer.create(MAPS, named("a", { labels: { seen: "" } }));
    expect((await watch.next())?.type).toBe("ADDED");
    for (const one of [watch, ...watches]) one.close();
    // A client that has left shows at a write.
    const reopen = async () => {
      await greedy.create(MAPS, { metadata: { generateName: "a", labels: { seen: "" } } });
      return (await greedy.fetch(`${path}&timeoutSeconds=1`)).status;
    };
    await expect.poll(reopen, { timeout: 20_000 }).toBe(200);
  });

  test("tenants whose configurations do not fit together are all served, and their watches still follow rights", async () => {
    const roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
    const resourceNames = Array.from({ length: 1000 }, (_, i) => String(i).padEnd(1000, "x"));
    const rules = [{ verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames }];
    const tenants = await atOnce(2, () => server.newTenant());
    const watches = [];
    for (const api of tenants) {
      await repeat(8, (i) => api.create(roles, { ...named(`r${i}`), rules }));
      watches.push(await api.watch(`${MAPS}?watch=1&labelSelector=seen`));
    }
    await sleep(1100);
    for (const [i, api] of tenants.entries()) {
      await api.delete(`${roles}/r0`);
      await api.create(MAPS, named("a", { labels: { seen: "" } }));
      expect((await watches[i].next())?.type).toBe("ADDED");
      watches[i].close();
    }
  });

  test("a worker that is far behind in a large configuration loads the difference once for all its requests", async () => {
    const faulty = await FaultyServer.start(scratchDir());
    onTestFinished(() => faulty.stop());
    const { api, store } = await faulty.newTenant();
    await api.get(MAPS, SECOND_WORKER);
    const rules = [{ verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames: ["x".repeat(400_000)] }];
    const roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
    await repeat(5, (i) => api.create(roles, { ...named(`r${i}`), rules }));
    expect(await store().call("read", [], { epoch: 1 })).toEqual({ outcome: "stale" });
    // As a worker of the last release asks, during a deploy.
    expect(
      (await store().call("configuration", 0)).digests.filter(([key]) => key.includes("/roles/default/")),
    ).toHaveLength(5);
    const loads = await store().inject({ effect: "hold", method: "configuration", mentions: ',""]', times: 99 });
    const answers = atOnce(40, () => api.get(`${MAPS}/absent`, SECOND_WORKER));
    await loads.struck();
    await sleep(200);
    expect(await loads.count()).toBe(1);
    await loads.lift();
    expect(new Set((await answers).map(({ status }) => status))).toEqual(new Set([404]));
  });

  test.each(["as it is", "compacted"])(
    "a configuration that changes between the pages of its load is never half of each, with the history %s",
    async (history) => {
      const faulty = await FaultyServer.start(scratchDir());
      onTestFinished(() => faulty.stop());
      const { api, store } = await faulty.newTenant();
      const roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles";
      const rules = (plural: string) => [
        { verbs: ["list"], apiGroups: [""], resources: [plural] },
        { verbs: ["get"], apiGroups: [""], resources: ["pods"], resourceNames: ["x".repeat(400_000)] },
      ];
      const listable = async () => {
        const review = { spec: { namespace: "default" } };
        const { body } = await api.post(RULES_REVIEWS, review, { ...SECOND_WORKER, "impersonate-user": "reader" });
        return body.status.resourceRules
          .flatMap(({ verbs, resources }) => (verbs[0] === "list" ? resources : []))
          .sort();
      };
      for (const name of ["r0", "r1", "r2"]) {
        const subjects = [{ kind: "User", name: "reader" }];
        await api.create(roles, named(name));
        await api.create(roles.replace("roles", "rolebindings"), {
          ...named(name),
          subjects,
          roleRef: { kind: "Role", name },
        });
      }
      expect(await listable()).toEqual([]);
      for (const name of ["r0", "r1", "r2"])
        await api.put(`${roles}/${name}`, { ...named(name), rules: rules(`old-${name}`) });

      const secondPage = await store().inject({ effect: "hold", method: "configuration", mentions: "/r0" });
      const answer = listable();
      await secondPage.struck();
      await api.delete(`${roles}/r0`);
      const { body } = await api.put(`${roles}/r2`, { ...named("r2"), rules: rules("new-r2") });
      if (history === "compacted") await store().compact(body.metadata.resourceVersion);
      await secondPage.lift();
      expect(await answer).toEqual(["new-r2", "old-r1"]);
    },
  );

  test("a LimitRange's defaults times a pod's containers have a limit", async () => {
    const api = await server.newTenant();
    const defaults = Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`example.com/r${i}`, "1"]));
    await api.create(`${NAMESPACES}/default/limitranges`, {
      ...named("l"),
      spec: { limits: [{ type: "Container", default: defaults }] },
    });
    const containers = Array.from({ length: 2000 }, (_, i) => ({ name: `c${i}`, image: "i" }));
    const { status, body } = await api.post(`${NAMESPACES}/default/pods`, { ...named("p"), spec: { containers } });
    expect([status, body.message]).toEqual([403, expect.stringContaining("2000 containers times")]);
  });

  test("one client cannot ask for the server's health without limit", async () => {
    const origin = new URL(server.api.url).origin;
    let answer = await fetch(`${origin}/livez`);
    for (let i = 0; i < 100 && answer.ok; i++)
      answer = (await atOnce(20, () => fetch(`${origin}/livez`))).find(({ ok }) => !ok) ?? answer;
    expect([answer.status, answer.headers.get("retry-after")]).toEqual([429, "1"]);
  });
});

describe("fair", () => {
  test("a neighbour is answered again and again during a burst of costly creates", async () => {
    const [busy, quiet] = [await server.newTenant(), await server.newTenant()];
    const create = await defineSums(busy);
    await atOnce(48, () => busy.get("/version"));
    await quiet.get(`${NAMESPACES}/default`);
    let done = 0;
    const burst = atOnce(48, () => create().finally(() => done++));
    const seen = new Set<number>();
    while (done < 48) seen.add(await quiet.get(`${NAMESPACES}/default`).then(() => done));
    expect((await burst).map(({ status }) => status)).toEqual(Array(48).fill(201));
    expect(seen.size).toBeGreaterThan(5);
    expect(await workOf(busy)).toBeGreaterThan(0.2);
  });

  test("a tenant that has used up its work is told when to come back, and no other is", async () => {
    const limited = await server.newTenant({ limits: { workPerSecond: 1 } });
    const create = await defineSums(limited);
    let answer = await create();
    for (let i = 0; i < 200 && answer.status === 201; i++) answer = await create();
    expect([answer.status, answer.body.message]).toEqual([429, expect.stringContaining("work per second")]);
    expect(Number(answer.headers.get("retry-after"))).toBeGreaterThan(0);
    expect((await server.api.get(MAPS)).status).toBe(200);
  });

  test("writes that conflict on a quota each call the webhook once, side by side", async () => {
    const { api, core, register, calls } = await webhookBench(await server.newTenant());
    await api.create(`${core}/resourcequotas`, { ...named("q"), spec: { hard: { "services.nodeports": "99" } } });
    // It answers only when all twenty are waiting for it.
    let gate = Promise.withResolvers<void>();
    const respond = () => {
      const { promise, resolve } = gate;
      if (calls.length % 20 === 0) {
        gate = Promise.withResolvers();
        resolve();
      }
      return promise;
    };
    await register("validating", { slow: { respond, rules: [rule("services")], timeoutSeconds: 30 } });
    const services = `${core}/services`;
    const { clusterIP } = (await api.get(`${NAMESPACES}/default/services/kubernetes`)).body.spec;
    const spec = (at: number, count: number) => ({
      type: "NodePort",
      // Chosen here, since a value that another has drawn too is judged again.
      clusterIP: clusterIP.replace(/\d+$/, String(100 + at)),
      ports: Array.from({ length: count }, (_, i) => ({ name: `p${i}`, port: 80 + i, nodePort: 30_000 + 2 * at + i })),
    });
    const created = await atOnce(20, (i) => api.post(services, { ...named(`s${i}`), spec: spec(i, 1) }));
    const updated = await atOnce(20, (i) => api.patch(`${services}/s${i}`, "strategic", { spec: spec(i, 2) }));
    expect([...created, ...updated].map(({ status }) => status)).toEqual([
      ...Array(20).fill(201),
      ...Array(20).fill(200),
    ]);
    expect(calls).toHaveLength(40);
    await api.until(`${core}/resourcequotas/q`, ({ body }) => body.status.used["services.nodeports"] === "40");
  });

  test("housekeeping goes on while one deletion waits for a webhook", async () => {
    const { api, maps, register, calls } = await webhookBench(await server.newTenant());
    const stuck = Promise.withResolvers<void>();
    const hook = { respond: () => stuck.promise, timeoutSeconds: 30, objectSelector: { matchLabels: { slow: "" } } };
    await register("validating", { slow: { ...hook, rules: [rule("configmaps", { operations: ["DELETE"] })] } });
    async function orphan(name: string, labels: object) {
      const owner = await api.create(maps, named(`${name}-owner`));
      await api.create(maps, named(name, { ...ownedBy(owner), labels }));
      await api.delete(`${maps}/${name}-owner`);
    }
    await orphan("slow", { slow: "" });
    await expect.poll(() => calls.length, { timeout: 20_000 }).toBe(1);
    await orphan("quick", {});
    await untilGone(api, `${maps}/quick`);
    expect([calls.length, (await api.get(`${maps}/slow`)).status]).toEqual([1, 200]);
    stuck.resolve();
    await untilGone(api, `${maps}/slow`);
  });
});

describe("work that does not grow with a tenant's objects", () => {
  /** The metered work of five steps, each of which is left to settle. */
  async function costOf(api: Api, step: (i: number) => Promise<unknown>): Promise<number> {
    await sleep(500);
    const before = await workOf(api);
    for (let i = 0; i < 5; i++) await step(i).then(() => sleep(150));
    return (await workOf(api)) - before;
  }

  const releasing = async (count: number) => {
    const api = await server.newTenant();
    await api.create(NAMESPACES, named("going"));
    await repeat(count, (i) => api.create(configMaps("going"), named(`c${i}`, HELD)));
    await api.delete(`${NAMESPACES}/going`);
    await api.until(`${NAMESPACES}/going`, ({ body }) => JSON.stringify(body.status).includes(`has ${count} `));
    return costOf(api, (i) => release(api, `${configMaps("going")}/c${i}`));
  };

  const deletingUnderQuota = async (count: number) => {
    const api = await server.newTenant();
    const [pods, quotas] = [`${NAMESPACES}/default/pods`, `${NAMESPACES}/default/resourcequotas`];
    await api.until(`${NAMESPACES}/default/serviceaccounts/default`, ({ status }) => status === 200);
    const containers = [{ name: "c", image: "i", resources: { requests: { cpu: "10m" } } }];
    await repeat(count, (i) => api.create(pods, { ...named(`p${i}`), spec: { containers } }));
    await api.create(quotas, { ...named("q"), spec: { hard: { pods: "1000", cpu: "100" } } });
    const untilUsed = (left: number) => api.until(`${quotas}/q`, ({ body }) => body.status.used?.pods === String(left));
    await untilUsed(count);
    const cost = await costOf(api, (i) => api.delete(`${pods}/p${i}`));
    expect((await untilUsed(count - 5)).body.status.used.cpu).toBe(`${(count - 5) * 10}m`);
    return cost;
  };

  test.concurrent.each([
    ["releasing a finalizer in a terminating namespace", releasing],
    ["deleting a pod under a quota", deletingUnderQuota],
  ])("%s", async (_name, measure) => {
    expect(await measure(600)).toBeLessThan(2 * (await measure(60)));
  });

  test("an OpenAPI document is made once, and again when a CRD has changed", async () => {
    const api = await server.newTenant();
    const first = await (await api.fetch("/openapi/v2")).text();
    const made = await workOf(api);
    expect((await (await api.fetch("/openapi/v2")).text()) === first).toBe(true);
    expect((await workOf(api)) - made).toBeLessThan(made / 4);
    await defineSums(api);
    expect(await (await api.fetch("/openapi/v2")).text()).toContain("com.example.v1.Sum");
  });
});
