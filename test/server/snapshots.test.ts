import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { load } from "js-yaml";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { readSnapshot } from "../../cli/snapshots/file.ts";
import { upload } from "../../cli/snapshots/transfer.ts";
import type { Client } from "../../client/index.ts";
import { connect } from "../../client/node/index.ts";
import { download } from "../../client/snapshot.ts";
import { Api } from "../support/api.ts";
import { TENANTS } from "../support/identity.ts";
import { edgeplane, type Outcome } from "../support/process.ts";
import {
  contentsOf,
  exerciseSample,
  fillSample,
  LEASES,
  SAMPLE_SPEC,
  SHOP,
  WIDGETS,
} from "../support/sample-tenant.ts";
import { type Body, kubeconfigOf, newTenant, privateServer, rootTenant, scratchDir } from "../support/server.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";

const cli = (...args: string[]): Promise<Outcome> => edgeplane([...args, "--kubeconfig", kubeconfigOf(rootTenant())]);
const rootClient = (root = rootTenant()): Client => connect({ kubeconfig: kubeconfigOf(root) });
const step = (api: Api, query: string, body?: unknown, root = rootTenant()) =>
  root.post(`${TENANTS}/${api.name}/restore?${query}`, body);
const namesIn = async (api: Api, path = MAPS) =>
  (await api.get(path)).body.items.map((item: Body) => item.metadata.name);

let source: Api;
let file: string;
let header: Body;
let items: Body[];

/** A file with a good checksum, as anyone can make. */
function forged(objects: Body[], changes: object = {}): string {
  const text = [{ ...header, ...changes }, ...objects].map((line) => `${JSON.stringify(line)}\n`).join("");
  const trailer = { objects: objects.length, sha256: createHash("sha256").update(text).digest("hex") };
  return written(gzipSync(`${text}${JSON.stringify(trailer)}\n`));
}

function written(bytes: Uint8Array | string): string {
  const path = join(scratchDir(), "snapshot");
  writeFileSync(path, bytes);
  return path;
}

function item(resource: string, name: string, content: Body = {}, apiVersion = "v1"): Body {
  const metadata = { name, namespace: "default", uid: `uid-${name}`, creationTimestamp: "2020-01-01T00:00:00Z" };
  return { apiVersion, resource, object: { ...content, metadata: { ...metadata, ...content.metadata } } };
}

async function restore(api: Api, path = file, options = {}) {
  return upload(rootClient(), api.name, await readSnapshot(path), options);
}

async function marked(spec?: object): Promise<Api> {
  const api = await newTenant(spec);
  await api.create(MAPS, { metadata: { name: "before" } });
  return api;
}

beforeAll(async () => {
  source = await newTenant(SAMPLE_SPEC);
  await fillSample(source);
  file = join(scratchDir(), "sample.snapshot");
  expect(await cli("backup", source.name, file)).toMatchObject({ code: 0, stderr: "" });
  [header, ...items] = gunzipSync(readFileSync(file))
    .toString()
    .trimEnd()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}, 60_000);

describe("a backup", () => {
  test("is for its owner's eyes, and has objects alone", () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(header).toMatchObject({ format: "edgeplane-snapshot", version: 1, tenant: source.name });
    expect(items.find(({ resource }) => resource === "secrets").object.data.password).toBe(btoa("throwaway"));
    expect(items.every(({ object }) => object.metadata.uid)).toBe(true);
  });

  test("shows one moment of a store while writes go on, and takes the largest objects", async () => {
    const [api, copy] = [await newTenant(), await newTenant()];
    const data = { text: "x".repeat(1_000_000) };
    for (const name of ["a", "b", "c", "d"]) await api.create(MAPS, { metadata: { name }, data });
    const snapshot = await download(rootClient(), api.name);
    await api.delete(`${MAPS}/d`);
    await api.patch(`${MAPS}/c`, "merge", { data: { text: "later" } });
    await api.create(MAPS, { metadata: { name: "e" } });
    await upload(rootClient(), copy.name, snapshot);
    expect(await namesIn(copy)).toEqual(["a", "b", "c", "d"]);
    expect((await copy.get(`${MAPS}/c`)).body.data).toEqual(data);
  });

  test("fails if the tenant is restored meanwhile", async () => {
    const api = await marked();
    const snapshot = await download(rootClient(), api.name);
    await restore(api);
    await expect(Array.fromAsync(snapshot.items)).rejects.toThrow("restored or deleted");
  });
});

