import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { TLSSocket } from "node:tls";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { NetworkError } from "../../../client/index.ts";
import { connect, loadContext } from "../../../client/node/index.ts";

const folder = mkdtempSync(join(tmpdir(), "edgeplane-kubeconfig-"));
const read = (name: string) => readFileSync(join(folder, name));
let server: Server;

function write(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function config(cluster: object, user: object = {}) {
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return JSON.stringify({
    "current-context": "a",
    contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
    clusters: [{ name: "a", cluster: { server: url, ...cluster } }],
    users: [{ name: "a", user }],
  });
}

const trusting = { "certificate-authority": "cert.pem", "tls-server-name": "api.test" };
const clientOf = (cluster: object, user?: object) => connect({ kubeconfig: write("config", config(cluster, user)) });

beforeAll(async () => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem";
  const names = "-subj /CN=api.test -addext subjectAltName=DNS:api.test";
  execFileSync("openssl", `${request} ${names}`.split(" "), { cwd: folder, stdio: "ignore" });
  const tls = { key: read("key.pem"), cert: read("cert.pem"), ca: read("cert.pem") };
  server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    response.statusCode = request.url === "/refuse" ? 401 : 200;
    response.end(
      JSON.stringify({ ...request.headersDistinct, hasCertificate: (request.socket as TLSSocket).authorized }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
});
afterEach(() => void vi.unstubAllEnvs());
afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

test("trusts a server only by its authority, or when told not to check", async () => {
  await expect(clientOf({}).request("/")).rejects.toBeInstanceOf(NetworkError);
  await expect(clientOf({ ...trusting, "tls-server-name": "other.test" }).request("/")).rejects.toThrow("altnames");
  for (const cluster of [trusting, { "insecure-skip-tls-verify": true }])
    expect(await clientOf(cluster, { token: "t" }).request("/")).toMatchObject({ authorization: ["Bearer t"] });
});

test("presents a client certificate, and impersonates", async () => {
  const certificate = { "client-certificate": "cert.pem", "client-key-data": read("key.pem").toString("base64") };
  const answer = await clientOf(trusting, { ...certificate, as: "ann", "as-groups": ["x", "y"] }).request("/");
  expect(answer).toMatchObject({ hasCertificate: true, "impersonate-user": ["ann"], "impersonate-group": ["x", "y"] });
});

test("reads a token file again once its token is refused", async () => {
  write("token", "old\r\n");
  const client = clientOf(trusting, { tokenFile: "token" });
  expect(await client.request("/")).toMatchObject({ authorization: ["Bearer old"] });
  write("token", "new");
  await expect(client.request("/refuse")).rejects.toMatchObject({ reason: "Unauthorized" });
  expect(await client.request("/")).toMatchObject({ authorization: ["Bearer new"] });
});

test("runs an exec plugin once for concurrent requests, and again when its token has expired", async () => {
  const script =
    "console.log(JSON.stringify({status:{token:String(process.pid),expirationTimestamp:process.env.END}}))";
  const plugin = { apiVersion: "client.authentication.k8s.io/v1", command: process.execPath, args: ["-e", script] };
  const until = (value: string) => clientOf(trusting, { exec: { ...plugin, env: [{ name: "END", value }] } });
  const [lasting, expired] = [until("2999-01-01T00:00:00Z"), until("2000-01-01T00:00:00Z")];
  expect(new Set([...(await Promise.all([lasting.token(), lasting.token()])), await lasting.token()]).size).toBe(1);
  expect(await expired.token()).not.toBe(await expired.token());

  const absent = clientOf(trusting, { exec: { ...plugin, command: "./absent", installHint: "Install it" } });
  await expect(absent.request("/")).rejects.toThrow(/did not start.*\nInstall it/);
});

test("in a KUBECONFIG list the first file to define a name wins, and absent or empty files are skipped", () => {
  const first = write("first", "\ufeffusers:\r\n- name: a\r\n  user:\r\n    token: first\r\nclusters: null\r\n");
  const second = write("second", Buffer.from(`\ufeff${config(trusting, { token: "second", as: "x" })}`, "utf16le"));
  vi.stubEnv("KUBECONFIG", [join(folder, "absent"), "", write("empty", ""), first, second].join(delimiter));
  const { user, cluster } = loadContext();
  expect([user, cluster["certificate-authority"]]).toEqual([{ token: "first" }, join(folder, "cert.pem")]);
});

test("a faulty kubeconfig is refused by its fault, without quoting its secrets", () => {
  expect(() => loadContext({ kubeconfig: write("bad", "users: [{name: a, user: {token: [x]}}]") })).toThrow(
    "users.0.user.token must be string",
  );
  expect(() => loadContext({ kubeconfig: write("bad", "token: secret\n  x: [") })).toThrow(/^(?!.*secret)cannot read/s);
  expect(() => loadContext({ kubeconfig: write("good", config({})), context: "b" })).toThrow(
    'no context "b"; it has: a',
  );
});
