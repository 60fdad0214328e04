import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, test } from "vitest";
import { type Api, type Body, newTenant, privateServer } from "../support/server.ts";
import {
  condition,
  gone,
  isReady,
  NEVER_READY,
  NODES,
  names,
  readyPods,
  rolledOut,
  setImage,
  simulate,
  simulated,
  when,
} from "../support/simulation.ts";
import { APPS, JOBS, job, PODS, pod, workload } from "../support/workloads.ts";

const DEPLOYMENTS = `${APPS}/deployments`;

/** Every state that the pods went through while `act` ran. */
async function podHistory(api: Api, act: () => Promise<unknown>): Promise<Body[][]> {
  const { items, metadata } = (await api.get(PODS)).body;
  await act();
  await api.create(PODS, pod("end", { schedulerName: "none" }));
  const watch = await api.watch(`${PODS}?watch=1&resourceVersion=${metadata.resourceVersion}`);
  const pods = new Map<string, Body>(items.map((item: Body) => [item.metadata.name, item]));
  const states = [];
  for (let event = await watch.next(); event && event.object.metadata.name !== "end"; event = await watch.next()) {
    if (event.type === "DELETED") pods.delete(event.object.metadata.name);
    else pods.set(event.object.metadata.name, event.object);
    states.push([...pods.values()]);
  }
  watch.close();
  await api.delete(`${PODS}/end`);
  return states;
}

describe("nodes", () => {
  test("switching on picks up what exists, and scaling down or off removes nodes with their pods", async () => {
    const api = await newTenant();
    await api.create(DEPLOYMENTS, workload("web", { spec: { replicas: 4 } }));
    expect((await api.get(NODES)).body.items).toEqual([]);

    await simulate(api, { nodes: 3 });
    expect(new Set((await readyPods(api, 4)).map(({ status }) => status.podIP)).size).toBe(4);
    await simulate(api, { nodes: 1 });
    const { items } = await when(api, NODES, ({ items }) => items.length === 1);
    expect(items[0].metadata.labels["simulation.edgeplane.dev/node"]).toBe("true");
    expect((await readyPods(api, 4)).map(({ spec }) => spec.nodeName)).toEqual(Array(4).fill("simulated-0"));

    await simulate(api, null);
    await when(api, NODES, ({ items }) => items.length === 0);
    expect((await api.get(PODS)).body.items).toEqual([]);
  });

  test("refuses more nodes than it has addresses for", async () => {
    const { status, body } = await simulate(await newTenant(), { nodes: 251 });
    expect([status, body.details.causes[0].field]).toEqual([422, "spec.simulation.nodes"]);
  });

  test("reports containers, waits for readiness gates, and finishes a graceful deletion", async () => {
    const api = await simulated(1);
    const initContainers = [
      { name: "setup", image: "setup" },
      { name: "proxy", image: "proxy", restartPolicy: "Always" },
    ];
    const spec = { initContainers, readinessGates: [{ conditionType: "example.com/up" }] };
    await api.create(PODS, pod("a", spec, { finalizers: ["example.com/hold"] }));
    const running = await when(api, `${PODS}/a`, ({ status }) => status.phase === "Running");
    expect(running.status).toMatchObject({
      podIP: "10.244.0.2",
      hostIP: "10.240.0.1",
      initContainerStatuses: [{ state: { terminated: { exitCode: 0 } } }, { state: { running: {} }, started: true }],
      containerStatuses: [{ name: "main", image: "app:1", ready: true }],
    });
    expect(condition(running, "Ready")).toMatchObject({ status: "False", reason: "ReadinessGatesNotReady" });
    await api.patch(`${PODS}/a/status`, "strategic", {
      status: { conditions: [{ type: "example.com/up", status: "True" }] },
    });
    await when(api, `${PODS}/a`, isReady);

    await api.delete(`${PODS}/a`);
    const stopped = await when(api, `${PODS}/a`, ({ metadata }) => metadata.deletionGracePeriodSeconds === 0);
    expect(stopped.status.phase).toBe("Failed");
    await api.patch(`${PODS}/a`, "merge", { metadata: { finalizers: null } });
    await gone(api, `${PODS}/a`);
  });

  test("without the built-in loops, nodes hold Leases and run only what is bound to them", async () => {
    const api = await newTenant({ simulation: { nodes: 1, controllers: false } });
    await when(
      api,
      "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/simulated-0",
      ({ spec }) => spec.renewTime,
    );
    await api.create(DEPLOYMENTS, workload("web"));
    await api.create(PODS, pod("loose"));
    await api.create(PODS, pod("bound", { nodeName: "simulated-0" }));
    await when(api, `${PODS}/bound`, isReady);
    expect((await api.get(`${PODS}/loose`)).body.spec.nodeName).toBeUndefined();
    expect((await api.get(`${APPS}/replicasets`)).body.items).toEqual([]);
  });

  test("neither a settled tenant nor one without simulation has a job of it left", async () => {
    await using server = await privateServer();
    const api = await server.newTenant({ simulation: { nodes: 2 } });
    for (const tenant of [api, server.api]) {
      for (const plural of ["deployments", "statefulsets", "daemonsets"])
        await tenant.create(`${APPS}/${plural}`, workload(plural));
      await tenant.create(JOBS, job("once"));
      await tenant.create(PODS, pod("nowhere", { nodeSelector: { disk: "none" } }));
    }
    await when(api, PODS, ({ items }) => items.filter(isReady).length === 4);
    await when(api, `${JOBS}/once`, (object) => condition(object, "Complete"));

    const kindsOfJobs = () =>
      readdirSync(server.dataDir, { recursive: true, encoding: "utf8" })
        .filter((path) => /[0-9a-f]{64}\.sqlite$/.test(path))
        .flatMap((path) => {
          using database = new DatabaseSync(join(server.dataDir, path), { readOnly: true });
          const isStore = database.prepare("SELECT 1 FROM sqlite_master WHERE name = 'jobs'").get();
          return isStore
            ? database
                .prepare("SELECT kind FROM jobs")
                .all()
                .map(({ kind }) => kind)
            : [];
        });
    await expect.poll(kindsOfJobs, { timeout: 20_000 }).not.toContain("simulation");
    // These are the stores' own tables, which hold the job that trims the log some minutes later.
    expect(kindsOfJobs()).toContain("store/compact");
  });
});

