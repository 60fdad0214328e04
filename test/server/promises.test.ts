import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { FaultyServer, SECOND_WORKER, until } from "../faults/faulty-server.ts";
import { configMaps, leases, NAMESPACES, named, namesOf, repeat, untilGone } from "../support/objects.ts";
import { type Api, type Body, scratchDir } from "../support/server.ts";

const STORES = [
  ["main", configMaps],
  ["leases", leases],
] as const;

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server?.stop());

const revisionOf = ({ metadata }: Body) => Number(metadata.resourceVersion);
const added = (object: Body) => ({ type: "ADDED", object });
const watchFrom = (api: Api, path: string, revision: number, query = "") =>
  api.watch(`${path}?watch=1&resourceVersion=${revision}${query}`);
const annotate = (api: Api, path: string, annotations: object) =>
  api.patch(path, "merge", { metadata: { annotations } });

async function createAll(api: Api, path: string, names: string) {
  const created = [];
  for (const name of names) created.push(await api.create(path, named(name)));
  return created;
}

describe("durable", () => {
  test("writes that were acknowledged while the runtime was killed are all there, and revisions go on", async () => {
    const { api } = await server.newTenant();
    const acknowledged = STORES.map(() => []);
    const writing = STORES.map(([, path], store) =>
      repeat(5000, async (i) => acknowledged[store].push(await api.create(path(), named(`o${i}`)))).catch(() => {}),
    );
    await until(() => acknowledged.every(({ length }) => length > 50));
    await server.kill();
    await Promise.all(writing);
    for (const [store, [, path]] of STORES.entries()) {
      const { body } = await api.get(path());
      expect(body.items.map(({ metadata }) => metadata)).toEqual(
        expect.arrayContaining(acknowledged[store].map(({ metadata }) => metadata)),
      );
      expect(revisionOf(await api.create(path(), named("next")))).toBeGreaterThan(revisionOf(body));
    }
  });

  test("a store of a later format is refused and left as it is", async () => {
    const { api, store } = await server.newTenant();
    await api.create(leases(), named("a"));
    const [{ version }] = await store("leases").call("query", "SELECT version FROM state");
    await store("leases").call("query", "UPDATE state SET version = version + 1");
    await store("leases").abort();
    const refused = await api.get(leases());
    expect([refused.status, refused.body.message]).toEqual([503, expect.stringContaining("from a later release")]);

    await store("leases").call("query", `UPDATE state SET version = ${version}`);
    await store("leases").abort();
    expect(namesOf((await api.get(leases())).body)).toEqual(["a"]);
  });
});

