import { once } from "node:events";
import { type ClientRequest, request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { type Answer, type Api, type Body, newTenant } from "../support/server.ts";

const FLOW = "/apis/flowcontrol.apiserver.k8s.io/v1";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler";
const as = (user: string) => ({ "impersonate-user": user });
const flood = (count: number, send: () => Promise<Answer>) => Promise.all(Array.from({ length: count }, send));
const throttled = (answers: Answer[]) => answers.filter(({ status }) => status === 429);

/** Gives every user the right to do anything, and sends those named to a level with one seat. */
async function narrowLevel(api: Api, limitResponse: object, users = ["a", "b"]): Promise<Body[]> {
  await api.create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata: { name: "all" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "Group", name: "system:authenticated" }],
  });
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse };
  const rule = {
    subjects: users.map((name) => ({ kind: "User", user: { name } })),
    resourceRules: [{ verbs: ["*"], apiGroups: [""], resources: ["configmaps"], namespaces: ["*"] }],
  };
  const metadata = { name: "narrow" };
  const spec = { priorityLevelConfiguration: metadata, distinguisherMethod: { type: "ByUser" }, rules: [rule] };
  return [
    await api.create(`${FLOW}/flowschemas`, { metadata, spec }),
    await api.create(`${FLOW}/prioritylevelconfigurations`, { metadata, spec: { type: "Limited", limited } }),
  ];
}

/** A create whose body does not come, so it keeps its seat. */
async function stalled(api: Api, user: string, { length = 100, query = "" } = {}): Promise<ClientRequest> {
  const headers = { ...as(user), authorization: `Bearer ${api.token}`, "content-length": length };
  const upload = request(api.url + CONFIG_MAPS + query, { method: "POST", headers, ca: api.ca, agent: false });
  upload.on("error", () => {}).write("{");
  const [socket] = await once(upload, "socket");
  await once(socket, "secureConnect");
  return upload;
}

async function untilStatus(status: number, send: () => Promise<Answer>): Promise<Answer> {
  for (; ; await sleep(20)) {
    const answer = await send();
    if (answer.status === status) return answer;
  }
}

describe("a tenant's rate", () => {
  test("answers a flood with 429 and Retry-After, and leaves other tenants alone", async () => {
    const limits = { requestsPerSecond: 5 };
    const [api, other] = [await newTenant({ limits }), await newTenant({ limits })];
    const [refusal] = throttled(await flood(100, () => api.get(CONFIG_MAPS)));
    expect([refusal?.headers.get("retry-after"), refusal?.body.reason]).toEqual(["1", "TooManyRequests"]);
    expect((await other.get(CONFIG_MAPS)).status).toBe(200);
  });

  test("keeps a reserve for leader election, and for a flow that shares the flood's level", async () => {
    const api = await newTenant({ limits: { requestsPerSecond: 2 } });
    expect(throttled(await flood(100, () => api.get(CONFIG_MAPS, as("eve"))))).not.toEqual([]);
    for (let i = 0; i < 3; i++) {
      expect((await api.get(LEASE, as("system:kube-scheduler"))).status).toBe(404);
      expect((await api.get("/api", as("bob"))).status).toBe(200);
    }
  });

  test.each(["", "a-bad-token"])("is not used up by a flood with the token %j", async (token) => {
    const api = await newTenant({ limits: { requestsPerSecond: 20 } });
    expect(throttled(await flood(200, () => api.as(token).get(CONFIG_MAPS)))).not.toEqual([]);
    expect(throttled(await flood(15, () => api.get(CONFIG_MAPS)))).toEqual([]);
  });
});

