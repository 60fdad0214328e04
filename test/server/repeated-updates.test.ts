// An isolate starts an update from what it last wrote. Here another isolate has always written since.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Api, newTenantOf } from "../support/server.ts";
import { type TwoIsolates, twoIsolates } from "../support/two-isolates.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
let server: TwoIsolates;
let first: Api;
let second: Api;

beforeAll(async () => {
  server = await twoIsolates();
  first = await newTenantOf(server.root);
  second = server.second(first);
});
afterAll(() => server?.stop());

const set = (api: Api, name: string, data: object) => api.patch(`${PATH}/${name}`, "merge", { data });

async function overtaken(name: string) {
  await first.create(PATH, { metadata: { name } });
  const earlier = (await set(first, name, { n: "first" })).body;
  const later = (await set(second, name, { n: "second", other: "kept" })).body;
  return { earlier, later };
}

test("a patch applies to the other isolate's write", async () => {
  await overtaken("a");
  expect((await set(first, "a", { more: "1" })).body.data).toEqual({ n: "second", other: "kept", more: "1" });
});

test("a patch that would change nothing in the older object is still written", async () => {
  await overtaken("b");
  await set(first, "b", { n: "first" });
  expect((await second.get(`${PATH}/b`)).body.data).toEqual({ n: "first", other: "kept" });
});

test("an update from the newer revision succeeds", async () => {
  const { later } = await overtaken("c");
  expect((await first.put(`${PATH}/c`, { ...later, data: { n: "third" } })).status).toBe(200);
});

test.each([
  ["changed", { n: "third" }],
  ["unchanged", { n: "first" }],
])("an update from the older revision conflicts, %s", async (name, data) => {
  const { earlier } = await overtaken(name);
  expect((await first.put(`${PATH}/${name}`, { ...earlier, data })).status).toBe(409);
});

test("a patch of an object that the other isolate deleted is a 404", async () => {
  await overtaken("d");
  await second.delete(`${PATH}/d`);
  expect((await set(first, "d", { n: "first" })).status).toBe(404);
});
