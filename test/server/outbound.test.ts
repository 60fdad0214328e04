import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { bundleWorker } from "../../scripts/output.ts";
import { type HttpsServer, httpsServer } from "../support/https.ts";
import { type PrivateServer, privateServer, scratchDir } from "../support/server.ts";

const answer: RequestListener = async (request, response) => {
  if (request.url === "/silent") return;
  if (request.url === "/stalled") return void response.write("first");
  if (request.url === "/large") return void response.end("x".repeat(2000));
  if (request.url === "/moved") return void response.writeHead(307, { location: "/" }).end();
  if (request.url === "/pretend") return void response.writeHead(502, { "edgeplane-fault": "timeout" }).end();
  const { method, url, headers } = request;
  const client = (request.socket as TLSSocket).getPeerCertificate().subject?.CN;
  response.end(JSON.stringify({ method, url, headers, client, body: String(await request.toArray()) }));
};

let hook: HttpsServer;
let service: HttpsServer;
let open: PrivateServer;
let closed: PrivateServer;

beforeAll(async () => {
  const worker = join(scratchDir(), "worker.js");
  await bundleWorker("test/support/outbound-worker.ts", worker);
  hook = await httpsServer(answer);
  service = await httpsServer(answer, { hosts: ["hook.system.svc"] });
  const services = ["hook", "misnamed"].map((name) => ({
    tenant: "acme",
    namespace: "system",
    name,
    url: service.url,
  }));
  open = await privateServer({ worker });
  closed = await privateServer({ worker, options: { allowPrivateAddresses: false, services } });
});

afterAll(async () => {
  await Promise.all([open?.stop(), closed?.stop()]);
  for (const server of [hook, service]) server?.[Symbol.dispose]();
});

function urlOf(server: PrivateServer, target: object, init: object, path = "/outbound") {
  return `${server.url}${path}?call=${encodeURIComponent(JSON.stringify({ target, init }))}`;
}

async function call(server: PrivateServer, target: object, init: object = {}, path?: string) {
  return (await fetch(urlOf(server, target, init, path))).json();
}

const callHook = (path: string, init: object = {}) =>
  call(open, { url: hook.url + path }, { caBundle: hook.caBundle, ...init });

test("a call under a private CA arrives as it was made", async () => {
  const seen = await callHook("/a?b=c", { method: "POST", body: "naïve", headers: { "x-one": "1" } });
  expect(seen).toMatchObject({ method: "POST", url: "/a?b=c", body: "naïve" });
  expect(seen.headers).toMatchObject({ "x-one": "1", host: `127.0.0.1:${hook.port}` });
  expect(seen.headers).not.toHaveProperty("edgeplane-carriage");
});

test("a certificate is verified, unless the tenant says not to", async () => {
  expect(await callHook("/", { caBundle: undefined })).toMatchObject({ fault: "unreachable" });
  expect(await callHook("/", { caBundle: service.caBundle })).toMatchObject({ fault: "unreachable" });
  expect(await callHook("/", { caBundle: btoa("no PEM") })).toMatchObject({ fault: "refused" });
  expect(await callHook("/", { caBundle: undefined, insecureSkipTlsVerify: true })).toMatchObject({ url: "/" });
});

test.each([
  ["/moved", {}, "redirect"],
  ["/large", { maxBytes: 1999 }, "too-large"],
  ["/silent", { timeoutMs: 50 }, "timeout"],
  ["/stalled", { timeoutMs: 200 }, "timeout"],
])("%s with %j fails as %s", async (path, init, fault) => {
  expect(await callHook(path, init)).toMatchObject({ fault });
});

test("a server cannot speak in the carrier's name", async () => {
  expect((await fetch(urlOf(open, { url: `${hook.url}/pretend` }, { caBundle: hook.caBundle }))).status).toBe(502);
});

test("a stream is handed over before it ends", async () => {
  const init = { caBundle: hook.caBundle, maxBytes: "stream" };
  const { body } = await fetch(urlOf(open, { url: `${hook.url}/stalled` }, init));
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader?.read())?.value).toBe("first");
  await reader?.cancel();
});

test("a WebSocket is carried both ways", async () => {
  new WebSocketServer({ server: hook.server }).on("connection", (peer) =>
    peer.on("message", (data) => peer.send(`${data}!`)),
  );
  const init = { caBundle: hook.caBundle, maxBytes: "stream", headers: { upgrade: "websocket" } };
  const socket = new WebSocket(urlOf(open, { url: hook.url }, init));
  await once(socket, "open");
  socket.send("hello");
  expect((await once(socket, "message"))[0].data).toBe("hello!");
  socket.close();
  await once(socket, "close");
});

test("an aggregated server sees the tenant in the front proxy's certificate", async () => {
  const ca = readFileSync(join(open.dataDir, "pki/front-proxy-ca.crt"));
  using aggregated = await httpsServer(answer, { ca, requestCert: true });
  const [target, { caBundle }] = [{ url: aggregated.url }, aggregated];
  expect(await call(open, target, { caBundle, frontProxy: {} })).toMatchObject({ client: "front-proxy:acme" });
  expect(await call(open, target, { caBundle })).toMatchObject({ fault: "unreachable" });
});

test("a mapped service must have its own name in its certificate", async () => {
  const callService = (name: string) =>
    call(closed, { service: { namespace: "system", name, path: "/admit" } }, { caBundle: service.caBundle });
  expect(await callService("hook")).toMatchObject({ url: "/admit" });
  expect(await callService("misnamed")).toMatchObject({ message: expect.stringContaining("misnamed.system.svc") });
  expect(await callService("absent")).toMatchObject({ fault: "unmapped" });
});

test("where private addresses are denied, the runtime itself connects to none", async () => {
  using local = await httpsServer(answer);
  let connections = 0;
  local.server.on("connection", () => connections++);
  const target = { url: `https://localhost:${local.port}` };

  expect(await call(closed, target, { caBundle: local.caBundle })).toMatchObject({ fault: "refused" });
  await call(closed, target, {}, "/unchecked");
  expect(connections).toBe(0);
  await call(open, target, {}, "/unchecked");
  expect(connections).toBe(1);
});
