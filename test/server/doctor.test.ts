import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { request } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, expect, inject, test } from "vitest";
import { secretOf } from "../../worker/platform/env.ts";
import { lacksSecret } from "../../worker/platform/secrets.ts";
import { httpsServer } from "../support/https.ts";
import { edgeplane, type Outcome } from "../support/process.ts";
import { type Api, type Body, kubeconfigOf, newTenant, rootTenant, scratchDir } from "../support/server.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
let api: Api;

beforeAll(async () => {
  api = await newTenant();
});

function doctor(url: string, ...flags: string[]): Promise<Outcome> {
  const env = { KUBECONFIG: join(scratchDir(), "none"), EDGEPLANE_SECRET: "" };
  return edgeplane(["doctor", url, "--timeout", "3s", ...flags], { env });
}

function fileWith(text: string): string {
  const file = join(scratchDir(), "file");
  writeFileSync(file, text);
  return file;
}

/** Passes a request on to the server, and hands its answer to `deliver`. */
function forward(incoming: IncomingMessage, outgoing: ServerResponse, deliver?: (answer: IncomingMessage) => unknown) {
  const { method, headers } = incoming;
  const { upgrade: _, connection: __, ...plain } = headers;
  const onward = request(inject("server").url + incoming.url, { method, headers: plain, ca: api.ca }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.headers);
    answer.on("error", () => {});
    if (deliver) deliver(answer);
    else answer.pipe(outgoing);
  });
  incoming.pipe(onward.on("error", () => outgoing.destroy()));
  outgoing.on("close", () => onward.destroy());
}

/** What the doctor says of the tenant behind a stand-in. None of them takes WebSockets. */
async function through(listener: RequestListener): Promise<string> {
  using proxy = await httpsServer(listener);
  const url = `${proxy.url}/clusters/${api.name}`;
  const { code, stdout } = await doctor(url, "--kubeconfig", kubeconfigOf({ ...api, url, ca: atob(proxy.caBundle) }));
  expect(code).toBe(1);
  return stdout;
}

const failure = (check: string, fix: string): RegExp => new RegExp(`FAIL  ${check}: .*\n +fix: .*${fix}`);
const leftovers = async (tenant = api) =>
  (await tenant.get(MAPS)).body.items.filter(({ metadata }: Body) => /doctor/.test(metadata.name));

test("a healthy deployment passes every check, and is left as it was", async () => {
  const { code, stdout } = await doctor(api.url, "--kubeconfig", kubeconfigOf(api));
  expect(stdout.match(/^ok +[^:]+/gm)?.map((line) => line.slice(6))).toEqual([
    ...["reachable", "server", "authentication", "write", "HTTP watch", "WebSocket watch", "504 answer", "clean-up"],
  ]);
  expect(code).toBe(0);
  expect(await leftovers()).toEqual([]);
});

test("the server's secret is credential enough", async () => {
  const { url, dataDir } = inject("server");
  const ca = ["--certificate-authority", fileWith(api.ca)];
  for (const target of [url, api.url])
    expect(await doctor(target, ...ca, "--secret-file", join(dataDir, "secret"))).toMatchObject({ code: 0 });
  expect(await leftovers(rootTenant())).toEqual([]);
  const wrong = await doctor(url, ...ca, "--secret-file", fileWith("x".repeat(40)));
  expect(wrong.stdout).toMatch(failure("authentication", "the secret is not the server's"));
  const unknown = await doctor(`${url}/clusters/nobody`, ...ca, "--secret-file", join(dataDir, "secret"));
  expect(unknown.stdout).toMatch(failure("authentication", "no such tenant"));
  expect((await doctor(url, ...ca)).stdout).toMatch(failure("authentication", "--secret-file"));
});