describe("scheduling", () => {
  const nodeOf = async (api: Api, name: string) => (await when(api, `${PODS}/${name}`, isReady)).spec.nodeName;
  const objection = async (api: Api, name: string) =>
    condition(await when(api, `${PODS}/${name}`, (object) => condition(object, "PodScheduled")), "PodScheduled")
      .message;

  test("heeds selectors, affinity, taints and cordons, and looks again when a node changes", async () => {
    const api = await simulated();
    await api.patch(`${NODES}/simulated-0`, "merge", { spec: { unschedulable: true } });
    await api.patch(`${NODES}/simulated-1`, "merge", {
      spec: { taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }] },
    });
    await api.create(PODS, pod("ssd", { nodeSelector: { disk: "ssd" } }));
    expect(await objection(api, "ssd")).toBe(
      "0/3 nodes are available: 1 node(s) didn't match Pod's node affinity/selector, " +
        "1 node(s) had untolerated taint {gpu: yes}, 1 node(s) were unschedulable.",
    );
    await api.patch(`${NODES}/simulated-2`, "merge", { metadata: { labels: { disk: "ssd" } } });
    expect(await nodeOf(api, "ssd")).toBe("simulated-2");

    const nodeSelectorTerms = [{ matchExpressions: [{ key: "disk", operator: "DoesNotExist" }] }];
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    await api.create(PODS, pod("gpu", { affinity, tolerations: [{ key: "gpu", operator: "Exists" }] }));
    expect(await nodeOf(api, "gpu")).toBe("simulated-1");
  });

  test("waits for gates, for room, and for a pod that it must keep away from", async () => {
    const api = await simulated(1);
    const large = { containers: [{ name: "main", image: "app", resources: { requests: { cpu: "20" } } }] };
    const terms = [{ topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "first" } } }];
    await api.create(PODS, pod("gated", { schedulingGates: [{ name: "example.com/wait" }] }));
    await api.create(PODS, pod("first", large, { labels: { app: "first" } }));
    await nodeOf(api, "first");
    await api.create(PODS, pod("large", large));
    await api.create(
      PODS,
      pod("shy", { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } }),
    );
    expect(await objection(api, "large")).toContain("1 Insufficient cpu");
    expect(await objection(api, "shy")).toContain("anti-affinity");
    expect((await api.get(`${PODS}/gated`)).body.spec.nodeName).toBeUndefined();

    await api.patch(`${PODS}/gated`, "merge", { spec: { schedulingGates: null } });
    await api.delete(`${PODS}/first`);
    expect(names(await readyPods(api, 3))).toEqual(["gated", "large", "shy"]);
  });
});