describe("a restore", () => {
  test("moves a tenant to a server with another secret and another placement", async () => {
    await using server = await privateServer();
    expect(await edgeplane(["restore", "default", file, "--kubeconfig", server.kubeconfig])).toMatchObject({ code: 0 });
    expect(await contentsOf(server.api)).toEqual(await contentsOf(source));
    expect(await namesIn(server.api, `${SHOP}/events`)).toEqual(["made"]);
    await exerciseSample(server.api);
  });

  test("ends watches and refuses earlier resourceVersions, in every store", async () => {
    const api = await marked(SAMPLE_SPEC);
    await restore(api);
    const paths = [MAPS, LEASES, WIDGETS, `${SHOP}/events`];
    const versions = await Promise.all(paths.map(async (path) => (await api.get(path)).body.metadata.resourceVersion));
    const watch = await api.watch(`${LEASES}?watch=1&resourceVersion=${versions[1]}`);
    await restore(api, forged(items.filter(({ resource }) => resource !== "leases")));
    expect(await watch.next()).toBeUndefined();
    for (const [index, path] of paths.entries()) {
      const resumed = await api.watch(`${path}?watch=1&resourceVersion=${versions[index]}`);
      expect(await resumed.next(), path).toMatchObject({ type: "ERROR", object: { code: 410 } });
    }
    const { resourceVersion } = (await api.get(LEASES)).body.metadata;
    const fresh = await api.watch(`${LEASES}?watch=1&resourceVersion=${resourceVersion}`);
    await api.create(LEASES, { metadata: { name: "after" } });
    expect(await fresh.next()).toMatchObject({ type: "ADDED" });
    fresh.close();
  });

  test("keeps good tokens good and revoked ones revoked, even if they changed during it", async () => {
    const api = await newTenant();
    const issue = async () =>
      api.as((await api.create("/identity/tokens", { username: "ann", groups: ["system:masters"] })).token);
    const revoked = await issue();
    const { id } = (await step(api, "step=begin", header)).body;
    await api.create("/identity/keys", {});
    const rotated = await issue();
    await api.create("/identity/revocations", { token: revoked.token });
    expect((await step(api, `step=finish&id=${id}`)).status).toBe(200);
    const statuses = await Promise.all([api, rotated, revoked].map(async (user) => (await user.get(MAPS)).status));
    expect(statuses).toEqual([200, 200, 401]);
  });

  test("takes up housekeeping, but not before every object is there", async () => {
    const api = await newTenant();
    const ownedBy = (name: string) => ({
      ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name, uid: `uid-${name}` }],
    });
    const deleting = { deletionTimestamp: "2020-01-01T00:00:00Z", finalizers: ["foregroundDeletion"] };
    const objects = [
      item("configmaps", "kept", { metadata: ownedBy("last") }),
      item("configmaps", "orphan", { metadata: ownedBy("gone") }),
      item("configmaps", "deleting", { metadata: deleting }),
      item("events", "old", { involvedObject: { namespace: "default" } }),
      ...Array.from({ length: 1200 }, (_, index) => item("secrets", `filler-${index}`)),
      item("configmaps", "last"),
    ];
    await restore(api, forged(objects, { seeded: [] }));
    await api.until(MAPS, ({ body }) => body.items.length <= 2);
    await api.until("/api/v1/events", ({ body }) => body.items.length === 0);
    expect(await namesIn(api)).toEqual(["kept", "last"]);
  });

  test("takes the Endpoints of a release whose tenants started with none", async () => {
    const api = await newTenant();
    const slice = item("endpointslices", "kubernetes", { addressType: "IPv6" }, "discovery.k8s.io/v1");
    await restore(api, forged([item("endpoints", "db"), slice], { seeded: [] }));
    expect(await namesIn(api, "/api/v1/endpoints")).toEqual(["db", "kubernetes"]);
    expect((await api.get("/apis/discovery.k8s.io/v1/endpointslices")).body.items).toMatchObject([
      { addressType: "IPv6" },
    ]);
  });

  test("leaves the Tenant's own settings at work", async () => {
    const api = await newTenant();
    await restore(api);
    await rootTenant().patch(`${TENANTS}/${api.name}`, "merge", {
      spec: { suspended: true },
      status: { stores: "root" },
    });
    expect((await api.get(MAPS)).status).toBe(403);
    expect((await rootTenant().get(`${TENANTS}/${api.name}`)).body.status.stores).not.toBe("root");
  });

  test("takes a batch or its last step a second time", async () => {
    const api = await marked();
    const { id } = (await step(api, "step=begin", { ...header, seeded: [] })).body;
    const fill = [`step=fill&id=${id}&batch=0`, item("configmaps", "once")] as const;
    const finish = [`step=finish&id=${id}`, undefined] as const;
    for (const [query, body] of [fill, fill, finish, finish]) expect((await step(api, query, body)).status).toBe(200);
    expect((await step(api, ...fill)).status).toBe(409);
    expect(await namesIn(api)).toEqual(["once"]);
  });

  test("that is interrupted changes nothing, and its stores are erased, as are replaced ones", async () => {
    await using server = await privateServer();
    const [root, { api }] = [new Api(server.root), server];
    const isStored = (text: string): boolean =>
      readdirSync(join(server.dataDir, "stores"), { recursive: true, withFileTypes: true }).some(
        (entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text),
      );
    const begin = async (name: string, seconds: number): Promise<string> => {
      const { id } = (await step(api, `step=begin&timeoutSeconds=${seconds}`, { ...header, seeded: [] }, root)).body;
      await step(api, `step=fill&id=${id}&batch=0`, item("configmaps", name), root);
      expect(isStored(name)).toBe(true);
      return id;
    };
    // The name outlasts a restore, in the audit trail.
    await api.create(MAPS, { metadata: { name: "first" }, data: { a: "the-original" } });

    const superseded = await begin("the-superseded", 600);
    const late = await begin("the-timed-out", 3);
    await root.until(`${TENANTS}/default`, ({ body }) => !body.status.restore);
    for (const id of [superseded, late])
      expect((await step(api, `step=finish&id=${id}`, undefined, root)).status).toBe(409);
    expect(await namesIn(api)).toEqual(["first"]);
    await step(api, `step=finish&id=${await begin("the-restored", 600)}`, undefined, root);
    await expect
      .poll(() => ["the-superseded", "the-timed-out", "the-original"].filter(isStored), { timeout: 10_000 })
      .toEqual([]);
    await begin("the-unfinished", 600);
    await root.delete(`${TENANTS}/default`);
    await expect.poll(() => ["the-restored", "the-unfinished"].filter(isStored), { timeout: 10_000 }).toEqual([]);
  });
});

