// What a snapshot must not carry from one tenant to another. A restore runs no admission, so it may say anything.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { upload } from "../../cli/snapshots/transfer.ts";
import { connect } from "../../client/node/index.ts";
import { download } from "../../client/snapshot.ts";
import { CRDS, hookServer } from "../support/hooks.ts";
import { TENANTS, tenantObject } from "../support/identity.ts";
import { untilGone } from "../support/objects.ts";
import { type Api, type Body, kubeconfigOf, newTenant, rootTenant } from "../support/server.ts";
import {
  BINDING,
  bindingTo,
  conditionIn,
  KCP,
  newConsumer,
  newProvider,
  through,
  WIDGETS,
  widget,
  widgetDefinition,
} from "../support/sharing.ts";

/** Restores `target` from a snapshot of `source`, each line of which has been through `edit`. */
async function restore(source: Api, target: Api, edit = (line: string) => line): Promise<void> {
  const root = connect({ kubeconfig: kubeconfigOf(rootTenant()) });
  const { header, items } = await download(root, source.name);
  async function* edited() {
    for await (const line of items) yield edit(line);
  }
  await upload(root, target.name, { header, items: edited() }, {});
}

function editing(resource: string, change: (object: Body) => void) {
  return (line: string) => {
    const item = JSON.parse(line);
    if (item.resource === resource) change(item.object);
    return `${JSON.stringify(item)}\n`;
  };
}

test("an export of a built-in kind gives its provider nothing", async () => {
  const [provider, consumer] = await Promise.all([newProvider(), newTenant()]);
  await restore(provider, provider, (line) =>
    line.includes('"apiVersion":"apis.kcp.io/')
      ? line
          .replaceAll("example.com", "networking.k8s.io")
          .replaceAll("one.widgets", "one.ingresses")
          .replace(/"plural":"widgets"|"name":"widgets"(?=,"schema")/, (text) => text.replace("widgets", "ingresses"))
      : line,
  );
  await consumer.create(`${KCP}/apibindings`, bindingTo(provider));
  expect((await through(provider, consumer).get("/apis/networking.k8s.io/v1/ingresses")).status).toBe(403);
  expect(conditionIn((await consumer.get(BINDING)).body, "Ready").reason).toBe("BuiltInGroup");
});

test("what a consumer keeps of an export cannot go by another's name", async () => {
  const consumer = await newConsumer(await newProvider());
  const renamed = editing("boundexports", ({ spec }) => Object.assign(spec, { export: "other" }));
  await expect(restore(consumer, consumer, renamed)).rejects.toThrow(/must be .*\.other/);
});

test("a provider's hook is not called for a copy of a consumer, unless that may bind too", async () => {
  const [provider, hook, copy] = await Promise.all([newProvider([], true), hookServer(() => ({})), newTenant()]);
  await hook.register(provider, { export: "widgets", owns: [] });
  const consumer = await newTenant({ bindings: [{ path: provider.name, name: "widgets" }] });
  await consumer.create(WIDGETS, widget("a"));
  await restore(consumer, copy);
  await copy.until(BINDING, ({ body }) => conditionIn(body, "Ready").reason === "PermissionDenied");
  await sleep(300);
  expect(hook.calls.map(({ tenant }) => tenant)).not.toContain(copy.name);

  const bindings = [{ path: provider.name, name: "widgets" }];
  await rootTenant().patch(`${TENANTS}/${copy.name}`, "merge", { spec: { bindings } });
  await expect.poll(() => hook.calls.map(({ tenant }) => tenant), { timeout: 20_000 }).toContain(copy.name);
});

test("a binding to one export does not stand for another", async () => {
  const [provider, hook, copy] = await Promise.all([newProvider([], true), hookServer(() => ({})), newTenant()]);
  await hook.register(provider, { export: "widgets", owns: [] });
  const consumer = await newTenant({ bindings: [{ path: provider.name, name: "widgets" }] });
  await restore(
    consumer,
    copy,
    editing("apibindings", ({ spec }) => Object.assign(spec.reference.export, { name: "other" })),
  );
  await copy.create(WIDGETS, widget("a"));
  await sleep(500);
  expect([hook.calls.length, (await through(provider, copy).get(WIDGETS)).status]).toEqual([0, 403]);
});

test("a CRD with the name of what a consumer keeps of an export takes nothing with it", async () => {
  const consumer = await newConsumer(await newProvider());
  await consumer.create(WIDGETS, widget("a"));
  for (const [plural, group] of [
    ["boundexports", "sharing.edgeplane.dev"],
    ["boundschemas", "sharing.edgeplane.dev"],
    ["apibindings", "apis.kcp.io"],
  ]) {
    const names = { plural, kind: "Other" };
    const spec = { ...widgetDefinition().spec, group, names, scope: "Cluster" };
    await consumer.create(CRDS, { metadata: { name: `${plural}.${group}` }, spec });
    await consumer.delete(`${CRDS}/${plural}.${group}`);
    await untilGone(consumer, `${CRDS}/${plural}.${group}`);
    expect((await consumer.get(`${WIDGETS}/a`)).status).toBe(200);
  }
});

test("what a consumer keeps of an export cannot be given a store of its own", async () => {
  const { status } = await rootTenant().post(
    TENANTS,
    tenantObject("own-sharing", { ownStores: ["sharing.edgeplane.dev"] }),
  );
  expect(status).toBe(422);
});

test("a copy of a tenant gets a token of its own in a token Secret", async () => {
  const [api, copy] = await Promise.all([newTenant(), newTenant()]);
  const secrets = "/api/v1/namespaces/default/secrets";
  await api.create("/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "robot" } });
  await api.create(secrets, {
    metadata: { name: "token", annotations: { "kubernetes.io/service-account.name": "robot" } },
    type: "kubernetes.io/service-account-token",
  });
  await api.until(`${secrets}/token`, ({ body }) => body.data?.token);
  await restore(api, copy);
  const token = atob((await copy.until(`${secrets}/token`, ({ body }) => body.data?.token)).body.data.token);
  expect([(await api.as(token).get("/api")).status, (await copy.as(token).get("/api")).status]).toEqual([401, 200]);
});
