import { afterAll, beforeAll, expect, test } from "vitest";
import { type Client, coordination, core, hasReason } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import { microTimestamp, timestamp } from "../../machinery/object.ts";
import { type Command, commandLine } from "../support/command-line.ts";
import { type ControlPlane, startControlPlane } from "../support/control-plane.ts";
import { kubeconfigOf, newTenant } from "../support/server.ts";

const NODE = "worker";
const WAIT = "--timeout=120s";

/** The kinds of complaint that kube-apiserver causes too. To see, name its kubeconfig in CONTROL_PLANE_KUBECONFIG. */
const ALSO_ON_REFERENCE = [
  /Failed to update statusUpdateNeeded field/,
  /EndpointSlice informer cache is out of date/,
  // A controller acted on a cached object that had just been changed or deleted.
  /(pods|replicasets\.apps|deployments\.apps|jobs\.batch) \\"(web|once)[\w-]*\\" not found/,
  /the object has been modified; please apply your changes/,
];

const stop = new AbortController();
let kubelet: Promise<void>;
let controlPlane: ControlPlane;
let kubectl: Command;

async function registerNode(client: Client) {
  const capacity = { cpu: "8", memory: "32Gi", pods: "110" };
  const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: timestamp(Date.now()) }];
  await client.resource(core.nodes).create({ metadata: { name: NODE }, status: { capacity, conditions } });
  const leases = client.resource(coordination.leases, "kube-node-lease");
  const renewal = setInterval(
    () => leases.apply({ metadata: { name: NODE }, spec: { renewTime: microTimestamp(Date.now()) } }),
    10_000,
  );
  stop.signal.addEventListener("abort", () => clearInterval(renewal));
}

async function actAsKubelet(client: Client) {
  const pods = client.resource(core.pods);
  let host = 1;
  for await (const event of pods.watch({ fieldSelector: `spec.nodeName=${NODE}`, signal: stop.signal })) {
    if (event.type !== "ADDED" && event.type !== "MODIFIED") continue;
    const { object: pod } = event;
    const keepsRunning = pod.spec.restartPolicy === "Always";
    const conditions = [
      { type: "Ready", status: keepsRunning ? "True" : "False", lastTransitionTime: timestamp(Date.now()) },
    ];
    try {
      if (pod.metadata.deletionTimestamp) await pods.delete(pod, { gracePeriodSeconds: 0 });
      else if (pod.status.phase === "Pending") {
        const status = { phase: keepsRunning ? "Running" : "Succeeded", conditions, podIP: `10.0.0.${++host}` };
        await pods.strategicMergePatch(pod, { status }, { subresource: "status" });
      }
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
    }
  }
}

beforeAll(async () => {
  const kubeconfig = process.env.CONTROL_PLANE_KUBECONFIG ?? kubeconfigOf(await newTenant());
  const client = connect({ kubeconfig });
  await registerNode(client);
  kubelet = actAsKubelet(client);
  controlPlane = startControlPlane(kubeconfig);
  kubectl = commandLine("kubectl", kubeconfig);
});

afterAll(async () => {
  await controlPlane[Symbol.asyncDispose]();
  stop.abort();
  await kubelet;
});

const podsOfWeb = async (path: string) =>
  (await kubectl(`get pods -l app=web -o jsonpath={.items[*].${path}}`)).split(" ");
const eventually = <T>(read: () => Promise<T>) => expect.poll(read, { timeout: 60_000, interval: 250 });

async function rollOut(line: string) {
  await kubectl(line);
  await kubectl(`rollout status deployment/web ${WAIT}`);
}

test("a Deployment becomes a ReplicaSet, pods and bindings, under elected leaders", async () => {
  await rollOut("create deployment web --image=app:1 --replicas=2");
  expect(await podsOfWeb("metadata.ownerReferences[0].kind")).toEqual(["ReplicaSet", "ReplicaSet"]);
  expect(await podsOfWeb("spec.nodeName")).toEqual([NODE, NODE]);
  const holders = "get leases kube-controller-manager kube-scheduler -n kube-system -o jsonpath={..holderIdentity}";
  expect(await kubectl(holders)).toMatch(/^\S+ \S+$/);
});

test("a Service gets the pods as endpoints", async () => {
  await kubectl("expose deployment web --port=80");
  const addresses = "get endpointslices -l kubernetes.io/service-name=web -o jsonpath={..addresses[0]}";
  await eventually(() => kubectl(addresses)).toMatch(/^10\.0\.0\.\d 10\.0\.0\.\d$/);
});

test("a deleted pod is replaced", async () => {
  const [first] = await podsOfWeb("metadata.name");
  await kubectl(`delete pod ${first} ${WAIT}`);
  await eventually(() => podsOfWeb("status.phase")).toEqual(["Running", "Running"]);
  expect(await podsOfWeb("metadata.name")).not.toContain(first);
});

test("a rolling update and its undoing finish", async () => {
  await rollOut("set image deployment/web app=app:2");
  await eventually(() => podsOfWeb("spec.containers[0].image")).toEqual(["app:2", "app:2"]);
  await rollOut("rollout undo deployment/web");
  await eventually(() => podsOfWeb("spec.containers[0].image")).toEqual(["app:1", "app:1"]);
});

test("a Job completes", async () => {
  await kubectl("create job once --image=app:1");
  await kubectl(`wait job/once --for=condition=Complete ${WAIT}`);
  expect(await kubectl("get job once -o jsonpath={.status.succeeded}")).toBe("1");
});

test("its garbage collector and the built-in one share a foreground deletion", async () => {
  await kubectl(`delete deployment/web job/once --cascade=foreground ${WAIT}`);
  await eventually(() => kubectl("get replicasets,pods -o name")).toBe("");
});

test("the logs hold no complaint that kube-apiserver would not cause", () => {
  const log = controlPlane.log();
  expect(log.filter((line) => line.includes("uccessfully acquired lease"))).toHaveLength(2);
  const complaints = log.filter((line) =>
    /^[EWF]\d{4} |\berr(or)?=|"Warning: (?!skipping controller|controller is disabled)/.test(line),
  );
  expect(complaints.filter((line) => !ALSO_ON_REFERENCE.some((known) => known.test(line)))).toEqual([]);
});