describe("Deployments", () => {
  const WEB = `${DEPLOYMENTS}/web`;
  async function deployed(spec: object) {
    const api = await simulated();
    await api.create(DEPLOYMENTS, workload("web", { spec }));
    await rolledOut(api, WEB);
    return api;
  }
  const update = (api: Api, image: string) => setImage(api, WEB, image).then(() => rolledOut(api, WEB));

  test.each([
    [1, 0],
    [0, 2],
    [2, 1],
  ])("a rolling update keeps within a surge of %i and %i unavailable", async (maxSurge, maxUnavailable) => {
    const api = await deployed({ replicas: 5, strategy: { rollingUpdate: { maxSurge, maxUnavailable } } });
    const states = await podHistory(api, () => update(api, "app:2"));
    const living = states.map((pods) => pods.filter(({ metadata }) => !metadata.deletionTimestamp).length);
    expect(Math.max(...living)).toBeLessThanOrEqual(5 + maxSurge);
    expect(Math.min(...states.map((pods) => pods.filter(isReady).length))).toBeGreaterThanOrEqual(5 - maxUnavailable);
    expect((await readyPods(api, 5)).map(({ spec }) => spec.containers[0].image)).toEqual(Array(5).fill("app:2"));
  });

  test("Recreate never has pods of two revisions, and history is trimmed", async () => {
    const api = await deployed({ replicas: 3, strategy: { type: "Recreate" }, revisionHistoryLimit: 1 });
    const states = await podHistory(api, () => update(api, "app:2").then(() => update(api, "app:3")));
    expect(Math.max(...states.map((pods) => new Set(pods.map(({ spec }) => spec.containers[0].image)).size))).toBe(1);
    const { items } = await when(api, `${APPS}/replicasets`, ({ items }) => items.length === 2);
    expect(items.map(({ metadata }: Body) => metadata.annotations["deployment.kubernetes.io/revision"]).sort()).toEqual(
      ["2", "3"],
    );
  });

  test("a paused Deployment scales but does not roll out", async () => {
    const api = await deployed({ replicas: 1 });
    await api.patch(WEB, "merge", { spec: { paused: true, replicas: 2 } });
    await setImage(api, WEB, "app:2");
    const paused = await when(
      api,
      WEB,
      ({ metadata, status }) => status.observedGeneration === metadata.generation && status.readyReplicas === 2,
    );
    expect([condition(paused, "Progressing").reason, paused.status.updatedReplicas]).toEqual([
      "DeploymentPaused",
      undefined,
    ]);
    await api.patch(WEB, "merge", { spec: { paused: false } });
    expect(condition(await rolledOut(api, WEB), "Progressing").reason).toBe("NewReplicaSetAvailable");
  });

  test("a revision that never gets ready leaves the old pods, times out, and can be replaced", async () => {
    const api = await deployed({ replicas: 4, progressDeadlineSeconds: 1 });
    await setImage(api, WEB, "app:broken", NEVER_READY);
    const stuck = await when(
      api,
      WEB,
      (object) => condition(object, "Progressing").reason === "ProgressDeadlineExceeded",
    );
    expect(stuck.status).toMatchObject({ replicas: 5, updatedReplicas: 2, availableReplicas: 3 });
    await api.patch(WEB, "merge", { spec: { replicas: 8 } });
    await when(api, WEB, ({ status }) => status.replicas === 10 && status.availableReplicas === 6);
    await update(api, "app:3");
  });

  test("a pod is available only after minReadySeconds", async () => {
    const api = await simulated();
    const watch = await api.watch(`${DEPLOYMENTS}?watch=1`);
    await api.create(DEPLOYMENTS, workload("web", { spec: { minReadySeconds: 3 } }));
    let status: Body;
    while (!status?.readyReplicas) status = (await watch.next())?.object.status;
    watch.close();
    expect(status.availableReplicas).toBeUndefined();
    await rolledOut(api, WEB);
  });

  test("a ReplicaSet replaces a deleted pod, lets a relabelled one go, and adopts an orphan", async () => {
    const api = await deployed({ replicas: 2 });
    const [deleted, relabelled] = await readyPods(api, 2);
    const path = `${PODS}/${relabelled.metadata.name}`;
    await api.delete(`${PODS}/${deleted.metadata.name}`);
    await api.patch(path, "merge", { metadata: { labels: { app: "debug" } } });
    await when(api, path, ({ metadata }) => !metadata.ownerReferences);
    expect(names(await readyPods(api, 3))).not.toContain(deleted.metadata.name);
    await api.patch(path, "merge", { metadata: { labels: { app: "web" } } });
    await readyPods(api, 2);
    await api.delete(WEB);
    await readyPods(api, 0);
  });

  test("a refused pod shows as ReplicaFailure until the cause is gone", async () => {
    const api = await simulated();
    await api.create(DEPLOYMENTS, workload("web", { pod: { serviceAccountName: "later" } }));
    const failing = await when(api, WEB, (object) => condition(object, "ReplicaFailure"));
    expect(condition(failing, "ReplicaFailure").message).toContain('serviceaccount "later" not found');
    await api.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "later" } });
    expect(condition(await rolledOut(api, WEB), "ReplicaFailure")).toBeUndefined();
  });
});

