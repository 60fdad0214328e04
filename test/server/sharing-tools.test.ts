// Sharing an API with the command and the client, as its manual does.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Client, controller, core, customResource, tenants } from "../../client/index.ts";
import { edgeplane } from "../support/process.ts";
import { type Api, type Body, kubeconfigOf, newTenant, rootTenant, scratchDir } from "../support/server.ts";
import {
  accepted,
  newConsumer,
  newProvider,
  WIDGETS,
  widget,
  widgetDefinition,
  widgetVersion,
} from "../support/sharing.ts";

const widgets = customResource<Body>({ apiVersion: "example.com/v1", kind: "Widget", plural: "widgets" });
const clientOf = ({ url, token }: Api) => new Client({ server: url, token });
const api = (tenant: Api, ...args: string[]) => edgeplane(["api", ...args, "--kubeconfig", kubeconfigOf(tenant)]);

function fileWith(crd: object): string {
  const file = join(scratchDir(), "crd.yaml");
  writeFileSync(file, `\uFEFF# a comment\r\n---\r\n---\r\n${JSON.stringify(crd)}\r\n`);
  return file;
}

test("api export, bind, list and status take a CRD to a consumer, and then its next version", async () => {
  const [provider, consumer, stranger] = await Promise.all([newTenant(), newTenant(), newTenant()]);
  const first = fileWith(widgetDefinition());
  const flags = ["-f", first, "--claim", "configmaps:get,list", "--allow", consumer.name];
  expect((await api(provider, "export", ...flags)).stdout).toBe('export "widgets" created\n');
  expect((await api(provider, "export", "-f", first)).stdout).toBe('export "widgets" unchanged\n');

  const name = `${provider.name}/widgets`;
  expect(await api(stranger, "bind", name)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('the verb "bind"'),
  });
  expect((await api(consumer, "bind", name)).stderr).toContain("asks for configmaps:get,list");
  expect(await api(consumer, "bind", name, "--accept-claims")).toMatchObject({ code: 0, stderr: "" });
  await consumer.create(WIDGETS, widget("a"));
  expect((await api(consumer, "list")).stdout).toMatch(`widgets   Ready    widgets.example.com   ${name}`);

  const second = widgetDefinition([widgetVersion("v1", { storage: false }), widgetVersion("v2")]);
  expect((await api(provider, "export", "-f", fileWith(second))).stdout).toBe('export "widgets" configured\n');
  const { stdout } = await api(consumer, "status", "widgets");
  expect(stdout).toMatch(/Accepted claims: +configmaps:get,list/);
  await expect
    .poll(async () => (await api(provider, "status", "--wait", "20s")).stdout)
    .toContain("1, of which 1 are up to date");
  expect((await api(provider, "status", "nothing")).code).toBe(4);
});

test("api export names the fault of a CRD", async () => {
  const provider = await newTenant();
  const faulty = widgetDefinition([widgetVersion("v1", { storage: false })]);
  expect((await api(provider, "export", "-f", fileWith(faulty))).stderr).toContain(
    "exactly one version marked as storage",
  );
  expect((await api(provider, "export", "-f", fileWith({ kind: "CustomResourceDefinition" }))).stderr).toContain(
    "needs spec.group",
  );
});

test("one controller reconciles objects of the same name in every consumer, each with its own tenant's tools", async () => {
  const claims = ["configmaps", "events"].map((resource) => ({ resource, verbs: ["*"] }));
  const provider = await newProvider(claims);
  const bound = () =>
    newConsumer(
      provider,
      claims.map((claim) => accepted(claim)),
    );
  const [early, other] = await Promise.all([bound(), bound()]);
  await early.create(WIDGETS, widget("a"));

  const [stop, errors, watches] = [new AbortController(), [] as unknown[], [] as string[]];
  const counting = (request: Request) => {
    if (request.url.includes("watch=true")) watches.push(request.url);
    return fetch(request);
  };
  const running = controller({
    export: "widgets",
    for: widgets,
    owns: [core.configMaps],
    finalizer: { name: "example.com/widget", finalize: async () => {} },
    onError: (error) => errors.push(error),
    async reconcile({ metadata: { name } }, { tenant = "", own, setStatus, record, informers }) {
      await own(core.configMaps, { metadata: { name }, data: { tenant } });
      const { lister } = informers.for(core.configMaps);
      await setStatus({
        sees: lister.get(`default/${name}`)?.data?.tenant ?? "",
        of: informers.for(widgets).lister.list().length,
      });
      await record("Normal", "Made", tenant);
    },
  }).run(new Client({ server: provider.url, token: provider.token, fetch: counting }), stop.signal);
  onTestFinished(async () => {
    stop.abort();
    await running;
  });

  const late = await bound();
  await Promise.all([other, late].map((consumer) => consumer.create(WIDGETS, widget("a"))));
  const child = "/api/v1/namespaces/default/configmaps/a";
  for (const consumer of [early, other, late]) {
    const { body } = await consumer.until(`${WIDGETS}/a`, ({ body }) => body.status?.sees);
    expect(body.status).toEqual({ sees: consumer.name, of: 1 });
    await consumer.until("/api/v1/namespaces/default/events", ({ body }) => body.items[0]?.message === consumer.name);
  }
  await late.delete(child);
  await late.until(child, ({ status }) => status === 200);
  await early.delete(`${WIDGETS}/a`);
  await early.until(child, ({ status }) => status === 404);
  expect([watches.length, errors]).toEqual([2, []]);
});

test("root's client gives a client for a tenant, which gets another token when its own is refused", async () => {
  const root = clientOf(rootTenant());
  const { name } = await newTenant();
  const inside = root.forTenant(name).resource(core.configMaps);
  await inside.create({ metadata: { name: "a" } });
  await root.resource(tenants).delete(name);
  await expect.poll(() => root.resource(tenants).getOrUndefined(name)).toBeUndefined();
  expect((await root.resource(tenants).create({ metadata: { name } })).status?.phase).toBe("Active");
  expect(await inside.getOrUndefined("a")).toBeUndefined();
});

test("a token function hears of a 401, and the request is repeated only with another token", async () => {
  const tenant = await newTenant();
  for (const [next, outcome] of [
    [tenant.token, "ok"],
    ["stale", 401],
    ["wrong", 401],
  ] as const) {
    const heard: unknown[] = [];
    const token = ({ refused }: { refused?: string }) => (heard.push(refused) && refused ? next : "stale");
    const answer = new Client({ server: tenant.url, token }).resource(core.namespaces).list();
    expect(
      await answer.then(
        () => "ok",
        ({ code }) => code,
      ),
    ).toBe(outcome);
    expect(heard).toEqual([undefined, "stale"]);
  }
});