describe("linearizable", () => {
  test("fifty writers that patch one object all finish, each with a revision of its own", async () => {
    const { api } = await server.newTenant();
    const first = revisionOf(await api.create(leases(), named("hot")));
    const writers = Array.from({ length: 50 }, (_, i) => i);
    const answers = await Promise.all(writers.map((i) => annotate(api, `${leases()}/hot`, { [`w${i}`]: "x" })));
    expect(answers.map(({ body }) => revisionOf(body)).sort((a, b) => a - b)).toEqual(
      writers.map((i) => first + 1 + i),
    );
    expect(Object.keys((await api.get(`${leases()}/hot`)).body.metadata.annotations)).toHaveLength(50);
  });

  test.each([
    ["was refused", 409],
    ["took effect", 201],
  ])("a commit that arrives after its repeat %s does nothing, though the store has moved", async (_, status) => {
    const { api, store } = await server.newTenant();
    await api.create(leases(), named(status === 409 ? "a" : "other"));
    const fault = await store("leases").inject({ effect: "stray", method: "commit" });
    expect((await api.post(leases(), named("a"))).status).toBe(status);
    await fault.struck();
    await api.delete(`${leases()}/a`);
    await store("leases").abort();
    await fault.lift();
    expect((await api.get(`${leases()}/a`)).status).toBe(404);
  });

  test.each(["lose answer", "lose call"] as const)("a commit takes effect once after a fault: %s", async (effect) => {
    const { api, store } = await server.newTenant();
    const before = revisionOf((await api.get(leases())).body);
    const once = async (write) => {
      const fault = await store("leases").inject({ effect, method: "commit", times: 2 });
      const answer = await write();
      await fault.struck();
      return answer;
    };
    const append = [{ op: "add", path: "/metadata/finalizers/-", value: "example.com/b" }];
    const created = await once(() => api.post(leases(), named("a", { finalizers: ["example.com/a"] })));
    const patched = await once(() => api.patch(`${leases()}/a`, "json", append));
    await api.create(leases(), named("b"));
    const deleted = await once(() => api.delete(`${leases()}/b`));
    expect([created.status, patched.status, deleted.status]).toEqual([201, 200, 200]);
    expect(patched.body.metadata.finalizers).toEqual(["example.com/a", "example.com/b"]);
    expect(revisionOf((await api.get(leases())).body)).toBe(before + 4);
  });

  test("a write of configuration whose answer was lost is not replayed as stale", async () => {
    const { api, store } = await server.newTenant();
    await api.get(NAMESPACES);
    const fault = await store().inject({ effect: "lose answer", method: "commit", mentions: "/fresh" });
    expect((await api.post(NAMESPACES, named("fresh"))).status).toBe(201);
    await fault.struck();
  });

  test.each(STORES)("in %s, a creation that a namespace's deletion overtakes is refused", async (name, path) => {
    const { api, store } = await server.newTenant();
    await api.create(NAMESPACES, named("doomed"));
    await api.get(path("doomed"));
    const held = await store(name).inject({ effect: "hold", method: "commit", mentions: "/late" });
    // An apply reads first, so that only the commit's guard is left to stop it.
    const type =
      name === "main" ? "apiVersion: v1\nkind: ConfigMap" : "apiVersion: coordination.k8s.io/v1\nkind: Lease";
    const late = api.patch(`${path("doomed")}/late?fieldManager=test`, "apply", `${type}\nmetadata: {name: late}`);
    await held.struck();
    await api.delete(`${NAMESPACES}/doomed`);
    await untilGone(api, `${NAMESPACES}/doomed`);
    await held.lift();
    expect((await late).status).toBe(404);
    expect((await api.get(path("doomed"))).body.items).toEqual([]);
  });

  test("a namespace is not swept before its side stores know that it is closed", async () => {
    const { api, store } = await server.newTenant();
    await api.create(NAMESPACES, named("doomed"));
    await api.until(`${NAMESPACES}/doomed/serviceaccounts/default`, ({ status }) => status === 200);
    await api.get(leases("doomed"), SECOND_WORKER);
    const first = await store("leases").inject({ effect: "hold", method: "announce" });
    const later = await store("leases").inject({ effect: "hold", method: "announce", times: 100 });
    const deleting = api.delete(`${NAMESPACES}/doomed`);
    await later.struck();
    // The deletion has not been acknowledged, so this may still succeed.
    await api.post(leases("doomed"), named("late"), SECOND_WORKER);
    await Promise.all([first.lift(), later.lift(), deleting]);
    await untilGone(api, `${NAMESPACES}/doomed`);
    expect((await api.get(leases("doomed"))).body.items).toEqual([]);
  });
});

