import { get } from "node:https";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { configMaps, named } from "../support/objects.ts";
import { EDGEPLANE, edgeplane } from "../support/process.ts";
import { serve } from "../support/serve.ts";
import { privateServer, scratchDir } from "../support/server.ts";

const publicUrl = "https://api.example.com:8443";

async function printed(server, ...args) {
  const { code, stdout, stderr } = await edgeplane([...args, "--kubeconfig", server.kubeconfig]);
  expect(code, stderr).toBe(0);
  const { clusters, users } = load(stdout);
  return { ...clusters[0].cluster, token: users[0].user.token };
}

/** Follows a kubeconfig as if its host led to this server. */
function statusOf(server, cluster) {
  const url = new URL(cluster.server);
  const options = {
    ...{ host: "127.0.0.1", port: new URL(server.url).port, path: `${url.pathname.replace(/\/$/, "")}/api` },
    ca: atob(cluster["certificate-authority-data"]),
    servername: cluster["tls-server-name"] ?? url.hostname,
    headers: { host: url.host, authorization: `Bearer ${cluster.token}` },
  };
  return new Promise((resolve) =>
    get(options, (response) => resolve(response.resume().statusCode)).on("error", resolve),
  );
}

test("printed kubeconfigs lead to publicUrl or to the tenant's hostname, and work there", async () => {
  await using server = await privateServer({ externalHostname: "localhost", options: { publicUrl } });
  const plain = await printed(server, "tenant", "create", "plain");
  const hosted = await printed(server, "tenant", "create", "hosted", "--hostname", "hosted.example.com");
  const again = await printed(server, "kubeconfig", "hosted");
  expect([plain, hosted, again].map(({ server }) => server)).toEqual([
    `${publicUrl}/clusters/plain`,
    "https://hosted.example.com:8443",
    "https://hosted.example.com:8443",
  ]);
  for (const cluster of [plain, hosted]) expect(await statusOf(server, cluster)).toBe(200);
});

test("behind a proxy, plain HTTP is served, kubeconfigs get no CA, and private addresses are closed to tenants", async () => {
  await using server = await privateServer({ httpPort: 0, options: { publicUrl } });
  expect(await printed(server, "kubeconfig", "default")).toEqual({
    server: `${publicUrl}/clusters/default`,
    token: expect.any(String),
  });
  const headers = { authorization: `Bearer ${server.default.token}`, "content-type": "application/json" };
  const post = (path, body) =>
    fetch(`${server.httpUrl}/clusters/default${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  const hook = {
    name: "hook.example.com",
    clientConfig: { url: server.url },
    rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  const hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
  expect((await post(hooks, { ...named("hook"), webhooks: [hook] })).status).toBe(201);
  expect(await (await post(configMaps("default"), named("one"))).text()).toContain("private");
});

test("only the proxy's listener takes a client's address from X-Forwarded-For", async () => {
  await using server = await privateServer({ httpPort: 0 });
  let names = 0;
  const ask = async (origin, client) =>
    (
      await fetch(`${origin}/clusters/absent-${names++}/api`, {
        headers: { "x-forwarded-for": client, "x-edgeplane-proxied": "true" },
      })
    ).status;
  while ((await ask(server.httpUrl, `10.9.0.${names % 200}, 192.0.2.1`)) === 404) expect(names).toBeLessThan(2000);
  expect(await Promise.all([1, 2, 3, 4, 5].map(() => ask(server.httpUrl, "192.0.2.2")))).toEqual(Array(5).fill(404));
  while ((await ask(server.url, `10.${names % 200}.0.${names % 199}`)) === 404) expect(names).toBeLessThan(4000);
});

test("the start-up message names the console and root, and its link holds a short-lived token of root", async () => {
  const { output, port } = await serve(scratchDir(), { command: [process.execPath, EDGEPLANE, "serve"] });
  const [, token] = new RegExp(`https://127.0.0.1:${port}/console/root/#once=(\\S+)`).exec(output);
  const { iat, exp } = JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
  expect(exp - iat).toBe(15 * 60);
  const headers = { authorization: `Bearer ${token}` };
  expect(
    (await fetch(`https://127.0.0.1:${port}/clusters/root/apis/tenancy.edgeplane.dev/v1/tenants`, { headers })).status,
  ).toBe(200);
});
