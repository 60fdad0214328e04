// Each limit on a request, from just below and from far above, in a runtime with the heap that Cloudflare allows.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { wrap } from "../../machinery/codecs/envelope.ts";
import { MAX_NESTING, MAX_VALUES } from "../../machinery/codecs/json.ts";
import { MAX_SELECTOR_LENGTH } from "../../machinery/selectors/parse.ts";
import { configMaps, NAMESPACES, named } from "../support/objects.ts";
import { THINGS } from "../support/samples.ts";
import { type Api, type PrivateServer, privateServer } from "../support/server.ts";

const MIB = 1024 * 1024;
const PATH = "/apis/example.com/v1/namespaces/default/things";
const PODS = `${NAMESPACES}/default/pods`;
const YAML = { "content-type": "application/yaml" };
const PROTOBUF = { "content-type": "application/vnd.kubernetes.protobuf" };
const NEARLY_ALL = MAX_VALUES - 100;

let server: PrivateServer;
let api: Api;
let names = 0;
beforeAll(async () => {
  server = await privateServer({ maxHeapMiB: 128 });
  api = server.api;
  await api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", THINGS);
  await api.until(`${NAMESPACES}/default/serviceaccounts/default`, ({ status }) => status === 200);
});
afterAll(() => server?.stop());

const head = (name = `t${names++}`) => `"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"${name}"}`;
const json = (spec: string) => api.post(PATH, `{${head()},"spec":${spec}}`);
const yaml = (spec: string) => api.post(PATH, `{a: b, ${head()},"spec": ${spec}}`, YAML);
const apply = (spec: string, name = `t${names++}`) =>
  api.patch(`${PATH}/${name}?fieldManager=a`, "apply", `{${head(name)},"spec":${spec}}`);
const list = (item: string, count: number) => `[${Array(Math.floor(count)).fill(item)}]`;
const keys = (value: string, count: number) =>
  `{${Array.from({ length: count }, (_, i) => `"${i.toString(36)}":${value}`)}}`;
const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`;
const laughs = (levels: number) =>
  yaml(`[&a0 [], ${Array.from({ length: levels }, (_, i) => `&a${i + 1} ${list(`*a${i} `, 10)}`)}]`);

function pod(spec: string) {
  return api.post(PODS, `{"metadata":{"name":"t${names++}"},"spec":${spec}}`);
}

/** A Pod of so many empty containers, at two bytes each. */
function protobufPod(count: number) {
  const length = [0, 7, 14, 21].map((shift) => (((2 * count) >> shift) & 0x7f) | (shift < 21 ? 0x80 : 0));
  const spec = Buffer.alloc(2 * count, Buffer.of(0x12, 0));
  return api.post(PODS, wrap("v1", "Pod", Buffer.concat([Buffer.of(0x12, ...length), spec])), PROTOBUF);
}

async function jsonPatch(operations: string, items = "[1]") {
  const { body } = await json(`{"a":${items}}`);
  return api.patch(`${PATH}/${body.metadata.name}`, "json", operations);
}

const TEST = '{"op":"test","path":"/kind","value":"Thing"}';
const COPY = '{"op":"copy","from":"/spec","path":"/spec/a/-"}';
const padded = (bytes: number) => api.post(configMaps(), JSON.stringify(named(`t${names++}`)).padEnd(bytes));
const selecting = (length: number) => api.get(`${configMaps()}?labelSelector=${"a,".repeat(length / 2 - 1)}a`);

test.each([
  ["a request of 3 MiB", 201, () => padded(3 * MIB)],
  ["a request of 10 MiB", 413, () => padded(10 * MIB)],
  ["an object of nearly 1.5 MiB", 201, () => json(`"${"x".repeat(1.5 * MIB - 1000)}"`)],
  ["an object of 2.9 MiB", 413, () => json(`"${"x".repeat(2.9 * MIB)}"`)],
  ["nesting to the limit in a list", 201, () => json(`[${nested(MAX_NESTING - 2)}]`)],
  ["nesting nearly to the limit in fields", 201, () => apply(nested(MAX_NESTING - 8))],
  ["JSON nested 45,000 deep", 400, () => json(nested(45_000))],
  ["YAML nested 45,000 deep", 400, () => yaml(nested(45_000))],
  ["nearly the most values, in JSON", 201, () => json(list("{}", NEARLY_ALL))],
  ["nearly the most values, in YAML", 201, () => yaml(list("a", NEARLY_ALL))],
  ["nearly the most values, as long numbers", 201, () => json(`[9007199254740993,${list("[]", NEARLY_ALL)}]`)],
  ["nearly the most values, as keys", 201, () => json(keys("{}", NEARLY_ALL / 2))],
  ["nearly the most values, as applied keys", 201, () => apply(keys("{}", NEARLY_ALL / 2))],
  ["nearly the most values, as containers", 422, () => pod(`{"containers":${list("{}", NEARLY_ALL)}}`)],
  ["nearly the most values, as volumes", 422, () => pod(`{"volumes":${list("{}", NEARLY_ALL)}}`)],
  ["nearly the most values, in protobuf", 422, () => protobufPod(NEARLY_ALL / 2)],
  ["a million values in JSON", 413, () => json(list("{}", 1e6))],
  ["a million values in YAML", 413, () => yaml(list("a", 1.5e6))],
  ["a million values in protobuf", 413, () => protobufPod(1.5e6)],
  ["a million commas in a string", 201, () => yaml(`"${",".repeat(1e6)}"`)],
  ["aliases for ten thousand values", 201, () => laughs(4)],
  ["aliases for a billion values", 400, () => laughs(9)],
  ["a patch of 10,000 operations", 200, () => jsonPatch(list(TEST, 10_000))],
  ["a patch of 25,000 operations", 413, () => jsonPatch(list(TEST, 25_000))],
  ["a patch that doubles an object 10 times", 200, () => jsonPatch(list(COPY, 10))],
  ["a patch that doubles an object 100 times", 422, () => jsonPatch(list(COPY, 100))],
  ["a patch that doubles 50,000 values again and again", 422, () => jsonPatch(list(COPY, 9), list("{}", 5e4))],
  ["a patch of the largest object, all empty ones", 200, () => jsonPatch(list(COPY, 1), list("{}", NEARLY_ALL))],
  ["the longest selector", 200, () => selecting(MAX_SELECTOR_LENGTH)],
  ["a selector of 15,000 characters", 400, () => selecting(15_000)],
])("%s gets %i", async (_, status, send) => {
  await vi.waitFor(() => api.get("/readyz"), { timeout: 30_000 });
  const pid = server.pid();
  const answer = await send();
  expect(answer.status, String(answer.body.message).slice(0, 200)).toBe(status);
  expect(server.pid()).toBe(pid);
});

test("a list in protobuf is served up to its limit, and past it refused with the way out", async () => {
  await api.create(NAMESPACES, named("large"));
  for (let i = 0; i < 17; i++)
    await api.create(configMaps("large"), { ...named(`c${i}`), data: { a: "x".repeat(1e6) } });
  const accept = PROTOBUF["content-type"];
  const page = await api.get(`${configMaps("large")}?limit=16`, { accept });
  expect([page.status, page.headers.get("content-type")]).toEqual([200, accept]);
  const whole = await api.get(configMaps("large"), { accept });
  expect(whole.status).toBe(406);
  expect(JSON.stringify(whole.body)).toContain("set a limit, or accept application/json");
  expect((await api.get(configMaps("large"), { accept: `${accept}, */*` })).body.items).toHaveLength(17);
});
