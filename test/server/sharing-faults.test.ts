// Whole watches and Isolated, through an export's URL, while stores on both sides fail.

import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { upload } from "../../cli/snapshots/transfer.ts";
import { Client } from "../../client/index.ts";
import { download } from "../../client/snapshot.ts";
import { FaultyServer, type FaultyTenant, SECOND_WORKER, until } from "../faults/faulty-server.ts";
import { type Api, type Body, scratchDir, type Watch } from "../support/server.ts";
import {
  ALL_WIDGETS,
  accepted,
  BINDING,
  bindingTo,
  EXPORT,
  exportWidgets,
  KCP,
  tenantOf,
  through,
  WIDGETS,
  widget,
} from "../support/sharing.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const CLAIM = { resource: "secrets", verbs: ["*"] };
const SHARED = { shared: "yes" };

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server?.stop());

/** An informer that notes all that it should never see. It resumes from its last object, through the other worker. */
class Observer {
  readonly faults: string[] = [];
  readonly cache = new Map<string, Body>();
  lists = 0;
  gaps = 0;
  #version = "";
  #highest = 0n;
  #watch: Watch | undefined;
  #isStopped = false;
  readonly #running: Promise<void>;

  constructor(all: Api, path: string) {
    this.#running = this.#run(all, path);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#watch?.close();
    await this.#running;
  }

  async #run(all: Api, path: string): Promise<void> {
    while (!this.#isStopped) {
      await (this.#version ? this.#follow(all, path) : this.#list(all, path)).catch(() => {});
      await sleep(20);
    }
  }