describe("whole watches", () => {
  test.each(STORES)("a watch of %s misses nothing while its store is aborted again and again", async (name, path) => {
    const { api, store } = await server.newTenant();
    const watch = await watchFrom(api, path(), revisionOf(await api.create(path(), named("first"))));
    const created = [];
    await repeat(120, async (i) => {
      if (i % 30 === 20) await store(name).abort();
      created.push(await api.create(path(), named(`o${i}`)));
    });
    expect(await watch.take(120)).toEqual(created.sort((a, b) => revisionOf(a) - revisionOf(b)).map(added));
    watch.close();
  });

  test("a watch resumes at and after the compaction boundary, and expires before it", async () => {
    const { api, store } = await server.newTenant();
    const [, b] = await createAll(api, leases(), "ab");
    const boundary = (await annotate(api, `${leases()}/a`, { changed: "yes" })).body;
    await api.delete(`${leases()}/b`);
    const last = await api.create(leases(), named("c"));
    await store("leases").compact(revisionOf(boundary));
    await store("leases").abort();

    const gone = { ...b, metadata: { ...b.metadata, resourceVersion: String(revisionOf(boundary) + 1) } };
    const [before, at, after] = await Promise.all(
      [-1, 0, 1].map((offset) => watchFrom(api, leases(), revisionOf(boundary) + offset)),
    );
    expect(await before.take(1)).toMatchObject([{ type: "ERROR", object: { code: 410, reason: "Expired" } }]);
    expect(await before.next()).toBeUndefined();
    expect(await at.take(2)).toEqual([{ type: "DELETED", object: gone }, added(last)]);
    expect(await after.take(1)).toEqual([added(last)]);
    for (const watch of [at, after]) watch.close();
  });

  test("compacting up to a deletion keeps the store's revision", async () => {
    const { api, store } = await server.newTenant();
    const deletion = revisionOf(await api.create(leases(), named("a"))) + 1;
    await api.delete(`${leases()}/a`);
    await store("leases").compact(deletion);
    await store("leases").abort();
    expect(revisionOf(await api.create(leases(), named("a")))).toBe(deletion + 1);
  });

  test("a quiet watch outlives the compaction of where it began, and then an abort", async () => {
    const { api, store } = await server.newTenant();
    const start = revisionOf(await api.create(leases(), named("first")));
    const watch = await watchFrom(api, leases(), start, "&labelSelector=wanted&allowWatchBookmarks=true");
    const [, , last] = await createAll(api, leases(), "abc");
    await store("leases").compact(revisionOf(last));
    await store("leases").abort();
    const wanted = await api.create(leases(), named("d", { labels: { wanted: "yes" } }));
    let event = await watch.next();
    while (event?.type === "BOOKMARK") event = await watch.next();
    expect(event).toEqual(added(wanted));
    watch.close();
  });

  test("bookmarks keep coming, and a watch resumes from one", async () => {
    const { api } = await server.newTenant();
    const start = revisionOf(await api.create(leases(), named("first")));
    const watch = await watchFrom(api, leases(), start, "&allowWatchBookmarks=true");
    const bookmarks = await watch.take(2);
    watch.close();
    expect(bookmarks.map(({ type, object }) => [type, revisionOf(object)])).toEqual(Array(2).fill(["BOOKMARK", start]));
    const next = await api.create(leases(), named("next"));
    const resumed = await watchFrom(api, leases(), revisionOf(bookmarks[1].object));
    expect(await resumed.take(1)).toEqual([added(next)]);
    resumed.close();
  });

  describe("a watcher that stops reading", () => {
    const WRITES = 60;

    async function stall() {
      const tenant = await server.newTenant();
      const { api } = tenant;
      const start = revisionOf(await api.create(configMaps(), named("big")));
      const query = `?watch=1&fieldSelector=metadata.name=big&resourceVersion=${start}`;
      const abort = new AbortController();
      const response = await api.fetch(configMaps() + query, { signal: abort.signal });
      const revisions = [];
      for (let i = 0; i < WRITES; i++) {
        const { body } = await api.patch(`${configMaps()}/big`, "merge", { data: { a: `${i}`.padEnd(500_000) } });
        revisions.push(revisionOf(body));
      }
      async function read() {
        const events = [];
        let rest = "";
        for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
          const lines = (rest + text).split("\n");
          rest = lines.pop();
          events.push(...lines.map((line) => JSON.parse(line).object).map((one) => one.code ?? revisionOf(one)));
          if (events.length >= WRITES) break;
        }
        abort.abort();
        return events;
      }
      return { ...tenant, revisions, read };
    }

    test("catches up whole", async () => {
      const { revisions, read } = await stall();
      expect(await read()).toEqual(revisions);
    });

    test("is kept only a bounded backlog, so it expires once the log has moved on", async () => {
      const { store, revisions, read } = await stall();
      await store().compact(revisions.at(-1));
      const events = await read();
      expect(events).toEqual([...revisions.slice(0, events.length - 1), 410]);
      // Most of what did arrive lay in the kernel's buffers.
      expect(events.length).toBeLessThan(WRITES * 0.75);
    });
  });
});

