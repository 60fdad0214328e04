import { X509Certificate } from "node:crypto";

import { readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";

import { expect, test, vi } from "vitest";
import { createAuthority, issueServerCertificate } from "../../cli/serve/x509.ts";
import { configMaps, named } from "../support/objects.ts";
import { EDGEPLANE, edgeplane } from "../support/process.ts";
import { serve } from "../support/serve.ts";
import { privateServer, scratchDir } from "../support/server.ts";

const LAUNCHER = [process.execPath, EDGEPLANE, "serve"];
const PATIENCE = { timeout: 30_000 };

function fileWith(content) {
  const file = join(scratchDir(), "file");
  writeFileSync(file, content);
  return file;
}

/** As certbot leaves them: the leaf and its issuer, without the root. */
function fullChain(root = createAuthority("root")) {
  const issuer = createAuthority("issuer", root);
  const renew = () => {
    const { cert, key } = issueServerCertificate(issuer, ["localhost", "127.0.0.1"]);
    return {
      tlsCertFile: fileWith(cert + issuer.cert),
      tlsPrivateKeyFile: fileWith(key),
      serial: new X509Certificate(cert).serialNumber,
    };
  };
  return { root, renew };
}

/** The status and the certificate's serial number, or why the connection failed. */
function askOnNewConnection(port, ca) {
  return new Promise((resolve) => {
    get({ host: "127.0.0.1", port, ca, path: "/version", agent: false }, (response) => {
      resolve({ status: response.statusCode, serial: response.socket.getPeerX509Certificate().serialNumber });
      response.resume();
    }).on("error", ({ code }) => resolve({ status: code }));
  });
}

test("a renewed certificate is served without a refused connection, and a broken one changes nothing", async () => {
  const { root, renew } = fullChain();
  const live = scratchDir();
  const link = (name, target) => {
    symlinkSync(target, join(live, "new"));
    renameSync(join(live, "new"), join(live, name));
  };
  const [first, second] = [renew(), renew()];
  link("cert", first.tlsCertFile);
  link("key", first.tlsPrivateKeyFile);
  const flags = ["--tls-cert-file", join(live, "cert"), "--tls-private-key-file", join(live, "key")];
  const { port, child, signalGroup, exited } = await serve(scratchDir(), { command: LAUNCHER, flags });
  let said = "";
  child.stderr.on("data", (chunk) => (said += chunk));

  link("cert", second.tlsCertFile);
  signalGroup("SIGHUP");
  await vi.waitFor(() => expect(said).toMatch(/keeping the certificate in use: .* is not the key of/), PATIENCE);
  expect(await askOnNewConnection(port, root.cert)).toEqual({ status: 200, serial: first.serial });

  link("key", second.tlsPrivateKeyFile);
  const answers = [];
  while (answers.at(-1)?.serial !== second.serial) answers.push(await askOnNewConnection(port, root.cert));
  // The connection that the old workerd has accepted, but has no request from yet, is closed like any idle one.
  expect([[], [{ status: "ECONNRESET" }]]).toContainEqual(answers.filter(({ status }) => status !== 200));
  expect(said).not.toContain("workerd ended");
  child.kill();
  expect(await exited).toBe(0);
});

test("SIGHUP leaves a server with its own certificate running, watches included", async () => {
  const { api, signalGroup } = await serve(scratchDir(), { command: LAUNCHER });
  const watch = await api.watch(`${configMaps("default")}?watch=1&fieldSelector=metadata.name=after`);
  signalGroup("SIGHUP");
  await api.create(configMaps("default"), named("after"));
  expect((await watch.next()).type).toBe("ADDED");
});

test("a chain without its root works with the command, and a key in its file stays out of kubeconfigs", async () => {
  const { tlsCertFile, tlsPrivateKeyFile } = fullChain().renew();
  const chain = readFileSync(tlsCertFile, "utf8");
  const both = fileWith(`\uFEFF${readFileSync(tlsPrivateKeyFile)}${chain}`.replaceAll("\n", "\r\n"));
  await using server = await privateServer({ tlsCertFile: both, tlsPrivateKeyFile: both });
  expect(server.default.ca).toBe(chain);
  expect(await edgeplane(["tenant", "create", "acme", "--kubeconfig", server.kubeconfig])).toMatchObject({ code: 0 });
});

test("a certificate that clients trust already is not copied into kubeconfigs", async () => {
  const { root, renew } = fullChain();
  const { tlsCertFile, tlsPrivateKeyFile } = renew();
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: fileWith(root.cert) };
  const [dataDir, flags] = [
    scratchDir(),
    ["--tls-cert-file", tlsCertFile, "--tls-private-key-file", tlsPrivateKeyFile],
  ];
  await serve(dataDir, { command: LAUNCHER, flags, env });
  const kubeconfig = join(dataDir, "kubeconfig");
  const created = await edgeplane(["tenant", "create", "acme", "--kubeconfig", kubeconfig], { env });
  expect(created.code, created.stderr).toBe(0);
  expect(readFileSync(kubeconfig, "utf8") + created.stdout).not.toContain("certificate-authority");
});

test("the secret, the CA and the options may be saved as UTF-16", async () => {
  const utf16 = (text) => fileWith(Buffer.from(`\uFEFF${text}\r\n`, "utf16le"));
  const dataDir = scratchDir();
  const flags = ["--options-file", utf16('{"publicUrl": "https://api.example.com"}')];
  const { port, api } = await serve(dataDir, { command: LAUNCHER, flags });
  const files = [
    "--secret-file",
    utf16(readFileSync(join(dataDir, "secret"))),
    "--certificate-authority",
    utf16(api.ca),
  ];
  const printed = await edgeplane(["kubeconfig", "default", "--server", `https://127.0.0.1:${port}`, ...files]);
  expect(printed.stdout, printed.stderr).toContain("server: https://api.example.com/clusters/default");
});
