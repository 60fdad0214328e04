import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BinaryReader } from "@bufbuild/protobuf/wire";
import { afterAll, beforeAll, expect, test } from "vitest";
import { defineResource } from "../../../apis/define.ts";
import { writeDescriptions } from "../../../scripts/descriptions.ts";
import gnostic from "../../../scripts/facts/openapi-v2-protobuf.json" with { type: "json" };
import { BUILD_ID_ASSET } from "../../../worker/endpoints/openapi/asset-names.ts";
import { OpenApiAssets } from "../../../worker/endpoints/openapi/assets.ts";
import { serveOpenApi } from "../../../worker/endpoints/openapi/serve.ts";

const folder = mkdtempSync(join(tmpdir(), "openapi-"));
const assets = { fetch: async (url) => new Response(readFileSync(join(folder, new URL(url).pathname))) };

beforeAll(() => {
  writeDescriptions(folder);
  writeFileSync(join(folder, BUILD_ID_ASSET), "build");
});
afterAll(() => rmSync(folder, { recursive: true }));

const spec = {
  type: "object",
  required: ["note", "watts"],
  oneOf: [{ required: ["watts"] }],
  properties: {
    watts: { type: "integer", default: 40, minimum: 1, enum: [40, 60] },
    note: { type: "string", nullable: true },
    port: { "x-kubernetes-int-or-string": true },
    extra: { type: "object", properties: { a: { type: "string" } }, "x-kubernetes-preserve-unknown-fields": true },
  },
};
const scope = "Namespaced";
const deployments = defineResource({ group: "apps", kind: "Deployment", names: { plural: "deployments" }, scope });
const type = { schema: { type: "object", properties: { spec } } };
const lamps = defineResource({ group: "example.com", kind: "Lamp", names: { plural: "lamps" }, scope, type });

const published = (resource, schemaVersion = "") => ({
  apiVersion: resource.apiVersion,
  schemaVersion,
  load: () => resource,
});
const BOTH = [published(deployments), published(lamps, "1")];

function get(url, headers = {}, resources = BOTH) {
  const request = new Request(`https://host/clusters/blue${url}`, { headers });
  return serveOpenApi(request, url.split("?")[0], resources, new OpenApiAssets(assets), async (_version, print) =>
    ReadableStream.from(print()),
  );
}
const read = async (...request) => (await get(...request)).json();

test("the index loads no schema, and a hash changes only with its own group's definitions", async () => {
  const unloadable = { ...published(lamps, "2"), load: () => expect.unreachable() };
  const before = (await read("/openapi/v3")).paths;
  const after = (await read("/openapi/v3", {}, [BOTH[0], unloadable])).paths;
  expect(after["apis/apps/v1"]).toEqual(before["apis/apps/v1"]);
  expect(after["apis/example.com/v1"]).not.toEqual(before["apis/example.com/v1"]);
});

test("the current hash is kept for good, a stale one redirects inside the tenant, and an ETag gives 304", async () => {
  const url = (await read("/openapi/v3")).paths["apis/apps/v1"].serverRelativeURL;
  const { headers } = await get(url);
  expect(headers.get("cache-control")).toContain("immutable");
  expect((await get("/openapi/v3/apis/apps/v1?hash=0")).headers.get("location")).toBe(`/clusters/blue${url}`);
  expect((await get(url, { "if-none-match": headers.get("etag") })).status).toBe(304);
});

test.each(["/openapi/v2", "/openapi/v3/apis/apps/v1", "/openapi/v3/apis/example.com/v1"])(
  "every reference in %s resolves",
  async (url) => {
    const text = await (await get(url)).text();
    const document = JSON.parse(text);
    const names = [...text.matchAll(/"\$ref":"[^"]*\/([^"]+)"/g)].map(([, name]) => name);
    expect(names.length).toBeGreaterThan(20);
    expect(names.filter((name) => !(document.definitions ?? document.components.schemas)[name])).toEqual([]);
  },
);

test("built-in fields are described, those that hold objects too", async () => {
  const { schemas } = (await read("/openapi/v3/apis/apps/v1")).components;
  const { replicas, strategy } = schemas["io.k8s.api.apps.v1.DeploymentSpec"].properties;
  expect(replicas.description).toContain("desired pods");
  expect(strategy.description).toContain("strategy");
});

test("a custom schema is whole in v3, and in v2 refuses nothing that the server accepts", async () => {
  const v3 = (await read("/openapi/v3/apis/example.com/v1")).components.schemas["com.example.v1.Lamp"];
  expect(v3.properties.spec).toMatchObject(spec);
  expect((await read("/openapi/v2")).definitions["com.example.v1.Lamp"].properties.spec).toEqual({
    type: "object",
    required: ["watts"],
    properties: {
      watts: { type: "integer", minimum: 1, enum: [40, 60] },
      note: {},
      port: { "x-kubernetes-int-or-string": true },
      extra: { "x-kubernetes-preserve-unknown-fields": true },
    },
  });
});

test("v2 loads a custom schema only when the client has read the ones before", async () => {
  let loaded = 0;
  const many = Array.from({ length: 50 }, () => ({ ...BOTH[1], load: () => ++loaded && lamps }));
  const reader = (await get("/openapi/v2", {}, many)).body.getReader();
  for (let chunk = 0; chunk < 3; chunk++) await reader.read();
  await new Promise((resolve) => setTimeout(resolve));
  expect(loaded).toBeLessThan(5);
});

/** Every field as a list of its occurrences, by gnostic's own table. */
function decode(message, bytes) {
  const reader = new BinaryReader(bytes);
  const scalars = { string: "string", bool: "bool", int64: "int64", float64: "double" };
  const result = {};
  while (reader.pos < reader.len) {
    const [number] = reader.tag();
    const field = gnostic[message].fields.find((candidate) => candidate.number === number);
    const kind = field.type.replace("[]", "");
    const name = field.proto ?? field.json;
    result[name] = [...(result[name] ?? []), scalars[kind] ? reader[scalars[kind]]() : decode(kind, reader.bytes())];
  }
  return result;
}

test("v2 as protobuf has the definitions and paths of v2 as JSON", async () => {
  const response = await get("/openapi/v2", { accept: "application/com.github.proto-openapi.spec.v2@v1.0+protobuf" });
  const { definitions, paths } = decode("Document", await response.bytes());
  const json = await read("/openapi/v2");
  const schemas = definitions.flatMap((part) => part.additional_properties);
  expect(schemas.map(({ name }) => name[0])).toEqual(Object.keys(json.definitions));
  expect(paths.flatMap(({ path }) => path.map(({ name }) => name[0]))).toEqual(Object.keys(json.paths));
  expect(schemas[0].value[0].vendor_extension).toEqual([
    {
      name: ["x-kubernetes-group-version-kind"],
      value: [{ yaml: ['[{"group":"example.com","kind":"Lamp","version":"v1"}]'] }],
    },
  ]);
});
