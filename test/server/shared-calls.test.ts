// Reads and commits that arrive together share one call to their store.
import { afterAll, beforeAll, expect, test } from "vitest";
import { FaultyServer } from "../faults/faulty-server.ts";
import { configMaps, named } from "../support/objects.ts";
import { type Api, scratchDir } from "../support/server.ts";

const MAPS = configMaps();
const COUNT = 40;

let server: FaultyServer;
beforeAll(async () => {
  server = await FaultyServer.start(scratchDir());
});
afterAll(() => server?.stop());

const atOnce = <T>(task: (i: number) => Promise<T>) => Promise.all(Array.from({ length: COUNT }, (_, i) => task(i)));
const generate = (api: Api) => atOnce((i) => api.post(MAPS, { metadata: { generateName: `g${i}-` } }));
const generated = async (api: Api) =>
  (await api.get(MAPS)).body.items.filter(({ metadata }) => metadata.generateName).length;

/** Every call is answered late, so that those behind it gather. */
async function slowTenant() {
  const { api, store } = await server.newTenant();
  await atOnce((i) => api.create(MAPS, { ...named(`c${i}`), data: { text: "x".repeat(i ? i : 100_000) } }));
  const held = await store().inject({ effect: "hold", method: "read", mentions: "/first" });
  const first = api.get(`${MAPS}/first`);
  await held.struck();
  return { api, store: store(), release: () => held.lift().then(() => first) };
}

test("requests that share calls each get their own answer", async () => {
  const { api, store, release } = await slowTenant();
  const before = (await store.activity()).calls;
  const answers = await atOnce((i) =>
    Promise.all([
      api.get(`${MAPS}/c${i}`),
      api.get(`${MAPS}/absent${i}`),
      api.post(MAPS, named(i % 2 ? `c${i}` : `new${i}`)),
    ]),
  );
  expect((await store.activity()).calls - before).toBeLessThan(3 * COUNT);
  for (const [i, [found, absent, created]] of answers.entries()) {
    expect([found.body.metadata.name, found.body.data.text.length]).toEqual([`c${i}`, i || 100_000]);
    expect([absent.status, created.status]).toEqual([404, i % 2 ? 409 : 201]);
  }
  await release();
});

test.each(["lose answer", "lose call", "stray", "unknown method"] as const)(
  "each write is made once after a shared call has failed: %s",
  async (effect) => {
    const { api, store, release } = await slowTenant();
    const fault = await store.inject({ effect, method: "together", times: COUNT });
    expect(new Set((await generate(api)).map(({ status }) => status))).toEqual(new Set([201]));
    await fault.struck();
    await fault.lift();
    expect(await generated(api)).toBe(COUNT);
    await release();
  },
);

test("a store that is overloaded is not asked again, and no writer is told to try again", async () => {
  const { api, store, release } = await slowTenant();
  const fault = await store.inject({ effect: "overload", method: "together", times: COUNT });
  const refused = (await generate(api)).filter(({ status }) => status !== 201);
  await fault.lift();
  expect(new Set(refused.map(({ status, headers }) => `${status} ${headers.get("retry-after")}`))).toEqual(
    new Set(["503 null"]),
  );
  expect(await generated(api)).toBe(COUNT);
  await release();
});
