import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { Api, type Body } from "../support/api.ts";
import { httpsServer } from "../support/https.ts";
import { newTenant, privateServer, rootTenant } from "../support/server.ts";

const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const CREATES =
  'apiserver_request_total{code="201",dry_run="",group="",resource="configmaps",scope="resource",subresource="",verb="POST",version="v1"}';

async function scrape(api: Api): Promise<Map<string, number>> {
  const lines: string[] = (await api.get("/metrics")).body.split("\n").filter((line: string) => /^\w/.test(line));
  for (const line of lines) expect(line).toMatch(/^\w+(\{(\w+="[^"]*",?)+\})? [\d.e+-]+$/);
  const samples = new Map(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
  expect(samples.size).toBe(lines.length);
  return samples;
}

test("requests and objects are counted under kube-apiserver's names, for each tenant apart", async () => {
  const api = await newTenant();
  for (const name of ["a", "b"]) await api.create(CONFIG_MAPS, { metadata: { name } });
  const samples = await scrape(api);
  expect(samples.get(CREATES)).toBe(2);
  expect(samples.get(CREATES.replace('total{code="201",', "duration_seconds_count{"))).toBe(2);
  expect(samples.get('apiserver_storage_objects{resource="configmaps"}')).toBe(2);
  expect([...samples.keys()].filter((name) => name.startsWith("edgeplane_server_"))).toEqual([]);
  expect((await scrape(await newTenant())).has(CREATES)).toBe(false);
});

test("strangers, and paths that are not served, make no labels", async () => {
  const api = await newTenant();
  for (const path of ["/zzz", "/api/v1/zzz", "/apis/zzz/v1/zzz", "/api/zzz/pods", `${CONFIG_MAPS}/a/zzz`])
    await api.get(path);
  await api.as("").get("/api/v1/pods");
  expect([...(await scrape(api)).keys()].join()).not.toMatch(/zzz|pods/);
});

test("metrics and usage need a right", async () => {
  const api = await newTenant();
  for (const path of ["/metrics", "/usage"])
    expect((await api.get(path, { "impersonate-user": "eve" })).status).toBe(403);
  const monitor = { "impersonate-user": "prometheus", "impersonate-group": "system:monitoring" };
  expect((await api.get("/metrics", monitor)).status).toBe(200);
});

test("usage adds up a tenant's stores, and root can read it", async () => {
  const api = await newTenant();
  const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  const path = `/apis/tenancy.edgeplane.dev/v1/tenants/${api.name}/usage`;
  const ofLeases = async () => (await rootTenant().get(path)).body.stores.find(({ name }: Body) => name === "leases");
  await api.create(leases, { metadata: { name: "a" } });
  const before = await ofLeases();
  const watch = await api.watch(`${leases}?watch=1`);
  await api.create(leases, { metadata: { name: "b" } });
  expect(await ofLeases()).toMatchObject({ objects: 2, watches: 1, rowsWritten: before.rowsWritten + 2 });
  expect((await api.get("/usage")).body).toMatchObject({ watches: 1, resources: { "leases.coordination.k8s.io": 2 } });
  expect((await rootTenant().get(path.replace(api.name, "absent"))).status).toBe(404);
  watch.close();
});

test("root's OpenAPI documents list the usage action", async () => {
  for (const path of ["/openapi/v2", "/openapi/v3/apis/tenancy.edgeplane.dev/v1"])
    expect((await rootTenant().get(path)).body.paths).toHaveProperty([
      "/apis/tenancy.edgeplane.dev/v1/tenants/{name}/usage",
      "get",
    ]);
});

test("counters outlast a restart, and root counts for the whole server", async () => {
  await using first = await privateServer();
  await first.api.create(CONFIG_MAPS, { metadata: { name: "a" } });
  const rows = 'edgeplane_tenant_rows_written_total{store="main"}';
  const before = await scrape(first.api);
  await first.api.create(CONFIG_MAPS, { metadata: { name: "b" } });
  await first.api.delete(`${CONFIG_MAPS}/absent`);
  await first.stop();

  await using second = await privateServer({ dataDir: dirname(first.kubeconfig) });
  const after = await scrape(second.api);
  expect(after.get(CREATES)).toBe(2);
  expect(after.get(rows)).toBeGreaterThanOrEqual(Number(before.get(rows)) + 2);
  expect((await scrape(new Api(second.root))).get('edgeplane_server_request_total{code="404",verb="DELETE"}')).toBe(1);
});

test("the operator's webhook gets audit events unasked, and again after it failed", async () => {
  const { promise: delivery, resolve } = Promise.withResolvers<{ authorization?: string; list: Body }>();
  const seen = new Set<string>();
  using receiver = await httpsServer(async (request, response) => {
    const body = await text(request);
    const isRepeat = seen.has(body);
    seen.add(body);
    response.writeHead(isRepeat ? 200 : 503).end();
    if (isRepeat && body.includes("configmaps")) resolve({ ...request.headers, list: JSON.parse(body) });
  });
  const webhook = { url: receiver.url, caBundle: receiver.caBundle, token: "shared" };
  await using server = await privateServer({ options: { audit: { webhook } } });
  await server.api.create(CONFIG_MAPS, { metadata: { name: "a" } });
  expect(await delivery).toMatchObject({
    authorization: "Bearer shared",
    list: { kind: "EventList", items: [{ verb: "create", annotations: { "edgeplane.dev/tenant": "default" } }] },
  });
});
