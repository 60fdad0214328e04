// What charts expect of a cluster beside its workloads: budgets, endpoints, load balancers, volumes, CronJobs and logs.
import { describe, expect, test } from "vitest";
import { type Api, type Body, newTenant } from "../support/server.ts";
import {
  condition,
  gone,
  isReady,
  NEVER_READY,
  names,
  readyPods,
  rolledOut,
  setImage,
  simulate,
  simulated,
  when,
} from "../support/simulation.ts";
import { APPS, JOBS, job, PODS, pod, workload } from "../support/workloads.ts";

const CORE = "/api/v1/namespaces/default";
const SERVICES = `${CORE}/services`;
const CLAIMS = `${CORE}/persistentvolumeclaims`;
const VOLUMES = "/api/v1/persistentvolumes";
const CLASSES = "/apis/storage.k8s.io/v1/storageclasses";
const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const SLICES = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices";
const CRON_JOBS = "/apis/batch/v1/namespaces/default/cronjobs";

const service = (name: string, spec: object = {}) => ({
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 443 }], ...spec },
});
const budget = (name: string, spec: object) => ({
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, ...spec },
});
const claim = (name: string, spec: object = {}) => ({
  metadata: { name },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
});
const volume = (name: string, storage: string, spec: object = {}, labels?: object) => ({
  metadata: { name, labels },
  spec: { accessModes: ["ReadWriteOnce"], capacity: { storage }, nfs: { server: "nfs.test", path: "/" }, ...spec },
});
const evict = (api: Api, name: string) =>
  api.post(`${PODS}/${name}/eviction`, { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
const slicesOf = (name: string) => `${SLICES}?labelSelector=kubernetes.io/service-name=${name}`;
const inPhase = (api: Api, path: string, phase: string) => when(api, path, ({ status }) => status.phase === phase);

test("switching the simulation on picks up budgets, Services, volumes and CronJobs, and off takes its class away", async () => {
  const api = await newTenant();
  await api.create(BUDGETS, budget("web", { minAvailable: 2 }));
  await api.create(SERVICES, service("web", { type: "LoadBalancer" }));
  await api.create(VOLUMES, volume("spare", "1Mi"));
  await api.create(CLAIMS, claim("data"));
  await api.create(CRON_JOBS, {
    metadata: { name: "tick" },
    spec: { schedule: "@yearly", jobTemplate: { spec: job("tick").spec } },
  });
  await api.patch(`${CRON_JOBS}/tick/status`, "merge", { status: { lastScheduleTime: "2020-01-01T00:00:00Z" } });
  await simulate(api, { nodes: 1 });
  await when(api, `${BUDGETS}/web`, ({ status }) => status.desiredHealthy === 2);
  await when(api, `${SERVICES}/web`, ({ status }) => status.loadBalancer.ingress);
  await when(api, slicesOf("web"), ({ items }) => items.length === 1);
  await inPhase(api, `${VOLUMES}/spare`, "Available");
  expect((await inPhase(api, `${CLAIMS}/data`, "Bound")).spec.storageClassName).toBe("simulated");
  await when(api, JOBS, ({ items }) => items.length > 0);
  await simulate(api, null);
  await gone(api, `${CLASSES}/simulated`);
});

describe("disruption budgets", () => {
  test.each([
    [{ minAvailable: 1 }, 1],
    [{ minAvailable: "50%" }, 3],
    [{ maxUnavailable: 1 }, 4],
    [{ maxUnavailable: "30%" }, 3],
    [{ maxUnavailable: 0 }, 5],
  ])("%o of five pods needs %i", async (spec, desiredHealthy) => {
    const api = await simulated();
    await api.create(BUDGETS, budget("web", spec));
    await api.create(`${APPS}/deployments`, workload("web", { spec: { replicas: 5 } }));
    const found = await when(api, `${BUDGETS}/web`, ({ status }) => status.currentHealthy === 5);
    expect(found.status).toMatchObject({
      observedGeneration: 1,
      expectedPods: 5,
      desiredHealthy,
      disruptionsAllowed: 5 - desiredHealthy,
    });
    expect(condition(found, "DisruptionAllowed").reason).toBe(
      desiredHealthy < 5 ? "SufficientPods" : "InsufficientPods",
    );
  });

  test("of many evictions at once, only those pass that the budget allows, until the pods are replaced", async () => {
    const api = await simulated();
    await api.create(`${APPS}/deployments`, workload("web", { spec: { replicas: 6 } }));
    await api.create(BUDGETS, budget("web", { maxUnavailable: 2 }));
    const pods = await readyPods(api, 6);
    await when(api, `${BUDGETS}/web`, ({ status }) => status.disruptionsAllowed === 2);
    const cordon = (unschedulable: boolean) =>
      Promise.all(
        [0, 1, 2].map((index) => api.patch(`/api/v1/nodes/simulated-${index}`, "merge", { spec: { unschedulable } })),
      );
    await cordon(true);
    const answers = await Promise.all(names(pods).map((name) => evict(api, name)));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 429, 429, 429, 429]);
    const spent = await when(api, `${BUDGETS}/web`, ({ status }) => status.currentHealthy === 4);
    expect([spent.status.disruptionsAllowed, spent.status.disruptedPods]).toEqual([0, undefined]);
    await cordon(false);
    await when(api, `${BUDGETS}/web`, ({ status }) => status.disruptionsAllowed === 2);
  });

  test("a stalled rollout counts its Deployment once, and a controller without a scale allows nothing", async () => {
    const api = await simulated(1);
    await api.create(`${APPS}/deployments`, workload("web", { spec: { replicas: 2 } }));
    await api.create(`${APPS}/daemonsets`, workload("agent"));
    await readyPods(api, 3);
    await setImage(api, `${APPS}/deployments/web`, "app:2", NEVER_READY);
    await when(api, PODS, ({ items }) => items.length === 4);
    for (const name of ["web", "agent"]) await api.create(BUDGETS, budget(name, { maxUnavailable: 1 }));
    const assessed = (name: string) => when(api, `${BUDGETS}/${name}`, ({ status }) => status.observedGeneration);
    expect((await assessed("web")).status).toMatchObject({ expectedPods: 2, disruptionsAllowed: 1 });
    expect(condition(await assessed("agent"), "DisruptionAllowed")).toMatchObject({
      status: "False",
      reason: "SyncFailed",
    });
  });
});