describe("priority levels", () => {
  test("are named in the answer by the UIDs of their objects", async () => {
    const api = await newTenant();
    const uids = ({ headers }: Answer) =>
      ["flowschema", "prioritylevel"].map((kind) => headers.get(`x-kubernetes-pf-${kind}-uid`));
    const beforeStored = uids(await api.get("/api", as("a")));
    const stored = ["flowschemas", "prioritylevelconfigurations"].map((kind) =>
      api.get(`${FLOW}/${kind}/global-default`),
    );
    expect(beforeStored).toEqual((await Promise.all(stored)).map(({ body }) => body.metadata.uid));
    const narrow = await narrowLevel(api, { type: "Reject" });
    expect(uids(await api.get(CONFIG_MAPS, as("a")))).toEqual(narrow.map(({ metadata }) => metadata.uid));
    expect(uids(await api.get("/api", as("a")))).toEqual(beforeStored);
  });

  test("reject when full, touch no other level, and get back the seat of a client that hangs up", async () => {
    const api = await newTenant();
    await narrowLevel(api, { type: "Reject" });
    const upload = await stalled(api, "a");
    await untilStatus(429, () => api.get(CONFIG_MAPS, as("b")));
    expect((await api.get(CONFIG_MAPS, as("c"))).status).toBe(200);
    upload.destroy();
    await untilStatus(200, () => api.get(CONFIG_MAPS, as("b")));
    expect((await api.get("/metrics")).body).toMatch(
      /^apiserver_flowcontrol_rejected_requests_total\{flow_schema="narrow",priority_level="narrow",reason="concurrency-limit"\}/m,
    );
  });

  test("get back the seat of a request that times out, and hold none for an open watch", async () => {
    const api = await newTenant();
    await narrowLevel(api, { type: "Reject" });
    const watch = await api.watch(`${CONFIG_MAPS}?watch=1`, as("a"));
    const upload = await stalled(api, "a", { query: "?timeout=100ms" });
    expect((await once(upload, "response"))[0].statusCode).toBe(504);
    expect((await api.get(CONFIG_MAPS, as("b"))).status).toBe(200);
    upload.destroy();
    watch.close();
  });

  test("queue each flow up to its own length, and serve the queues once a seat is free", async () => {
    const api = await newTenant();
    await narrowLevel(api, { type: "Queue", queuing: { queues: 8, handSize: 1, queueLengthLimit: 2 } });
    const upload = await stalled(api, "a");
    await untilStatus(504, () => api.get(`${CONFIG_MAPS}?timeout=100ms`, as("b")));
    const ofA = Array.from({ length: 3 }, () => api.get(CONFIG_MAPS, as("a")));
    expect((await Promise.race(ofA)).status).toBe(429);
    const ofB = api.get(CONFIG_MAPS, as("b"));
    upload.destroy();
    expect((await Promise.all([...ofA, ofB])).map(({ status }) => status).sort()).toEqual([200, 200, 200, 429]);
  });

  test("mark a schema whose level is missing", async () => {
    const api = await newTenant();
    await narrowLevel(api, { type: "Reject" });
    const dangling = (status: string) =>
      api.until(`${FLOW}/flowschemas/narrow`, ({ body }) => body.status.conditions?.[0].status === status);
    await dangling("False");
    await api.delete(`${FLOW}/prioritylevelconfigurations/narrow`);
    expect((await dangling("True")).body.status.conditions).toMatchObject([{ type: "Dangling", reason: "NotFound" }]);
    expect((await api.get(CONFIG_MAPS, as("a"))).status).toBe(200);
  });
});

test("large bodies wait for room, and small ones do not", async () => {
  const api = await newTenant();
  await narrowLevel(api, { type: "Reject" });
  const uploads = await Promise.all(Array.from({ length: 4 }, () => stalled(api, "c", { length: 3 * 2 ** 20 })));
  const large = { metadata: { generateName: "large-" }, data: { a: "x".repeat(40_000) } };
  await untilStatus(504, () => api.post(`${CONFIG_MAPS}?timeout=200ms`, large));
  await api.create(CONFIG_MAPS, { metadata: { name: "small" } });
  for (const upload of uploads) upload.destroy();
  expect((await api.post(CONFIG_MAPS, large)).status).toBe(201);
});
