// One kube-apiserver has two parts here: the aggregator to compare with, and a real extension server behind edgeplane.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { createAuthority, issueClientCertificate, issueServerCertificate } from "../../cli/serve/x509.ts";
import { describeAggregation } from "../suites/aggregation.ts";
import { Api } from "../support/api.ts";
import { API_SERVICES, extensionServer } from "../support/extension-server.ts";
import { run } from "../support/process.ts";
import { reference, referencePort } from "../support/reference.ts";
import { kubeconfigOf, newTenant, scratchDir } from "../support/server.ts";
import { tool } from "../support/tools.ts";

const folder = scratchDir();
const authority = createAuthority("test-ca");
let port: number;
let real: Api;
let front: Api;

function file(name: string, contents: string): string {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

async function kubectl(api: Api, ...args: string[]) {
  const flags = ["--kubeconfig", kubeconfigOf(api), "--cache-dir", scratchDir()];
  const { code, stdout, stderr } = await run(tool("kubectl"), [...flags, ...args]);
  expect(code, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  [port, front] = [await referencePort(), await newTenant()];
  const serving = issueServerCertificate(authority, ["127.0.0.1", "real.default.svc"]);
  const proxy = issueClientCertificate(authority, "aggregator");
  const flags = {
    "tls-cert-file": file("serving.crt", serving.cert),
    "tls-private-key-file": file("serving.key", serving.key),
    "proxy-client-cert-file": file("proxy.crt", proxy.cert),
    "proxy-client-key-file": file("proxy.key", proxy.key),
    "requestheader-client-ca-file": join(inject("server").dataDir, "pki/front-proxy-ca.crt"),
    "requestheader-allowed-names": `front-proxy:${front.name}`,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-uid-headers": "X-Remote-Uid",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
  };
  await reference("up", folder, String(port), ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`));
  await reference("controllers", folder);
  real = new Api({ name: "reference", url: `https://127.0.0.1:${port}`, token: "admin-token", ca: authority.cert });
}, 300_000);

afterAll(() => reference("down", folder));

describe("on kube-apiserver", () => describeAggregation(() => real));

describe("kube-apiserver behind edgeplane", () => {
  async function handOver(api: Api, group: string, reason = "Passed") {
    const metadata = { name: `v1.${group}` };
    await api.post("/api/v1/namespaces/default/services", {
      metadata: { name: "real" },
      spec: { type: "ExternalName", externalName: "localhost" },
    });
    await api.delete(`${API_SERVICES}/${metadata.name}`);
    const route = { service: { namespace: "default", name: "real", port }, caBundle: btoa(authority.cert) };
    await api.create(API_SERVICES, {
      metadata,
      spec: { group, version: "v1", groupPriorityMinimum: 100, versionPriority: 1, ...route },
    });
    await api.until(`${API_SERVICES}/${metadata.name}`, ({ body }) => body.status.conditions?.[0].reason === reason);
  }

  test("takes the caller for who edgeplane does", async () => {
    const accounts = "/api/v1/namespaces/default/serviceaccounts";
    await front.create(accounts, { metadata: { name: "robot" } });
    const robot = front.as((await front.create(`${accounts}/robot/token`, { spec: {} })).status.token);
    const jane = front.as(
      (await front.create("/identity/tokens", { username: "jäne", groups: ["a, b", "研究"] })).token,
    );
    const whoIs = async (api: Api) =>
      (await api.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", {})).status.userInfo;
    const before = [await whoIs(robot), await whoIs(jane)];
    await handOver(front, "authentication.k8s.io");
    expect([await whoIs(robot), await whoIs(jane)]).toEqual(before);
  });

  test("refuses the users that another tenant vouches for", () =>
    newTenant().then((other) => handOver(other, "batch", "FailedDiscoveryCheck")));

  test("is configured as edgeplane publishes it", async () => {
    const path = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
    await handOver(front, "policy");
    const [ours, theirs] = await Promise.all(
      [front, real].map((api) => api.until(path, ({ status }) => status === 200)),
    );
    expect(ours?.body.data).toEqual(theirs?.body.data);
  });

  test("serves kubectl: apply, get, explain, watch, and a namespace's deletion", async () => {
    await handOver(front, "coordination.k8s.io");
    for (const api of [front, real]) await api.create("/api/v1/namespaces", { metadata: { name: "both" } });
    const leases = "/apis/coordination.k8s.io/v1/namespaces/both/leases";
    const watch = await front.watch(`${leases}?watch=1`);
    const lease = {
      apiVersion: "coordination.k8s.io/v1",
      kind: "Lease",
      metadata: { name: "a", namespace: "both" },
      spec: { holderIdentity: "me" },
    };
    // A List is validated against OpenAPI v2, in protobuf.
    await kubectl(
      front,
      "apply",
      "-f",
      file("list.json", JSON.stringify({ apiVersion: "v1", kind: "List", items: [lease] })),
    );
    expect((await real.get(`${leases}/a`)).body.spec).toEqual(lease.spec);
    expect(await kubectl(front, "get", "leases", "-n", "both")).toMatch(/HOLDER.*\na +me/);
    for (const output of ["plaintext", "plaintext-openapiv2"])
      expect(await kubectl(front, "explain", "lease.spec", `--output=${output}`)).toContain("holderIdentity");

    await kubectl(front, "delete", "namespace", "both");
    expect((await watch.take(2)).map(({ type }) => type)).toEqual(["ADDED", "DELETED"]);
    watch.close();
  });
});

test("kubectl finds an aggregated kind by its short name, and removes a dead APIService", async () => {
  using backend = await extensionServer("ext");
  const api = await newTenant();
  await backend.register(api);
  await api.create(backend.collection, { metadata: { name: "a" } });
  expect(await kubectl(api, "get", "wg", "-o", "name")).toBe("widget.ext.example.com/a\n");
  backend.state.mode = "failing";
  await api.patch(backend.path, "merge", { spec: { versionPriority: 11 } });
  await backend.until(api, "FailedDiscoveryCheck");
  expect(await kubectl(api, "delete", "apiservice", backend.apiService.metadata.name)).toContain("deleted");
});