describe("Services", () => {
  test("EndpointSlices follow the pods, their readiness and their named ports, and go with the selector", async () => {
    const api = await simulated();
    const member = (name: string, containerPort: number, annotations?: object) =>
      pod(
        name,
        {
          hostname: name,
          subdomain: "web",
          containers: [{ name: "main", image: "app", ports: [{ name: "http", containerPort }] }],
        },
        { labels: { app: "web" }, annotations },
      );
    await api.create(SERVICES, service("web", { ports: [{ port: 80, targetPort: "http" }] }));
    expect((await when(api, slicesOf("web"), ({ items }) => items.length === 1)).items[0].endpoints).toBeNull();
    for (const one of [member("a", 8080), member("b", 8080, NEVER_READY), member("c", 9090)])
      await api.create(PODS, one);
    const shows = (expected: string[]) =>
      expect
        .poll(
          async () => {
            const { items } = (await api.get(slicesOf("web"))).body;
            const lines = ({ ports, endpoints }: Body) =>
              endpoints?.map(({ hostname, conditions }: Body) => `${hostname}:${ports[0].port} ${conditions.ready}`) ??
              [];
            return items.flatMap(lines).sort();
          },
          { timeout: 30_000 },
        )
        .toEqual(expected);
    await shows(["a:8080 true", "b:8080 false", "c:9090 true"]);
    await api.patch(`${SERVICES}/web`, "merge", { spec: { publishNotReadyAddresses: true } });
    await api.patch(`${PODS}/a`, "merge", { metadata: { labels: null } });
    await api.delete(`${PODS}/c`);
    await shows(["b:8080 true"]);

    const [slice] = (await when(api, slicesOf("web"), ({ items }) => items.length === 1)).items;
    expect(slice.endpoints[0].addresses).toEqual([(await api.get(`${PODS}/b`)).body.status.podIP]);
    await api.delete(`${SLICES}/${slice.metadata.name}`);
    await shows(["b:8080 true"]);
    await api.create(SLICES, {
      metadata: { name: "own", labels: { "kubernetes.io/service-name": "web" } },
      addressType: "IPv4",
    });
    await api.patch(`${SERVICES}/web`, "merge", { spec: { selector: null } });
    expect(names((await when(api, slicesOf("web"), ({ items }) => items.length === 1)).items)).toEqual(["own"]);
  });

  test("a LoadBalancer gets an address of its own, unless it names a class, and loses it with its type", async () => {
    const api = await simulated(1);
    const specs = {
      other: { loadBalancerClass: "example.com/lb" },
      a: {},
      b: {},
      fixed: { loadBalancerIP: "192.0.2.7" },
    };
    for (const [name, spec] of Object.entries(specs))
      await api.create(SERVICES, service(name, { type: "LoadBalancer", ...spec }));
    const address = async (name: string) =>
      (await when(api, `${SERVICES}/${name}`, ({ status }) => status.loadBalancer.ingress)).status.loadBalancer
        .ingress[0].ip;
    expect(await address("a")).toMatch(/^198\.18\./);
    expect(await address("b")).not.toBe(await address("a"));
    expect(await address("fixed")).toBe("192.0.2.7");
    expect((await api.get(`${SERVICES}/other`)).body.status.loadBalancer).toEqual({});
    expect(
      (await api.patch(`${SERVICES}/a`, "merge", { spec: { type: "NodePort" } })).body.status.loadBalancer,
    ).toEqual({});
  });
});

