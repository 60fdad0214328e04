// Walks every route and every resource of a tenant through an export's URL, so that a new one is covered by itself.

import { expect, test } from "vitest";
import { routedPaths } from "../support/routes.ts";
import type { Api, Body } from "../support/server.ts";
import { accepted, newConsumer, newProvider, through, WIDGETS, widget, widgetDefinition } from "../support/sharing.ts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const AGGREGATED = { accept: "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList" };
const PRIVATE = "not-for-the-provider";

async function resourcePaths(tenant: Api): Promise<string[]> {
  const groups = await Promise.all(
    ["/api", "/apis"].map(async (path) => (await tenant.get(path, AGGREGATED)).body.items),
  );
  return groups.flat().flatMap(({ metadata: { name }, versions }: Body) =>
    versions.flatMap(({ version, resources = [] }: Body) => {
      const base = name ? `/apis/${name}/${version}` : `/api/${version}`;
      const below = resources.flatMap(({ resource, scope, subresources = [] }: Body) => {
        const collection = `${base}${scope === "Namespaced" ? "/namespaces/default" : ""}/${resource}`;
        const parts = subresources.map(({ subresource }: Body) => `${collection}/default/${subresource}`);
        return [collection, `${base}/watch/${resource}`, `${collection}/default`, ...parts];
      });
      return [base, `/openapi/v3${base}`, ...below];
    }),
  );
}

/** The requests that were not refused. No answer may tell of the consumer's own things. */
async function reached(caller: Api, paths: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (const path of paths) {
    const ask = async (method: string): Promise<void> => {
      const response = await caller.fetch(`${path}?dryRun=All`, { method });
      const isRefused = [403, 404, 405].includes(response.status);
      if (!isRefused) found.push(`${method} ${path}`);
      if (path.includes("/watch/") && response.ok) await response.body?.cancel();
      else if (!path.includes(PRIVATE)) expect(await response.text(), path).not.toContain(PRIVATE);
    };
    await Promise.all(METHODS.map(ask));
  }
  return found.sort();
}

test("a provider reaches its kinds, its binding and the accepted claim, and nothing else", async () => {
  const claims = ["serviceaccounts", "secrets"].map((resource) => ({ resource, verbs: ["*"] }));
  const provider = await newProvider(claims);
  const consumer = await newConsumer(provider, [
    accepted(claims[0] ?? {}),
    accepted({ resource: "pods", verbs: ["*"] }),
  ]);
  await consumer.create(WIDGETS, widget("default"));
  await consumer.create("/api/v1/namespaces/default/secrets", { metadata: { name: PRIVATE } });
  const { spec } = widgetDefinition();
  const own = {
    metadata: { name: `${PRIVATE}.example.com` },
    spec: { ...spec, names: { plural: PRIVATE, kind: "Own" } },
  };
  await consumer.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", own);
  const group = `${PRIVATE}.example.org`;
  await consumer.create("/apis/apiregistration.k8s.io/v1/apiservices", {
    metadata: { name: `v1.${group}` },
    spec: {
      group,
      version: "v1",
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: "default", name: "none" },
    },
  });
  await consumer.until("/api/v1/namespaces/default/serviceaccounts/default", ({ status }) => status === 200);
  const hidden = "/apis/sharing.edgeplane.dev/v1/boundexports";
  expect((await consumer.get(hidden)).status).toBe(404);
  const paths = [...new Set([...(await routedPaths()), ...(await resourcePaths(consumer)), hidden])];
  expect(paths).toEqual(expect.arrayContaining(["/audit", "/api/v1/namespaces/default/serviceaccounts/default/token"]));

  const bases = ["/api/v1", "/apis/example.com/v1", "/apis/apis.kcp.io/v1alpha1", "/apis/apis.kcp.io/v1alpha2"];
  const [core, example, ...kcp] = bases;
  const accounts = `${core}/namespaces/default/serviceaccounts`;
  const reads = [
    ...["/", "/api", "/apis", "/version", ...bases, ...bases.map((base) => `/openapi/v3${base}`)],
    ...kcp.flatMap((base) => [`${base}/apibindings`, `${base}/watch/apibindings`]),
    ...[accounts, `${core}/watch/serviceaccounts`, WIDGETS, `${example}/watch/widgets`],
  ].map((path) => `GET ${path}`);
  const ofObjects = [accounts, WIDGETS].flatMap((path) => [
    ...["POST", "DELETE"].map((method) => `${method} ${path}`),
    ...["GET", "PUT", "PATCH", "DELETE"].map((method) => `${method} ${path}/default`),
  ]);
  const ofStatus = ["GET", "PUT", "PATCH"].map((method) => `${method} ${WIDGETS}/default/status`);
  expect(await reached(through(provider, consumer), paths)).toEqual([...reads, ...ofObjects, ...ofStatus].sort());

  // The export claims Secrets, so it may ask for them, and gets those of the consumers that agreed: none.
  const secrets = [`GET ${core}/namespaces/default/secrets`, `GET ${core}/watch/secrets`];
  expect(await reached(through(provider), paths)).toEqual([...reads, ...secrets].sort());
});
