import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { syncHandler } from "../../client/index.ts";
import type { Body } from "../support/api.ts";
import { CONFIG_MAP_RULE, CONTROLLERS, configMap, controllerObject, hookServer, mirrored } from "../support/hooks.ts";
import { grant, TENANTS, userToken } from "../support/identity.ts";
import { configMaps, untilGone } from "../support/objects.ts";
import { newTenant, rootTenant } from "../support/server.ts";
import {
  accepted,
  BINDING,
  EXPORT,
  exportWidgets,
  newConsumer,
  newProvider,
  WIDGETS,
  widget,
} from "../support/sharing.ts";

const CLAIM = { group: "", resource: "configmaps", verbs: ["*"] };
const CONTROLLER = `${CONTROLLERS}/widgets`;

const mirror = ({ parent: { metadata, spec }, children, tenant, finalizing }: Body) => ({
  status: { generation: metadata.generation, children: Object.keys(children["ConfigMap.v1"]).length },
  children: [configMap(metadata.name, { tenant }, { labels: { color: spec.color ?? "red" } })],
  finalized: finalizing,
});

async function setUp(spec: object = {}) {
  const [provider, hook] = await Promise.all([newProvider([CLAIM]), hookServer(mirror)]);
  await hook.register(provider, { export: "widgets", ...spec });
  return { provider, hook, consumer: await newConsumer(provider, [accepted(CLAIM)]) };
}

test("one controller serves consumers that came before and after it, signed by the provider, and then rests", async () => {
  const [provider, hook] = await Promise.all([newProvider([CLAIM]), hookServer(mirror)]);
  const early = await newConsumer(provider, [accepted(CLAIM)], { ownStores: ["example.com"] });
  await early.create(WIDGETS, widget("a"));
  await hook.register(provider, { export: "widgets" });
  const late = await newConsumer(provider, [accepted(CLAIM)]);
  await late.create(WIDGETS, widget("a"));
  for (const consumer of [early, late]) {
    await mirrored(consumer, "a");
    const { body: child } = await consumer.get(`${configMaps()}/a`);
    expect([child.data, child.metadata.annotations]).toEqual([{ tenant: consumer.name }, undefined]);
    await consumer.delete(`${configMaps()}/a`);
    await consumer.until(`${configMaps()}/a`, ({ status }) => status === 200);
    const { body: audit } = await consumer.get(
      `/audit?user=system:webhookcontroller:${provider.name}:widgets&resource=configmaps`,
    );
    expect(audit.items).toHaveLength(2);
    expect((await consumer.get(CONTROLLERS)).body.items).toEqual([]);
  }

  const { headers, text } = hook.calls[0];
  const verify = ({ url: server }: Body) =>
    syncHandler({ name: "widgets", server, sync: () => ({}) })(
      new Request("https://hook/", { method: "POST", headers, body: text }),
    );
  expect([(await verify(provider)).status, (await verify(early)).status]).toEqual([200, 401]);

  await expect
    .poll(async () => hook.calls.length === (await sleep(500).then(() => hook.calls.length)), { timeout: 20_000 })
    .toBe(true);
  hook.sync = () => ({ status: { release: 2 } });
  await provider.patch(CONTROLLER, "merge", { spec: { clientConfig: { url: `${hook.clientConfig.url}/v2` } } });
  for (const consumer of [early, late]) await consumer.until(`${WIDGETS}/a`, ({ body }) => body.status.release === 2);
});

test("it sees and writes only what a consumer has accepted, and the provider's status names who has not", async () => {
  const owns = [CONFIG_MAP_RULE, { apiVersion: "v1", resource: "secrets" }];
  const { provider, hook } = await setUp({ owns });
  await provider.until(CONTROLLER, ({ body }) =>
    body.status?.conditions[0].message.includes("neither exports nor claims secrets"),
  );
  const consumer = await newConsumer(provider);
  const { metadata } = await consumer.create(WIDGETS, widget("a"));
  const ownerReferences = [
    { apiVersion: "example.com/v1", kind: "Widget", name: "a", uid: metadata.uid, controller: true },
  ];
  await consumer.create("/api/v1/namespaces/default/secrets", { metadata: { name: "private", ownerReferences } });
  await consumer.create(configMaps(), configMap("private", {}, { ownerReferences }));
  const { body } = await provider.until(CONTROLLER, ({ body }) => body.status.failing === 1);
  expect(body.status.failures).toMatchObject([{ tenant: consumer.name, name: "a", reason: "ChildRefused" }]);
  await consumer.until("/api/v1/events", ({ body }) => body.items[0]?.message.includes("cannot patch configmaps"));

  await consumer.patch(BINDING, "merge", {
    spec: { permissionClaims: [accepted(CLAIM, { matchLabels: { color: "red" } })] },
  });
  await mirrored(consumer, "a");
  await provider.until(CONTROLLER, ({ body }) => body.status.failing === 0);
  await consumer.create(WIDGETS, widget("b", { color: "blue" }));
  await provider.until(CONTROLLER, ({ body }) => body.status.failures?.[0].message.includes("must match the selector"));
  expect(hook.calls.filter(({ text }) => text.includes("private"))).toEqual([]);
  expect((await consumer.get(`${configMaps()}/private`)).status).toBe(200);

  hook.sync = () => ({ children: [{ apiVersion: "v1", kind: "Secret", metadata: { name: "planted" } }] });
  await provider.until(CONTROLLER, ({ body }) => body.status.failures?.[0].message.includes("cannot patch secrets"));
});