describe("stable pages", () => {
  test("later pages show the first one's revision through writes, an abort and compaction up to it", async () => {
    const { api, store } = await server.newTenant();
    await createAll(api, leases(), "abcde");
    const whole = (await api.get(leases())).body;
    const first = (await api.get(`${leases()}?limit=2`)).body;
    await annotate(api, `${leases()}/c`, { changed: "yes" });
    await api.delete(`${leases()}/d`);
    await createAll(api, leases(), "df");
    await store("leases").compact(revisionOf(first));
    await store("leases").abort();
    const rest = (await api.get(`${leases()}?continue=${first.metadata.continue}`)).body;
    expect([...first.items, ...rest.items]).toEqual(whole.items);
    expect(revisionOf(rest)).toBe(revisionOf(first));
  });

  test("an expired token is a 410, with a token that goes on in the present", async () => {
    const { api, store } = await server.newTenant();
    await createAll(api, leases(), "abc");
    const first = (await api.get(`${leases()}?limit=1`)).body;
    await store("leases").compact(revisionOf(await api.create(leases(), named("d"))));
    const { body } = await api.get(`${leases()}?continue=${first.metadata.continue}`);
    expect(body).toMatchObject({ code: 410, reason: "Expired" });
    expect(namesOf((await api.get(`${leases()}?continue=${body.metadata.continue}`)).body)).toEqual(["b", "c", "d"]);
  });
});

describe("isolated", () => {
  test("tenants share no key, revision, event, namespace or token", async () => {
    const [{ api: ours }, { api: theirs }] = [await server.newTenant(), await server.newTenant()];
    const start = revisionOf((await ours.get(leases())).body);
    const watch = await watchFrom(ours, leases(), start);
    await createAll(theirs, leases(), "abc");
    await theirs.create(NAMESPACES, named("private"));

    const own = await ours.create(leases(), named("a"));
    expect(revisionOf(own)).toBe(start + 1);
    expect(await watch.take(1)).toEqual([added(own)]);
    expect((await ours.post(leases("private"), named("a"))).status).toBe(404);
    expect((await ours.as(theirs.token).get(leases())).status).toBe(401);
    const { continue: token } = (await theirs.get(`${leases()}?limit=1`)).body.metadata;
    expect((await ours.get(`${leases()}?continue=${token}`)).body.items ?? []).toEqual([]);
    watch.close();
  });
});

describe("idle is free", () => {
  /** A worker reports its last requests after five seconds, and the runtime puts an object to sleep after ten more. */
  const IDLE_MS = 18_000;

  test("with watches open, stores end their jobs and hibernate; the watches then go on over the same sockets", async () => {
    const brief = await FaultyServer.start(scratchDir(), { historySeconds: 0.2 });
    await using _ = { [Symbol.asyncDispose]: () => brief.stop() };
    const { api, store } = await brief.newTenant();
    const watches = [];
    for (const [, path] of STORES) {
      await api.create(path(), named("first"));
      watches.push(await api.watch(`${path()}?watch=1&labelSelector=wanted`));
    }
    const activity = () => Promise.all(STORES.map(([name]) => store(name).activity()));
    await until(async () => (await Promise.all(STORES.map(([name]) => store(name).call("alarmTime")))).join() === ",");
    const before = await activity();
    await sleep(IDLE_MS);
    expect(await activity()).toEqual(before);

    for (const [i, [name, path]] of STORES.entries()) {
      const reconnection = await store(name).inject({ effect: "hold", method: "fetch" });
      const wanted = await api.create(path(), named("wanted", { labels: { wanted: "yes" } }));
      expect(await watches[i].take(1)).toEqual([added(wanted)]);
      expect((await store(name).activity()).starts).toBe(before[i].starts + 1);
      await reconnection.lift();
      watches[i].close();
    }
    const old = await watchFrom(api, leases(), 1);
    expect(await old.take(1)).toMatchObject([{ object: { code: 410 } }]);
  });
});