describe("volumes", () => {
  test("the class `simulated` is the default, until the tenant has its own", async () => {
    const api = await simulated(1);
    await when(api, `${CLASSES}/simulated`, Boolean);
    expect((await api.create(CLAIMS, claim("first"))).spec.storageClassName).toBe("simulated");
    const IS_DEFAULT = "storageclass.kubernetes.io/is-default-class";
    await api.create(CLASSES, {
      metadata: { name: "standard", annotations: { [IS_DEFAULT]: "true" } },
      provisioner: "example.com/disk",
      reclaimPolicy: "Retain",
    });
    await when(api, `${CLASSES}/simulated`, ({ metadata }) => metadata.annotations[IS_DEFAULT] === "false");
    await api.create(CLAIMS, claim("second"));
    const { spec } = await inPhase(api, `${CLAIMS}/second`, "Bound");
    expect(spec.storageClassName).toBe("standard");
    await api.delete(`${CLAIMS}/second`);
    await inPhase(api, `${VOLUMES}/${spec.volumeName}`, "Released");
  });

  test("a claim binds the volume that it names, whichever comes first, and only one claim does", async () => {
    const api = await simulated(1);
    await Promise.all(["a", "b"].map((name) => api.create(CLAIMS, claim(name, { volumeName: "nfs" }))));
    await api.create(VOLUMES, volume("nfs", "5Gi"));
    const winner = (await inPhase(api, `${VOLUMES}/nfs`, "Bound")).spec.claimRef.name;
    const loser = winner === "a" ? "b" : "a";
    expect((await inPhase(api, `${CLAIMS}/${winner}`, "Bound")).status.capacity).toEqual({ storage: "5Gi" });
    const { items } = await when(
      api,
      `${CORE}/events?fieldSelector=involvedObject.name=${loser}`,
      ({ items }) => items.length,
    );
    expect(items[0].message).toContain("it belongs to another claim");

    await api.delete(`${CLAIMS}/${winner}`);
    await inPhase(api, `${VOLUMES}/nfs`, "Released");
    expect((await api.get(`${CLAIMS}/${loser}`)).body.status.phase).toBe("Pending");
    await api.patch(`${VOLUMES}/nfs`, "merge", { spec: { claimRef: null } });
    await inPhase(api, `${CLAIMS}/${loser}`, "Bound");
  });

  test("a claim takes the volume that is reserved for it, or the smallest of its class that fits and is selected", async () => {
    const api = await simulated(1);
    for (const one of [
      volume("tiny", "1Mi"),
      volume("shared", "1Gi", { accessModes: ["ReadOnlyMany"] }),
      volume("classy", "1Gi", { storageClassName: "manual" }),
      volume("large", "9Gi"),
      volume("medium", "2Gi"),
      volume("fast", "20Gi", {}, { speed: "high" }),
      volume("kept", "1Gi", { claimRef: { namespace: "default", name: "heir" } }),
    ])
      await api.create(VOLUMES, one);
    const boundTo = async (name: string, spec: object) => {
      await api.create(CLAIMS, claim(name, spec));
      return (await inPhase(api, `${CLAIMS}/${name}`, "Bound")).spec.volumeName;
    };
    expect(await boundTo("picky", { storageClassName: "", selector: { matchLabels: { speed: "high" } } })).toBe("fast");
    expect(await boundTo("plain", { storageClassName: "" })).toBe("medium");
    expect(await boundTo("manual", { storageClassName: "manual" })).toBe("classy");
    expect(await boundTo("heir", {})).toBe("kept");
  });
});

