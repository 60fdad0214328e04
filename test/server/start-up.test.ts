import { X509Certificate } from "node:crypto";
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { createAuthority, issueServerCertificate } from "../../cli/serve/x509.ts";
import { loadContext } from "../../client/node/index.ts";
import { edgeplane } from "../support/process.ts";
import { privateServer, scratchDir } from "../support/server.ts";

function fileWith(text: string) {
  const file = join(scratchDir(), "file");
  writeFileSync(file, text);
  return file;
}

test("all faults in the options are reported together", async () => {
  const { url, dataDir } = inject("server");
  const { code, stderr } = await edgeplane([
    "serve",
    `--secure-port=${new URL(url).port}`,
    `--data-dir=${dataDir}`,
    `--tls-cert-file=${join(dataDir, "absent")}`,
    `--tls-private-key-file=${fileWith("no key")}`,
    `--options-file=${fileWith('{"requestLog": "yes"}')}`,
    "--service=nonsense",
  ]);
  expect(code).toBe(1);
  expect(stderr.trim().split("\n")).toEqual([
    "error: cannot start:",
    expect.stringContaining("--service nonsense: expected"),
    expect.stringContaining("address already in use"),
    expect.stringContaining("--tls-cert-file: ENOENT"),
    expect.stringContaining("holds no unencrypted private key"),
    expect.stringContaining("option requestLog"),
    expect.stringContaining("is in use by another server"),
  ]);
});

test("wrong usage is exit code 2, and help is not", async () => {
  expect(await edgeplane(["serve", "--nonsense"])).toMatchObject({ code: 2, stdout: "" });
  expect(await edgeplane(["nonsense"])).toMatchObject({ code: 2, stdout: "" });
  expect(await edgeplane(["serve", "--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("--data-dir"),
  });
});

test("the kubeconfig administers default and root, and secrets are their owner's alone", async () => {
  await using server = await privateServer({ dataDir: join(scratchDir(), 'a "naïve" folder') });
  const { kubeconfig, dataDir, api, url } = server;
  expect(loadContext({ kubeconfig })).toMatchObject({ cluster: { server: api.url }, user: { token: api.token } });
  expect(loadContext({ kubeconfig, context: "root" }).cluster.server).toBe(`${url}/clusters/root`);
  expect((await api.get("/api/v1/namespaces/default")).status).toBe(200);
  expect((await fetch(`${url.replace("127.0.0.1", "localhost")}/readyz`)).status).toBe(200);
  for (const file of ["kubeconfig", "secret", "tokens.json", "pki/ca.key", "pki/serving.key"]) {
    expect(statSync(join(dataDir, file)).mode & 0o777, file).toBe(0o600);
  }
});

test("an operator's certificate is served under its own name, and only with its own key", async () => {
  const authority = createAuthority("operator");
  const { cert, key } = issueServerCertificate(authority, ["localhost"]);
  const tlsCertFile = fileWith(cert + authority.cert);
  await expect(privateServer({ tlsCertFile, tlsPrivateKeyFile: fileWith(authority.key) })).rejects.toThrow(
    "is not the key",
  );

  await using server = await privateServer({ tlsCertFile, tlsPrivateKeyFile: fileWith(key) });
  expect(server.url).toMatch(/^https:\/\/localhost:/);
  expect((await server.api.get("/api")).status).toBe(200);
});

test("a new host name gets a new certificate under the old CA", async () => {
  const first = await privateServer();
  await first.stop();
  await using second = await privateServer({ dataDir: first.dataDir, externalHostname: "api.example.com" });
  expect(second.default).toMatchObject({ ca: first.default.ca, token: first.default.token });
  const served = new X509Certificate(readFileSync(join(first.dataDir, "pki/serving.crt")));
  expect(served.subjectAltName).toContain("DNS:api.example.com");
});

test("data whose secret is lost is not served under a new one", async () => {
  const { dataDir, stop } = await privateServer();
  await stop();
  rmSync(join(dataDir, "secret"));
  await expect(privateServer({ dataDir })).rejects.toThrow("secret is missing");
});