test("a claim that is withdrawn during a call holds for the next", async () => {
  const { consumer, hook } = await setUp();
  await consumer.create(WIDGETS, widget("a"));
  await mirrored(consumer, "a");
  const seen: string[][] = [];
  hook.sync = async (request) => {
    const isFirst = request.parent.spec.size === 2 && seen.push(Object.keys(request.children["ConfigMap.v1"])) === 1;
    if (isFirst) await consumer.patch(BINDING, "merge", { spec: { permissionClaims: [] } });
    return mirror(request);
  };
  await consumer.patch(`${WIDGETS}/a`, "merge", { spec: { size: 2 } });
  await expect.poll(() => seen.slice(0, 2), { timeout: 20_000 }).toEqual([["a"], []]);
});

test("a kind that the export does not share is never sent to the hook", async () => {
  const { consumer, hook } = await setUp({ for: { apiVersion: "v1", resource: "secrets" }, finalizer: true });
  await consumer.create("/api/v1/namespaces/default/secrets", { metadata: { name: "private" } });
  await sleep(500);
  expect(hook.calls).toEqual([]);
});

test("a hook that never settles is backed off in a consumer too", async () => {
  const { provider, consumer, hook } = await setUp();
  hook.sync = () => ({ status: { calls: hook.calls.length } });
  await consumer.create(WIDGETS, widget("a"));
  await provider.until(CONTROLLER, ({ body }) => body.status?.failures?.[0].reason === "NeverSettles");
});

test("deleting a binding finalizes its objects through the hook", async () => {
  const { consumer, hook } = await setUp({ finalizer: true });
  await consumer.create(WIDGETS, widget("a"));
  await mirrored(consumer, "a");
  await consumer.delete(BINDING);
  await untilGone(consumer, BINDING);
  expect(hook.calls.some(({ finalizing }) => finalizing)).toBe(true);
  await untilGone(consumer, `${configMaps()}/a`);
});

test.each(["controller", "export", "provider"])("no finalizer is left behind when the %s goes", async (what) => {
  const { provider, consumer } = await setUp({ finalizer: true });
  await consumer.create(WIDGETS, widget("a"));
  expect((await mirrored(consumer, "a")).metadata.finalizers).toEqual([
    `${provider.name}.controllers.edgeplane.dev/widgets`,
  ]);
  if (what === "provider") await rootTenant().delete(`${TENANTS}/${provider.name}`);
  else await provider.delete(what === "export" ? EXPORT : CONTROLLER);
  await consumer.until(`${WIDGETS}/a`, ({ body }) => body.kind === "Widget" && !body.metadata.finalizers?.length);
});

test("creating one takes the rights to the export's content, and it waits for an export that is not there", async () => {
  const [provider, { clientConfig }] = await Promise.all([newTenant(), hookServer()]);
  await grant(provider, "controllers", "ann", {
    apiGroups: ["controllers.edgeplane.dev"],
    resources: ["*"],
    verbs: ["*"],
  });
  const ann = provider.as(await userToken(provider, "ann"));
  const controller = controllerObject("widgets", { clientConfig, export: "widgets" });
  expect((await ann.post(CONTROLLERS, controller)).body.message).toContain("get apiexports/content");
  await grant(provider, "content", "ann", {
    apiGroups: ["apis.kcp.io"],
    resources: ["apiexports/content"],
    verbs: ["*"],
  });
  await ann.create(CONTROLLERS, controller);
  await provider.until(CONTROLLER, ({ body }) => body.status?.conditions[0].reason === "ExportNotFound");
  await exportWidgets(provider, [CLAIM]);
  await provider.until(CONTROLLER, ({ body }) => body.status.conditions[0].status === "True");
});