describe("CronJobs", () => {
  const LONG = { annotations: { "simulation.edgeplane.dev/run-seconds": "600" } };
  const thisYear = `${new Date().getUTCFullYear()}-01-01T00:00:00Z`;

  /** A yearly CronJob that has missed its last time. */
  async function overdue(api: Api, name: string, spec: object, extras = {}) {
    const jobTemplate = { metadata: { labels: { of: name } }, spec: job(name, extras).spec };
    const { metadata } = await api.create(CRON_JOBS, {
      metadata: { name },
      spec: { schedule: "@yearly", jobTemplate, ...spec },
    });
    const ownerReferences = [{ apiVersion: "batch/v1", kind: "CronJob", name, uid: metadata.uid, controller: true }];
    await api.create(JOBS, {
      ...job(name, extras),
      metadata: { name: `${name}-0`, labels: { of: name }, ownerReferences },
    });
    await api.patch(`${CRON_JOBS}/${name}/status`, "merge", { status: { lastScheduleTime: "2020-01-01T00:00:00Z" } });
  }
  const hasRun = (api: Api, name: string) =>
    when(api, `${CRON_JOBS}/${name}`, ({ status }) => status.lastScheduleTime === thisYear);
  const jobsOf = async (api: Api, name: string) =>
    names((await api.get(`${JOBS}?labelSelector=of=${name}`)).body.items);
  const latest = (name: string) => `${name}-${Date.parse(thisYear) / 60_000}`;

  test("the last missed time is made up for, and history is trimmed", async () => {
    const api = await simulated(1);
    await overdue(api, "report", { successfulJobsHistoryLimit: 1 });
    await hasRun(api, "report");
    await gone(api, `${JOBS}/report-0`);
    await when(api, `${CRON_JOBS}/report`, ({ status }) => status.lastSuccessfulTime && !status.active);
    expect(await jobsOf(api, "report")).toEqual([latest("report")]);
  });

  test("suspension, the starting deadline and the concurrency policy are heeded", async () => {
    const api = await simulated(1);
    await overdue(api, "paused", { suspend: true }, LONG);
    await overdue(api, "late", { startingDeadlineSeconds: 0 }, LONG);
    for (const concurrencyPolicy of ["Forbid", "Replace", "Allow"])
      await overdue(api, concurrencyPolicy.toLowerCase(), { concurrencyPolicy }, LONG);
    await hasRun(api, "replace");
    expect((await hasRun(api, "allow")).status.active).toHaveLength(2);
    expect(await jobsOf(api, "replace")).toEqual([latest("replace")]);
    for (const name of ["paused", "late", "forbid"]) expect(await jobsOf(api, name)).toEqual([`${name}-0`]);
    await api.delete(`${JOBS}/forbid-0?propagationPolicy=Background`);
    await api.patch(`${CRON_JOBS}/paused`, "merge", { spec: { suspend: false } });
    await hasRun(api, "forbid");
    await hasRun(api, "paused");
  });

  test("a time that is still to come wakes the tenant", async () => {
    const api = await simulated(1);
    await api.create(CRON_JOBS, {
      metadata: { name: "soon" },
      spec: { schedule: "@every 1h", jobTemplate: { spec: job("soon").spec } },
    });
    const lastScheduleTime = new Date(Date.now() - 3_598_000).toISOString().replace(/\.\d+/, "");
    await api.patch(`${CRON_JOBS}/soon/status`, "merge", { status: { lastScheduleTime } });
    const [{ metadata }] = (await when(api, JOBS, ({ items }) => items.length)).items;
    expect(Date.parse(metadata.creationTimestamp)).toBeGreaterThanOrEqual(Date.parse(lastScheduleTime) + 3_600_000);
  });
});

test("a finished Job stays for some seconds though its time to live is zero, so that Helm sees its hook succeed", async () => {
  const api = await simulated(1);
  const { metadata } = await api.create(JOBS, job("hook", { spec: { ttlSecondsAfterFinished: 0 } }));
  await gone(api, `${JOBS}/hook`);
  expect(Date.now() - Date.parse(metadata.creationTimestamp)).toBeGreaterThan(3000);
});