describe("a bad file", () => {
  let api: Api;
  beforeAll(async () => {
    api = await marked({ limits: { objects: 50 } });
  });

  const text = (): string => gunzipSync(readFileSync(file)).toString();
  test.each([
    ["is cut short", () => written(readFileSync(file).subarray(0, 2000))],
    ["is cut short", () => written(gzipSync(text().replace(/.*\n$/, "")))],
    ["checksum does not match", () => written(gzipSync(text().replace("web:1", "web:2")))],
    ["is not an edgeplane snapshot", () => written("apiVersion: v1\n")],
    ["is not an edgeplane snapshot", () => written(gzipSync("null\n"))],
    ["from a later release", () => forged([], { version: 2 })],
    ["a line has more than", () => written(gzipSync(Buffer.alloc(50_000_000, "x")))],
  ])("never reaches the server: %s", async (message, make) => {
    const before = await rootTenant().get(`${TENANTS}/${api.name}`);
    expect(await cli("restore", api.name, make())).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect((await rootTenant().get(`${TENANTS}/${api.name}`)).body).toEqual(before.body);
  });

  const service = (name: string) =>
    item("services", name, {
      spec: {
        clusterIP: "10.96.0.9",
        clusterIPs: ["10.96.0.9"],
        ipFamilies: ["IPv4"],
        ipFamilyPolicy: "SingleStack",
        ports: [{ port: 80 }],
      },
    });
  const tenant = item("tenants", "thief", { spec: { hostname: "other.example.com" } }, "tenancy.edgeplane.dev/v1");
  test.each([
    ["neither this server nor a CRD", [tenant]],
    ["neither this server nor a CRD", [item("tenant", "self", {}, "_edgeplane/v1")]],
    ["neither this server nor a CRD", [item("tokenreviews", "a", {}, "authentication.k8s.io/v1")]],
    ["metadata.name", [item("configmaps", "../../secrets/default/a")]],
    ["metadata.uid", [item("configmaps", "a", { metadata: { uid: "" } })]],
    ["cannot be restored", [item("configmaps", "a", { data: 5 })]],
    ["spec.containers", [item("pods", "a")]],
    ["has no metadata", [{ apiVersion: "v1", resource: "pods", object: null }]],
    ["is malformed", [[]]],
    ["does not list as seeded", [item("serviceaccounts", "a")]],
    ["default/a twice", [item("configmaps", "a"), item("configmaps", "a")]],
    ["IP/9 twice", [service("a"), service("b")]],
    ["at most 50 objects", Array.from({ length: 60 }, (_, index) => item("configmaps", `m${index}`))],
  ])("with a good checksum changes nothing: %s", async (message, objects) => {
    await expect(restore(api, forged(objects, { seeded: ["/services"] }))).rejects.toThrow(message);
    expect(await namesIn(api)).toEqual(["before"]);
    expect((await rootTenant().get(`${TENANTS}/${api.name}`)).body.status.restore).toBeUndefined();
  });

  test("may have what cannot be placed left out, and cannot use up the revisions", async () => {
    const other = await newTenant();
    const objects = [tenant, item("leases", "a", { metadata: { namespace: "gone" } }, "coordination.k8s.io/v1")];
    const revisions = [{ store: "main", revision: Number.MAX_SAFE_INTEGER }];
    expect([...(await restore(other, forged(objects, { seeded: [], revisions }), { skipUnknown: true }))]).toEqual([
      ["tenants.tenancy.edgeplane.dev: the resource is unknown", 1],
      ["leases.coordination.k8s.io: the namespace is gone", 1],
    ]);
    expect(Number((await other.create(MAPS, { metadata: { name: "a" } })).metadata.resourceVersion)).toBeLessThan(
      2 ** 51,
    );
  });
});

