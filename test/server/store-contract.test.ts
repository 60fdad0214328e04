// Each promise of worker/contracts/store.ts, on real Durable Objects: on `main`, and on a store that follows it.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { bundleWorker } from "../../scripts/output.ts";
import { until } from "../faults/faulty-server.ts";
import { Api } from "../support/api.ts";
import { TENANTS } from "../support/identity.ts";
import { type PrivateServer, privateServer, scratchDir } from "../support/server.ts";

const THINGS = "example.com/things/";
const ALL = { prefix: THINGS };
const key = (name: string) => `${THINGS}/${name}`;
const put = (name: string, expected = 0, body = name, more = {}) => ({
  key: key(name),
  expected,
  value: { form: "v1", body, bytes: body.length },
  ...more,
});
const bodies = (entries) => entries.map((entry) => entry?.body);

async function start(options = {}): Promise<PrivateServer> {
  const worker = join(scratchDir(), "worker.js");
  await bundleWorker("test/support/store-worker.ts", worker);
  return privateServer({ worker, options });
}

let server: PrivateServer;
beforeAll(async () => {
  server = await start();
});
afterAll(() => server.stop());

describe.each(["main", "leases"])("the store %s", (name) => {
  async function fresh(on = server) {
    const [api, root] = [await on.newTenant(), new Api(on.root)];
    const { uid } = (await root.get(`${TENANTS}/${api.name}`)).body.metadata;
    async function store(...args: unknown[]) {
      const answer = await fetch(`${on.url}/store`, { method: "POST", body: JSON.stringify([uid, name, ...args]) });
      const { result, error } = await answer.json();
      if (error) throw new Error(error);
      return result;
    }
    return { api, root, store };
  }

  test("commits all writes or none, and gives the winner of a conflict", async () => {
    const { store } = await fresh();
    const { revision } = await store("write", [put("a"), put("b")]);
    expect(await store("write", [put("c"), put("a", 0, "again")])).toEqual({
      outcome: "conflict",
      key: key("a"),
      current: { key: key("a"), revision: revision - 1, form: "v1", body: "a" },
    });
    const { head, entries } = await store("read", ["a", "b", "c"].map(key));
    expect([head, bodies(entries)]).toEqual([revision, ["a", "b", undefined]]);
    expect(await store("occupied", [THINGS, "example.com/others/"])).toEqual([true, false]);
  });

  test("lets one of many racing writers win", async () => {
    const { store } = await fresh();
    const results = await Promise.all(Array.from({ length: 20 }, (_, i) => store("write", [put("a", 0, `${i}`)])));
    expect(results.filter(({ outcome }) => outcome === "committed")).toHaveLength(1);
  });

  test("shows later pages at the revision of the first", async () => {
    const { store } = await fresh();
    const { revision } = await store("write", [put("a"), put("b"), put("c")]);
    const first = await store("list", ALL, { limit: 1, counts: true });
    await store("write", [{ key: key("b"), expected: revision - 1 }, put("c", revision, "changed"), put("d")]);
    const rest = await store("list", ALL, { revision: first.revision, after: first.next });
    expect([first.total, bodies([...first.entries, ...rest.entries])]).toEqual([3, ["a", "b", "c"]]);
    expect(await store("list", ALL, { revision: revision + 100 })).toMatchObject({ outcome: "future" });
  });

  test("finds index entries in pages, and keeps unique ones unique", async () => {
    const { store } = await fresh();
    await store(
      "write",
      ["a", "b", "c"].map((one) => put(one, 0, one, { addsTerms: [`port/${one}`] })),
    );
    expect((await store("lookUp", "port/", 2)).map((page) => page.map(({ term }) => term))).toEqual([
      ["port/a", "port/b"],
      ["port/c"],
    ]);
    const taken = put("d", 0, "d", { addsTerms: ["port/a"], claims: ["port/a"] });
    expect(await store("write", [taken])).toEqual({ outcome: "claimed", term: "port/a" });
  });

  test("tells a key's history, newest first, and guesses its last update", async () => {
    const { store } = await fresh();
    const { revision } = await store("write", [put("a")]);
    await store("write", [put("a", revision, "second")]);
    expect(await store("lastUpdated", key("a"))).toMatchObject({ revision: revision + 1, body: "second" });
    await store("write", [{ key: key("a"), expected: revision + 1 }]);
    const { changes } = await store("history", key("a"), { limit: 10 });
    expect(bodies(changes.map(({ stored }) => stored))).toEqual([undefined, "second", "a"]);
  });

  test.each([false, true])("watches every change once and in order (connections drop: %s)", async (isFlaky) => {
    const { store } = await fresh();
    const { revision: after } = await store("write", [put("before")]);
    const names = Array.from({ length: 30 }, (_, i) => `n${i}`);
    await store("write", [put(names[0])]);
    const watching = store("watch", ALL, after, names.length, isFlaky);
    for (const one of names.slice(1))
      await store("write", [put(one), { ...put(one), key: `example.com/others//${one}` }]);
    expect(bodies(await watching)).toEqual(names);
  });

  test("ends a watch and a list that the log has been compacted past", async () => {
    await using brief = await start({ historySeconds: 0.1 });
    const { store } = await fresh(brief);
    const { revision } = await store("write", [put("a")]);
    await store("write", [put("a", revision, "second")]);
    await until(async () => (await store("list", ALL, { revision })).outcome === "compacted");
    await expect(store("watch", ALL, revision, 1)).rejects.toThrow("too old resource version");
  });

  test("refuses a call under stale configuration, which then changes nothing", async () => {
    const { api, store } = await fresh();
    await store("read", []);
    await api.create("/apis/scheduling.k8s.io/v1/priorityclasses", { metadata: { name: "p" }, value: 1 });
    await expect(store("write", [put("a")])).rejects.toThrow("StaleConfiguration");
    expect((await store("list", ALL, {})).entries).toEqual([]);
  });

  test("keeps to the limits of a transaction", async () => {
    const { store } = await fresh();
    const transaction = { id: "t", writes: [put("a"), put("b")], limits: { objects: 1, bytes: 1e6 } };
    expect(await store("commit", transaction)).toMatchObject({ outcome: "full", limit: "objects" });
  });

  test("is gone with its tenant", async () => {
    const { api, root, store } = await fresh();
    await store("write", [put("a")]);
    await root.delete(`${TENANTS}/${api.name}`);
    await expect(store("read", [key("a")])).rejects.toThrow("TenantGone");
  });
});