describe("other workloads", () => {
  test("Jobs complete, fail, wait while suspended, and expire", async () => {
    const api = await simulated();
    const ended = (name: string, type: string) => when(api, `${JOBS}/${name}`, (object) => condition(object, type));
    await api.create(JOBS, job("many", { spec: { completions: 5, parallelism: 2 } }));
    await api.create(JOBS, job("indexed", { spec: { completions: 3, completionMode: "Indexed", suspend: true } }));
    await api.create(
      JOBS,
      job("failing", { spec: { backoffLimit: 1 }, annotations: { "simulation.edgeplane.dev/exit-code": "3" } }),
    );
    await api.create(
      JOBS,
      job("slow", {
        spec: { activeDeadlineSeconds: 1 },
        annotations: { "simulation.edgeplane.dev/run-seconds": "600" },
      }),
    );
    await api.create(JOBS, job("brief", { spec: { ttlSecondsAfterFinished: 0 } }));

    expect((await ended("many", "Complete")).status.succeeded).toBe(5);
    expect((await ended("failing", "Failed")).status.failed).toBe(2);
    expect(condition(await ended("slow", "Failed"), "Failed").reason).toBe("DeadlineExceeded");
    expect((await ended("indexed", "Suspended")).status.succeeded).toBeUndefined();
    await api.patch(`${JOBS}/indexed`, "merge", { spec: { suspend: false } });
    expect((await ended("indexed", "Complete")).status.completedIndexes).toBe("0-2");
    await gone(api, `${JOBS}/brief`);
  });

  test("a StatefulSet starts members in order with their claims, and updates down to its partition", async () => {
    const api = await simulated();
    const DB = `${APPS}/statefulsets/db`;
    const claim = {
      metadata: { name: "data" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    };
    const spec = {
      replicas: 3,
      volumeClaimTemplates: [claim],
      updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 1 } },
    };
    const states = await podHistory(api, async () => {
      await api.create(`${APPS}/statefulsets`, workload("db", { spec }));
      await rolledOut(api, DB);
      await setImage(api, DB, "app:2");
      await when(
        api,
        DB,
        ({ status }) => status.observedGeneration === 2 && status.updatedReplicas === 2 && status.readyReplicas === 3,
      );
    });
    expect(Math.max(...states.map((pods) => pods.filter((member) => !isReady(member)).length))).toBe(1);
    expect((await readyPods(api, 3)).map(({ spec }) => spec.containers[0].image)).toEqual(["app:1", "app:2", "app:2"]);
    const claims = (await api.get("/api/v1/namespaces/default/persistentvolumeclaims")).body.items;
    expect(names(claims)).toEqual(["data-db-0", "data-db-1", "data-db-2"]);
    expect(claims.map(({ status }: Body) => status.phase)).toEqual(["Bound", "Bound", "Bound"]);
    await api.patch(DB, "merge", { spec: { replicas: 1 } });
    expect(names(await readyPods(api, 1))).toEqual(["db-0"]);

    const CLAIM = "/api/v1/namespaces/default/persistentvolumeclaims/data-db-2";
    const bound = await when(api, CLAIM, ({ status }) => status.phase === "Bound");
    const VOLUME = `/api/v1/persistentvolumes/${bound.spec.volumeName}`;
    expect((await api.get(VOLUME)).body).toMatchObject({
      spec: { capacity: { storage: "1Gi" } },
      status: { phase: "Bound" },
    });
    await api.delete(CLAIM);
    await gone(api, VOLUME);
  });

  test.each([
    [{ maxUnavailable: 1 }, 2],
    [{ maxUnavailable: 0, maxSurge: 1 }, 3],
  ])("a DaemonSet follows the nodes, and with %o keeps %i pods ready", async (rollingUpdate, least) => {
    const api = await simulated(2);
    const AGENT = `${APPS}/daemonsets/agent`;
    await api.create(`${APPS}/daemonsets`, workload("agent", { spec: { updateStrategy: { rollingUpdate } } }));
    await readyPods(api, 2);
    await simulate(api, { nodes: 3 });
    expect(new Set((await readyPods(api, 3)).map(({ spec }) => spec.nodeName)).size).toBe(3);
    const states = await podHistory(api, async () => {
      await setImage(api, AGENT, "app:2");
      await when(
        api,
        AGENT,
        ({ status }) =>
          status.observedGeneration === 2 && status.updatedNumberScheduled === 3 && status.numberAvailable === 3,
      );
    });
    expect(Math.min(...states.map((pods) => pods.filter(isReady).length))).toBe(least);
  });
});
