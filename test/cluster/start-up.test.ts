import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { expect, inject, test } from "vitest";
import { freePort } from "../support/ports.ts";
import { edgeplane } from "../support/process.ts";
import { newTenant, privateServer, scratchDir } from "../support/server.ts";
import { startCluster } from "./support/cluster.ts";

const OTHER_SECRET = "another secret, which is just as long";

/** What an instance says when it refuses to start. workerd has not run: it would have made its cache. */
async function refusal(cluster, machine) {
  const instance = await cluster.add(machine);
  const said = await instance.start().then(
    () => "it started",
    ({ message }) => message,
  );
  expect(await instance.stop()).toBe(1);
  if (!machine.dataDir) expect(existsSync(join(instance.machine.dataDir, "cache"))).toBe(false);
  return said;
}

test("a missing bucket, bad keys and a store that is down are each refused with the cause and the fix", async () => {
  await using cluster = await startCluster(scratchDir(), inject("bucket"), []);
  const cases = [
    [{ bucket: "s3://absent/prefix" }, /the bucket absent does not exist.*create it/],
    [{ env: { AWS_SECRET_ACCESS_KEY: "wrong" } }, /refuses the keys.*check AWS_ACCESS_KEY_ID/],
    [{ env: { AWS_ACCESS_KEY_ID: "nobody" } }, /refuses the keys.*check AWS_ACCESS_KEY_ID/],
    [{ clusterAddress: "0.0.0.0:0" }, /give this machine's address in --cluster-advertise/],
    [{ clusterAddress: "7000" }, /is not HOST:PORT/],
    [{ env: { EDGEPLANE_SECRET: "short" } }, /at least 32 characters/],
    [{ env: { AWS_ACCESS_KEY_ID: "" } }, /AWS_ACCESS_KEY_ID is not set/],
    [
      { env: { AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}` } },
      /cannot reach the object store.*ECONNREFUSED/,
    ],
  ];
  for (const [machine, message] of cases) expect(await refusal(cluster, machine)).toMatch(message);
});

test("a store that ignores conditions is refused", async () => {
  const { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = inject("bucket");
  const real = new AwsClient({ accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY, service: "s3" });
  await using careless = createServer(async (request, response) => {
    const body = request.method === "PUT" ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await real.fetch(AWS_ENDPOINT_URL + request.url, { method: request.method, body });
    response.writeHead(answer.status, { etag: answer.headers.get("etag") ?? "" }).end(await answer.text());
  });
  await once(careless.listen(0, "127.0.0.1"), "listening");
  await using cluster = await startCluster(scratchDir(), inject("bucket"), []);
  const env = { AWS_ENDPOINT_URL: `http://127.0.0.1:${careless.address().port}` };
  expect(await refusal(cluster, { env })).toMatch(/does not honour conditional writes.*use a store that does/);
  const doctor = await edgeplane(["doctor", "--bucket", cluster.bucket], { env: { ...cluster.env, ...env } });
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAIL {2}bucket: .*conditional writes/) });
});

test("a wrong secret is refused, and so is a folder of another mode or another cluster", async () => {
  await using cluster = await startCluster(scratchDir(), inject("bucket"), [{}]);
  const [first] = cluster.instances;
  expect(await refusal(cluster, { env: { EDGEPLANE_SECRET: OTHER_SECRET } })).toMatch(
    /EDGEPLANE_SECRET is not the secret of the cluster/,
  );

  const single = await privateServer();
  await single.stop();
  const stores = readdirSync(join(single.dataDir, "stores"), { recursive: true });
  expect(await refusal(cluster, { dataDir: single.dataDir })).toMatch(/single-node server.*backup --all/);
  expect(readdirSync(join(single.dataDir, "stores"), { recursive: true })).toEqual(stores);

  await first.stop("SIGKILL");
  const { dataDir } = first.machine;
  await expect(privateServer({ dataDir })).rejects.toThrow(`pass --bucket ${cluster.bucket}`);
  expect(await refusal(cluster, { dataDir, bucket: `${cluster.bucket}-misspelt` })).toMatch(
    /holds none: correct --bucket/,
  );
});

test("the shared cluster reports its instances and its bucket", async () => {
  const { kubeconfig, root } = inject("server");
  const status = await edgeplane(["cluster", "status", "--kubeconfig", kubeconfig]);
  expect(status.code, status.stderr).toBe(0);
  expect(status.stdout.match(/^127\.0\.0\.1:\d+ +Ready +\d+\.\d+\.\d+ /gm)).toHaveLength(3);
  const doctor = await edgeplane(["doctor", root.url, "--kubeconfig", kubeconfig, "--context", "root"]);
  expect(doctor.stdout).toMatch(/^ok +bucket: .*\nok +instances: 3 ready/m);
  expect((await (await newTenant()).get("/cluster")).status).toBe(404);
  expect((await fetch(`${root.url}/cluster`)).status).toBe(403);
});