  async #list(all: Api, path: string): Promise<void> {
    const { status, body } = await all.get(path);
    if (status !== 200) return;
    this.lists++;
    this.cache.clear();
    for (const item of body.items) this.cache.set(`${tenantOf(item)}/${item.metadata.name}`, item);
    this.#version = body.metadata.resourceVersion;
    if (BigInt(this.#version) < this.#highest) this.faults.push(`a list went back to ${this.#version}`);
  }

  async #follow(all: Api, path: string): Promise<void> {
    const watch = await all.watch(`${path}?watch=1&resourceVersion=${this.#version}`, SECOND_WORKER);
    this.#watch = watch;
    if (this.#isStopped || watch.status !== 200) return watch.close();
    for (let event = await watch.next(); event; event = await watch.next()) {
      if (event.type !== "ERROR") this.#note(event.type, event.object);
      else if (event.object.code === 410) this.#version = "";
    }
  }

  #note(type: string, object: Body): void {
    const { name, resourceVersion, generation } = object.metadata;
    const key = `${tenantOf(object)}/${name}`;
    const known = this.cache.get(key);
    if (BigInt(resourceVersion) <= BigInt(this.#version)) this.faults.push(`${key} came out of order`);
    if ((type === "ADDED") === (known !== undefined)) this.faults.push(`${key} was ${type} out of turn`);
    if (generation && type !== "DELETED" && generation !== (known?.metadata.generation ?? 0) + 1) this.gaps++;
    if (object.kind === "Secret" && !object.metadata.labels?.shared) this.faults.push(`${key} is not shared`);
    this.#version = resourceVersion;
    this.#highest = BigInt(resourceVersion);
    if (type === "DELETED") this.cache.delete(key);
    else this.cache.set(key, object);
  }
}

async function bound(provider: Api): Promise<FaultyTenant> {
  const consumer = await server.newTenant();
  await consumer.api.create(`${KCP}/apibindings`, bindingTo(provider, [accepted(CLAIM, { matchLabels: SHARED })]));
  return consumer;
}

/** Two consumers, and a tenant with Widgets of another provider's export of the same name. */
async function stage() {
  const [provider, rival] = [await server.newTenant(), await server.newTenant()];
  for (const { api } of [provider, rival]) await exportWidgets(api, [CLAIM]);
  const consumers = [await bound(provider.api), await bound(provider.api)] as const;
  const outsider = await bound(rival.api);
  const observers = [ALL_WIDGETS, "/api/v1/secrets"].map((path) => new Observer(through(provider.api), path));
  await until(() => observers.every(({ lists }) => lists));

  const summary = (tenant: string, { metadata, spec, data }: Body) =>
    JSON.stringify([tenant, metadata.uid, spec, data]);
  async function converge(): Promise<void> {
    for (const [i, path] of [WIDGETS, `${SECRETS}?labelSelector=shared`].entries()) {
      const lists = await Promise.all(consumers.map(({ api }) => api.until(path, ({ status }) => status === 200)));
      const truth = lists.flatMap(({ body }, at) =>
        body.items.map((item: Body) => summary(consumers[at]?.api.name ?? "", item)),
      );
      const seen = () => [...(observers[i]?.cache.values() ?? [])].map((item) => summary(tenantOf(item), item)).sort();
      await expect.poll(seen, { timeout: 30_000 }).toEqual(truth.sort());
    }
    expect(observers.flatMap(({ faults }) => faults)).toEqual([]);
  }

  let step = 0;
  async function write({ api }: FaultyTenant, count: number): Promise<void> {
    for (let i = 0; i < count; i++) {
      const [size, name] = [++step, `o${step % 4}`];
      const secret = {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name, labels: size % 3 ? SHARED : {} },
        data: { n: btoa(`${size}`) },
      };
      const writes = [
        size % 11
          ? api.patch(`${WIDGETS}/${name}?fieldManager=m`, "apply", widget(name, { size }))
          : api.delete(`${WIDGETS}/${name}`),
        api.patch(`${SECRETS}/${name}?fieldManager=m`, "apply", secret),
      ];
      if ((await Promise.allSettled(writes)).some(({ status }) => status === "rejected")) await sleep(50);
    }
  }
  const writeAll = (count: number) => Promise.all([...consumers, outsider].map((tenant) => write(tenant, count)));
  const dispose = async () => void (await Promise.all(observers.map((observer) => observer.stop())));
  return {
    provider,
    consumers,
    widgets: observers[0] as Observer,
    converge,
    write,
    writeAll,
    [Symbol.asyncDispose]: dispose,
  };
}

async function backUp({ name }: Api): Promise<() => Promise<unknown>> {
  const root = new Client({ server: server.root.url, token: server.root.token });
  const { header, items } = await download(root, name);
  const lines = await Array.fromAsync(items);
  return () => upload(root, name, { header, items: Readable.from(lines) });
}

test("every change arrives once and in order through lost calls, lost answers, evictions and kill -9", async () => {
  await using scene = await stage();
  const { provider, consumers, widgets, converge, writeAll } = scene;
  const copies = provider.store("exports");
  const faults = [
    ...(["lose answer", "lose call", "overload"] as const).map((effect) => async () => {
      await (await copies.inject({ effect, method: "copy", times: 2 })).struck();
    }),
    () => copies.abort(),
    () => provider.store().abort(),
    () => consumers[0].store().abort(),
    () => server.kill(),
  ];
  for (const fault of faults)
    await Promise.all([writeAll(15), sleep(30).then(fault), sleep(100).then(() => writeAll(2))]);
  await converge();
  expect({ lists: widgets.lists, gaps: widgets.gaps }).toEqual({ lists: 1, gaps: 0 });
});

test("compaction on either side loses no change that was still to be copied after it", async () => {
  await using scene = await stage();
  const { provider, consumers, widgets, converge, write, writeAll } = scene;
  await writeAll(8);
  await converge();
  const [{ api, store }] = consumers;
  // Unshared writes take the log past the cursor.
  await api.create("/api/v1/namespaces/default/configmaps", { metadata: { name: "a" } });
  const last = await api.create("/api/v1/namespaces/default/configmaps", { metadata: { name: "b" } });
  await store().compact(last.metadata.resourceVersion);
  const early = (await through(provider.api).get(ALL_WIDGETS)).body.metadata.resourceVersion;
  await write(consumers[0], 12);
  await converge();
  await provider.store("exports").compact((await provider.store("exports").call("read", [], "confirmed")).head);
  await writeAll(4);
  await converge();
  expect({ lists: widgets.lists, gaps: widgets.gaps }).toEqual({ lists: 1, gaps: 0 });
  const late = await through(provider.api).watch(`${ALL_WIDGETS}?watch=1&resourceVersion=${early}`);
  expect((await late.next())?.object.code).toBe(410);
});

test("a consumer keeps old changes in its log for as long as its provider is away", async () => {
  await using scene = await stage();
  const { provider, consumers, widgets, converge, write } = scene;
  const away = await provider.store("exports").inject({ effect: "overload", method: "read", times: 1000 });
  await write(consumers[0], 14);
  const store = consumers[0].store();
  await store.call("query", "UPDATE log SET time = 1");
  await store.call("query", "UPDATE jobs SET due = 0 WHERE kind = 'store/compact'");
  await until(async () => {
    await store.call("setAlarm", Date.now());
    return (await store.call("query", "SELECT 1 FROM jobs WHERE due = 0")).length === 0;
  });
  await away.lift();
  await write(consumers[0], 1);
  await converge();
  expect({ lists: widgets.lists, gaps: widgets.gaps }).toEqual({ lists: 1, gaps: 0 });
});

test("changes that a consumer has to compact while its provider is away are made up for by comparing", async () => {
  await using scene = await stage();
  const { provider, consumers, converge, write, writeAll } = scene;
  await writeAll(8);
  await converge();
  const away = await provider.store("exports").inject({ effect: "overload", method: "read", times: 1000 });
  await write(consumers[0], 14);
  await consumers[0].api.delete(`${WIDGETS}/o1`);
  await consumers[0].store().compact((await consumers[0].api.get(WIDGETS)).body.metadata.resourceVersion);
  await away.lift();
  // It cuts the job's backoff short.
  await write(consumers[0], 1);
  await converge();
});

test("a shipment that began before a claim was withdrawn does not bring its objects back", async () => {
  await using scene = await stage();
  const { provider, consumers, write } = scene;
  const slow = await provider.store("exports").inject({ effect: "hold", method: "copy", mentions: "/secrets/" });
  await write(consumers[0], 2);
  await slow.struck();
  expect((await consumers[0].api.patch(BINDING, "merge", { spec: { permissionClaims: [] } })).status).toBe(200);
  await slow.lift();
  await through(provider.api).until(ALL_WIDGETS, ({ body }) => body.items.length === 2);
  expect((await through(provider.api).get("/api/v1/secrets")).body.items).toEqual([]);
});

test("a restore of a consumer, and then of the provider, leaves the copies like the objects", async () => {
  await using scene = await stage();
  const { provider, consumers, widgets, converge, writeAll } = scene;
  await writeAll(6);
  const [restoreConsumer, restoreProvider] = [await backUp(consumers[0].api), await backUp(provider.api)];
  await writeAll(12);
  await converge();
  await restoreConsumer();
  await converge();
  const [copy] = [...widgets.cache.values()].filter((item) => tenantOf(item) === consumers[0].api.name);
  const update = await through(provider.api, consumers[0].api).put(`${WIDGETS}/${copy.metadata.name}`, {
    ...copy,
    spec: { size: 5 },
  });
  expect([update.status, widgets.lists]).toEqual([200, 1]);

  // Until every consumer has been reached, the export shows none of them.
  const slow = await consumers[1].store().inject({ effect: "hold", method: "list", times: 100 });
  const restoring = restoreProvider();
  await slow.struck();
  expect((await through(provider.api).get(ALL_WIDGETS)).status).toBe(503);
  await slow.lift();
  await restoring;
  await until(() => widgets.lists > 1);
  await writeAll(4);
  await converge();
  await provider.api.until(EXPORT, ({ body }) => body.status.consumers.total === 2);
});

test("a consumer that is restored to before its binding is no longer shared", async () => {
  const { api: provider } = await server.newTenant();
  await exportWidgets(provider);
  const { api } = await server.newTenant();
  const restore = await backUp(api);
  await api.create(`${KCP}/apibindings`, bindingTo(provider));
  await api.create(WIDGETS, widget("a"));
  await through(provider).until(ALL_WIDGETS, ({ body }) => body.items.length === 1);
  await restore();
  expect((await through(provider).get(ALL_WIDGETS)).body.items).toEqual([]);
});