test("names a port without TLS, a closed port, an untrusted certificate and silence", async () => {
  const plain = createServer();
  await once(plain.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(plain.address() as AddressInfo).port}`;
  expect((await doctor(url)).stdout).toMatch(failure("reachable", "does not speak TLS"));
  await once(plain.close(), "close");
  expect((await doctor(url)).stdout).toMatch(failure("reachable", "server is running"));
  expect((await doctor(api.url)).stdout).toMatch(failure("reachable", "--certificate-authority"));
  expect(await through(() => {})).toContain("no answer came in time");
});

test("names a missing secret, as the worker reports it", async () => {
  const message = await Promise.resolve()
    .then(() => secretOf({}))
    .catch((error) => error.toStatus());
  const output = await through((_, response) => response.writeHead(503).end(JSON.stringify(message)));
  expect(output).toMatch(failure("server", "wrangler secret put EDGEPLANE_SECRET"));
});

test("does not answer a wrong secret with the advice to make a new one", async () => {
  const output = await through((_, response) =>
    response.writeHead(503).end(JSON.stringify(lacksSecret("1f").toStatus())),
  );
  expect(output).toMatch(failure("server", "put the earlier secret back"));
});

test.each([
  [200, "<html>Welcome</html>", "something else answers"],
  [200, '{"gitVersion":"v1.34.3"}', "something else answers"],
  [302, "", "login page"],
  [500, "error code: 1101", "wrangler tail"],
])("names what answers %i %s instead", async (status, body, fix) => {
  expect(await through((_, response) => response.writeHead(status).end(body))).toMatch(failure("server", fix));
});

test("names a proxy that drops the token", async () => {
  const output = await through((incoming, outgoing) => {
    delete incoming.headers.authorization;
    forward(incoming, outgoing);
  });
  expect(output).toMatch(failure("authentication", "Authorization header"));
});

test("names a suspended tenant and a user who may not write", async () => {
  const tenant = await newTenant();
  const reader = tenant.as((await tenant.create("/identity/tokens", { username: "reader" })).token);
  const { stdout } = await doctor(tenant.url, "--kubeconfig", kubeconfigOf(reader));
  expect(stdout).toMatch(failure("write", "administrator's kubeconfig"));
  expect(stdout).not.toContain("clean-up");
  await rootTenant().patch(`/apis/tenancy.edgeplane.dev/v1/tenants/${tenant.name}`, "merge", {
    spec: { suspended: true },
  });
  expect((await doctor(tenant.url, "--kubeconfig", kubeconfigOf(tenant))).stdout).toMatch(
    failure("authentication", "suspended"),
  );
});

test.each([
  [429, "requestsPerSecond"],
  [503, "binding STORE"],
])("names a write that is answered with %i", async (status, fix) => {
  const output = await through((incoming, outgoing) =>
    incoming.url?.endsWith(MAPS) ? outgoing.writeHead(status).end() : forward(incoming, outgoing),
  );
  expect(output).toMatch(failure("write", fix));
});

test("names a cache", async () => {
  const cache = new Map<string | undefined, Buffer>();
  const output = await through((incoming, outgoing) => {
    const key = incoming.method === "GET" ? incoming.url : undefined;
    if (key && cache.has(key)) return outgoing.end(cache.get(key));
    forward(incoming, outgoing, async (answer) => outgoing.end(cache.set(key, await buffer(answer)).get(key)));
  });
  expect(output).toMatch(failure("write", "turn off any cache"));
  expect(await leftovers()).toEqual([]);
});

test("names a proxy that takes no WebSockets", async () => {
  const output = await through((incoming, outgoing) => forward(incoming, outgoing));
  expect(output).toContain("ok    HTTP watch");
  expect(output).toMatch(failure("WebSocket watch", "Upgrade"));
});

test("names a proxy that replaces the body of a 504", async () => {
  const output = await through((incoming, outgoing) =>
    forward(incoming, outgoing, async (answer) => {
      if (answer.statusCode === 504) outgoing.end("Gateway time-out".padEnd((await buffer(answer)).length));
      else answer.pipe(outgoing);
    }),
  );
  expect(output).toMatch(failure("504 answer", "error pages"));
});

test("names a proxy that buffers, and still cleans up", async () => {
  const output = await through((incoming, outgoing) =>
    forward(incoming, outgoing, async (answer) => outgoing.end(await buffer(answer).catch(() => ""))),
  );
  expect(output).toMatch(failure("HTTP watch", "proxy_buffering off"));
  expect(await leftovers()).toEqual([]);
});

test("names a proxy that cuts watches, and what it could not delete", async () => {
  const output = await through((incoming, outgoing) =>
    incoming.url?.includes("watch=") || incoming.method === "DELETE" ? outgoing.destroy() : forward(incoming, outgoing),
  );
  expect(output).toMatch(failure("HTTP watch", "keep them open"));
  const [{ metadata }] = await leftovers();
  expect(output).toMatch(failure("clean-up", `kubectl delete configmap --namespace default ${metadata.name}`));
});