test("a clone has its source's objects, and shares no token with it", async () => {
  const { token } = (await source.create(`${SHOP}/serviceaccounts/default/token`, { spec: {} })).status;
  const name = `${source.name}-clone`;
  const { stdout, stderr } = await cli("tenant", "clone", source.name, name);
  expect(stderr).toBe("");
  const url = `${inject("server").url}/clusters/${name}`;
  const clone = new Api({ ...source, name, url, token: (load(stdout) as Body).users[0].user.token });
  expect(await contentsOf(clone)).toEqual(await contentsOf(source));
  const users = [source.as(token), clone.as(token), clone.as(source.token), source.as(clone.token)];
  const statuses = await Promise.all(users.map(async (user) => (await user.get(`${SHOP}/configmaps/owner`)).status));
  expect(statuses).toEqual([200, 401, 401, 401]);
  await exerciseSample(clone);
  expect((await source.get(`${WIDGETS}/dependent`)).status).toBe(200);
});

test("a clone that fails leaves no tenant", async () => {
  const name = `${source.name}-small`;
  expect((await cli("tenant", "clone", source.name, name, "--limit", "objects=5")).code).toBe(3);
  expect((await rootTenant().get(`${TENANTS}/${name}`)).status).toBe(404);
});

test("RBAC in root decides who may back up or restore which tenant", async () => {
  const [root, other, name] = [rootTenant(), await newTenant(), `saver-${source.name}`];
  const [group, rbac] = ["tenancy.edgeplane.dev", "/apis/rbac.authorization.k8s.io/v1"];
  const rules = [
    { apiGroups: [group], resources: ["*"], verbs: ["get", "list"] },
    { apiGroups: [group], resources: ["tenants/snapshot"], resourceNames: [source.name], verbs: ["create"] },
    { apiGroups: [group], resources: ["tenants/restore"], resourceNames: [other.name], verbs: ["create"] },
  ];
  await root.create(`${rbac}/clusterroles`, { metadata: { name }, rules });
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name };
  await root.create(`${rbac}/clusterrolebindings`, { metadata: { name }, roleRef, subjects: [{ kind: "User", name }] });
  const saver = root.as((await root.create("/identity/tokens", { username: name })).token);
  const { uid } = (await root.get(`${TENANTS}/${source.name}`)).body.metadata;
  const answers = [
    await saver.fetch(`${TENANTS}/${source.name}/snapshot`, { method: "POST" }),
    await saver.post(`${TENANTS}/${other.name}/snapshot`, undefined),
    await step(source, "step=begin", header, saver),
    await step(other, "step=begin", header, saver),
    await step(other, `step=fill&id=${uid}&batch=0`, item("configmaps", "a"), saver),
  ];
  expect(answers.map((answer) => answer.status)).toEqual([200, 403, 403, 200, 409]);
});

test("root's OpenAPI shows both subresources", async () => {
  const { paths } = (await rootTenant().get("/openapi/v3/apis/tenancy.edgeplane.dev/v1")).body;
  for (const name of ["snapshot", "restore"]) expect(paths[`${TENANTS}/{name}/${name}`]).toHaveProperty("post");
});