test("a simulated pod's log is empty, and any other pod has none", async () => {
  const api = await simulated(1);
  const containers = ["main", "helper"].map((name) => ({ name, image: "app" }));
  for (const one of [pod("one"), pod("two", { containers }), pod("real", { nodeName: "elsewhere" })])
    await api.create(PODS, one);
  await when(api, PODS, ({ items }) => items.filter(isReady).length === 2);
  for (const path of ["one/log", "one/log?follow=true", "two/log?container=helper"])
    expect(await api.get(`${PODS}/${path}`)).toMatchObject({ status: 200, body: "" });
  for (const [path, message] of [
    ["two/log", "choose one of: [main helper]"],
    ["one/log?container=other", "container other is not valid"],
    ["one/log?previous=true", "previous terminated container"],
    ["real/log", "no kubelet"],
  ])
    expect((await api.get(`${PODS}/${path}`)).body).toMatchObject({
      code: 400,
      message: expect.stringContaining(message),
    });
});

test.each(["mutating", "validating"])(
  "a %s webhook admits with a warning only if its pods are all simulated",
  async (phase) => {
    const webhook = {
      name: "guard.example.com",
      clientConfig: { service: { namespace: "default", name: "guard" } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["secrets"], operations: ["CREATE"] }],
      sideEffects: "None",
      admissionReviewVersions: ["v1"],
    };
    const [api, plain] = [await simulated(1), await newTenant()];
    const write = (tenant: Api) => tenant.post(`${CORE}/secrets`, { metadata: { generateName: "a-" } });
    const backend = (name: string, nodeName: string) => pod(name, { nodeName }, { labels: { app: "guard" } });
    for (const tenant of [api, plain]) {
      await tenant.create(`/apis/admissionregistration.k8s.io/v1/${phase}webhookconfigurations`, {
        metadata: { name: "guard" },
        webhooks: [webhook],
      });
      await tenant.create(SERVICES, service("guard"));
      expect((await write(tenant)).status).toBe(500);
      await tenant.create(PODS, backend("simulated", "simulated-0"));
    }
    const admitted = await write(api);
    expect([admitted.status, admitted.headers.get("warning")]).toEqual([
      201,
      expect.stringContaining("was not called"),
    ]);
    expect((await write(plain)).status).toBe(500);
    await api.create(PODS, backend("real", "elsewhere"));
    expect((await write(api)).status).toBe(500);
  },
);

describe("StatefulSets that start many members in one job", () => {
  test("share no address and no room with the pods that others start meanwhile", async () => {
    const api = await simulated(1);
    const greedy = { containers: [{ name: "main", image: "app", resources: { requests: { cpu: "500m" } } }] };
    await Promise.all(
      ["statefulsets/a", "statefulsets/b", "deployments/c"].map((path) => {
        const [plural, name] = path.split("/");
        return api.create(`${APPS}/${plural}`, workload(name, { spec: { replicas: 30 }, pod: greedy }));
      }),
    );
    const isSettled = (one: Body) => isReady(one) || condition(one, "PodScheduled")?.reason === "Unschedulable";
    const { items } = await when(api, PODS, ({ items }) => items.length > 64 && items.every(isSettled));
    expect(items.filter(isReady)).toHaveLength(64);
    expect(new Set(items.filter(isReady).map(({ status }: Body) => status.podIP)).size).toBe(64);
  });

  test("roll out on a full node, and wait for a member that a finalizer holds", async () => {
    const api = await simulated(1);
    const DB = `${APPS}/statefulsets/db`;
    const containers = [{ name: "main", image: "app:1", resources: { requests: { cpu: "8" } } }];
    await api.create(`${APPS}/statefulsets`, workload("db", { spec: { replicas: 4 }, pod: { containers } }));
    await rolledOut(api, DB);
    await api.patch(`${PODS}/db-1`, "merge", { metadata: { finalizers: ["example.com/hold"] } });
    await setImage(api, DB, "app:2");
    const { items } = await when(api, PODS, ({ items }) => items[1].status.phase === "Failed");
    expect(items.map(({ spec }: Body) => spec.containers[0].image)).toEqual(["app:1", "app:1", "app:2", "app:2"]);
    await api.patch(`${PODS}/db-1`, "merge", { metadata: { finalizers: null } });
    await rolledOut(api, DB);
    await when(api, DB, ({ status }) => status.currentRevision === status.updateRevision);
  });
});
