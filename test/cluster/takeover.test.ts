import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, test, vi } from "vitest";
import { configMaps, named } from "../support/objects.ts";
import { edgeplane } from "../support/process.ts";
import { scratchDir } from "../support/server.ts";
import { startCluster, THREE } from "./support/cluster.ts";
import { startRelay } from "./support/relay.ts";

const PATH = configMaps("default");
const PATIENCE = { timeout: 60_000, interval: 100 };
/** A lease of ten seconds. A shorter one lapses by itself on a busy machine. */
const QUICK = { ...inject("bucket"), EDGEPLANE_UNSAFE_TIME_DIVISOR: "2" };

/** Creates objects until it is stopped, and then returns the names that were acknowledged and all other answers. */
function keepWriting(pick) {
  const [names, failures] = [[], []];
  let [isStopped, count] = [false, 0];
  const writers = Array.from({ length: 3 }, async () => {
    for (; !isStopped; await sleep(30)) {
      const answer = await pick()
        .post(PATH, named(`c${count++}`))
        .catch((error) => ({ body: error.cause }));
      if (answer.status === 201) names.push(answer.body.metadata.name);
      else failures.push(answer);
    }
  });
  return {
    progress: (from = names.length) => vi.waitUntil(() => names.length > from + 10, PATIENCE),
    async stop() {
      isStopped = true;
      await Promise.all(writers);
      return { names, failures };
    },
  };
}

async function storedNames(api) {
  return (await api.get(PATH)).body.items.map(({ metadata }) => metadata.name);
}

test.concurrent("a rolling restart fails no request", async () => {
  await using cluster = await startCluster(scratchDir(), QUICK, THREE);
  const tenant = await cluster.instances[0].newTenant("rolled");
  // As a load balancer does, the clients take a moment to notice that an instance is no longer ready.
  const ready = new Set(cluster.instances);
  let turn = 0;
  const writing = keepWriting(() => [...ready][turn++ % ready.size].reach(tenant));
  for (const instance of cluster.instances) {
    await writing.progress();
    const stopped = instance.stop();
    await vi.waitUntil(async () => !(await fetch(`${instance.url}/readyz`)).ok, PATIENCE);
    ready.delete(instance);
    expect(await stopped).toBe(0);
    await instance.start();
    ready.add(instance);
  }
  await writing.progress();
  const { names, failures } = await writing.stop();
  expect(failures).toEqual([]);
  expect(await storedNames(tenant)).toEqual(expect.arrayContaining(names));
});

test.concurrent.each(["SIGKILL", "SIGSTOP"])(
  "after %s of a tenant's instance, writes go on and a watch misses nothing",
  async (signal) => {
    await using cluster = await startCluster(scratchDir(), QUICK, [{}, {}]);
    const [victim, survivor] = cluster.instances;
    const api = survivor.reach(await victim.newTenant("moved"));
    const { resourceVersion } = (await api.get(PATH)).body.metadata;
    const watch = await api.watch(`${PATH}?watch=1&resourceVersion=${resourceVersion}`);
    const writing = keepWriting(() => api);
    await writing.progress();
    victim.signal(signal);
    await sleep(500);
    await writing.progress();
    const { names, failures } = await writing.stop();
    for (const { status, headers } of failures) expect([status, headers?.has("retry-after")]).toEqual([503, true]);

    await api.create(PATH, named("last"));
    const seen = [];
    while (seen.at(-1) !== "last") seen.push((await watch.next()).object.metadata.name);
    expect(seen).toEqual(expect.arrayContaining(names));
    expect(new Set(seen).size).toBe(seen.length);

    const status = await edgeplane(["cluster", "status", "--bucket", cluster.bucket], { env: cluster.env });
    expect(status).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(`${victim.machine.clusterAddress} +Unreachable`),
    });
    const forget = (one) =>
      edgeplane(["cluster", "forget", one.machine.clusterAddress, "--bucket", cluster.bucket], { env: cluster.env });
    expect((await forget(survivor)).stderr).toContain("is running");
    expect((await forget(victim)).code).toBe(0);
    expect((await edgeplane(["cluster", "status", "--kubeconfig", survivor.kubeconfig])).code).toBe(0);
  },
);

test.concurrent("without the bucket nothing is acknowledged, and with every disk erased nothing is lost", async () => {
  using relay = await startRelay([Number(new URL(QUICK.AWS_ENDPOINT_URL).port)]);
  await using cluster = await startCluster(
    scratchDir(),
    { ...QUICK, AWS_ENDPOINT_URL: `http://127.0.0.1:${relay.port}` },
    [{}],
  );
  const [instance] = cluster.instances;
  const api = instance.context("default");
  const secrets = "/api/v1/namespaces/default/secrets";
  const kept = await api.create(secrets, { ...named("kept"), stringData: { key: "value" } });
  const text = (path) => fetch(instance.url + path).then((response) => response.text(), String);

  relay.cut();
  const during = api.post(PATH, named("during")).catch(() => ({ status: 0 }));
  await vi.waitFor(async () => expect(await text("/readyz")).toContain("[-]bucket failed"), PATIENCE);
  expect([0, 503]).toContain((await during).status);
  await vi.waitUntil(() => instance.output.includes("waiting for the bucket"), PATIENCE);
  const refused = await api.post(PATH, named("refused"));
  expect([refused.status, refused.headers.has("retry-after")]).toEqual([503, true]);
  expect(await text("/readyz")).toContain("[-]bucket failed");
  expect(await text("/livez")).toBe("ok");

  relay.mend();
  await vi.waitFor(() => api.create(PATH, { metadata: { generateName: "after-" } }), PATIENCE);
  expect(await instance.stop()).toBe(0);
  instance.eraseDisk();
  await instance.start();
  expect((await api.get(`${secrets}/kept`)).body).toEqual(kept);
});

test.concurrent("a short outage of the bucket makes requests wait, and no store passes for lost", async () => {
  using relay = await startRelay([Number(new URL(QUICK.AWS_ENDPOINT_URL).port)]);
  const env = { ...inject("bucket"), AWS_ENDPOINT_URL: `http://127.0.0.1:${relay.port}` };
  await using cluster = await startCluster(scratchDir(), env, [{}]);
  const [instance] = cluster.instances;
  const tenant = await instance.newTenant("cold");
  await tenant.create(PATH, named("before"));
  await instance.stop();
  instance.eraseDisk();
  await instance.start();

  relay.cut();
  const answers = Promise.all([
    tenant.get(`${PATH}/before`),
    instance.context("default").post(PATH, named("during")),
    instance.context("default").get("/api/v1/events"),
  ]);
  await sleep(3000);
  relay.mend();
  expect((await answers).map(({ status, body }) => body.message ?? status)).toEqual([200, 201, 200]);
});
