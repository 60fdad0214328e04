import { scheduler } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { customResourceDefinitions as crds } from "../../../apis/apiextensions/index.ts";
import { settleNames } from "../../../apis/apiextensions/names.ts";
import { configurationViewOf } from "../../../apis/apiextensions/view.ts";
import { parseOptions } from "../../../apis/config/options.ts";
import type { Json, JsonObject } from "../../../machinery/json.ts";
import { canonical } from "../../../machinery/shape.ts";
import { assertValid } from "../../../machinery/status.ts";
import { keyOf } from "../../../machinery/store/keys.ts";
import { caBundleWarnings } from "../../../worker/admission/plugins/ca-bundle.ts";
import { createCrdResolver } from "../../../worker/apiextensions/resolver.ts";
import { CachedConfiguration } from "../../../worker/config/configuration.ts";
import type { Call } from "../../../worker/contracts/call.ts";
import { createOutbound } from "../../../worker/platform/outbound.ts";
import { Shares } from "../../../worker/platform/shares/index.ts";
import { getObject } from "../../../worker/storage/objects.ts";

vi.stubGlobal("scheduler", scheduler);

vi.mock("../../../worker/storage/objects.ts", () => ({ getObject: vi.fn() }));

const object = (properties: JsonObject) => ({ type: "object", properties });
const many = (count: number, value: (i: number) => Json) =>
  object(Object.fromEntries(Array.from({ length: count }, (_, i) => [`p${i}`, value(i)])));

function crd(
  plural: string,
  { schema = object({}), group = "example.com", kind = plural, version = "v1", ...spec }: JsonObject = {},
) {
  const versions = [{ name: version, served: true, storage: true, schema: { openAPIV3Schema: schema } }];
  return canonical(crds, {
    metadata: { name: `${plural}.${group}`, uid: crypto.randomUUID(), generation: 1 },
    spec: { group, scope: "Cluster", names: { plural, kind }, versions, ...spec },
  });
}

const resolver = createCrdResolver([crds], {});
const findCustom = (call, group, version, plural) => resolver.find(call, { group, version, plural });

function tenantWith(definitions: ReturnType<typeof crd>[]): Call {
  vi.mocked(getObject).mockReset();
  vi.mocked(getObject).mockImplementation(async (_call, _resource, _namespace, name) =>
    structuredClone(definitions.find(({ metadata }) => metadata.name === name)),
  );
  const digests = definitions.map(
    (one) => [keyOf(crds, "", one.metadata.name ?? ""), JSON.stringify(configurationViewOf(one))] as const,
  );
  const configuration = CachedConfiguration.NONE.with({ epoch: 1, since: 0, digests });
  return {
    cluster: { configuration, share: new Shares(Date.now, 1).of("a"), address: { id: "a" } },
  } as unknown as Call;
}

describe("a tenant with 200 CRDs", () => {
  const schema = many(1000, () => ({ type: "string", description: "long ".repeat(40) }));
  const definitions = Array.from({ length: 200 }, (_, i) => crd(`kind${i}s`, { schema }));

  test("discovery loads none, and requests for one kind load it once", async () => {
    const call = tenantWith(definitions);
    expect(resolver.summarize(call)).toHaveLength(200);
    expect(call.cluster.configuration.bytes).toBeLessThan(100_000);
    for (const _ of [1, 2])
      expect(await findCustom(call, "example.com", "v1", "kind7s")).toMatchObject({ kind: "kind7s" });
    expect(vi.mocked(getObject).mock.calls.map(([, , , name]) => name)).toEqual(["kind7s.example.com"]);
  });

  test("the least used are dropped once the cache is full", async () => {
    const call = tenantWith(definitions);
    for (let i = 0; i < 200; i++) await findCustom(call, "example.com", "v1", `kind${i}s`);
    vi.mocked(getObject).mockClear();
    for (const plural of ["kind199s", "kind0s"]) await findCustom(call, "example.com", "v1", plural);
    expect(vi.mocked(getObject).mock.calls.map(([, , , name]) => name)).toEqual(["kind0s.example.com"]);
  });
});

test("a CRD named after a built-in resource never reaches its objects", async () => {
  const twin = crd(crds.plural, { group: crds.group, version: "v9" });
  const call = tenantWith([twin]);
  expect(resolver.summarize(call)).toEqual([]);
  expect(await findCustom(call, crds.group, "v9", crds.plural)).toBeUndefined();
  expect(await resolver.findStored(call, crds)).toBeUndefined();
});

test("a name stays with its holder, and a free one goes to the oldest that asks", () => {
  const asking = (plural: string, createdAt: string) => ({
    ...configurationViewOf(crd(plural, { kind: "Same" })),
    createdAt,
  });
  const winners = (digests: ReturnType<typeof asking>[]) =>
    settleNames(digests).flatMap(({ view, conflict }) => (conflict ? [] : [view.requested.plural]));
  const [young, old] = [asking("as", "2002"), asking("bs", "2001")];
  expect(winners([young, old])).toEqual(["bs"]);
  expect(winners([{ ...young, accepted: young.requested }, old])).toEqual(["as"]);
});

test.each([
  [{}, 1],
  [{ CARRIER: {} }, 0],
])("a caBundle earns a warning only where it has no effect", (env, warnings) => {
  const warn = vi.fn();
  const conversion = { strategy: "Webhook", webhook: { clientConfig: { url: "https://a", caBundle: "YQ==" } } };
  caBundleWarnings(createOutbound(env, parseOptions({}))).validate?.({
    call: { warn },
    resource: crds,
    subresource: "",
    object: crd("as", { conversion }),
  } as never);
  expect(warn).toHaveBeenCalledTimes(warnings);
});

describe("hostile definitions", () => {
  const check = (schema: Json) => () => assertValid(crds, "", crds.validate?.(crd("as", { schema }), undefined) ?? []);

  test("many large patterns are refused", () => {
    expect(check(many(5000, (i) => ({ type: "string", pattern: `[a-z]{1,900}${i}` })))).toThrow(/more than \d+ steps/);
  });

  test("all defaults share one budget for their rules", () => {
    const rules = [{ rule: "self.all(a, self.all(b, a == b))" }];
    const list = { type: "array", maxItems: 200, items: { type: "integer" }, default: Array(200).fill(1) };
    expect(check(many(200, () => ({ ...list, "x-kubernetes-validations": rules })))).toThrow(/budget/);
  });

  test("faults under a very long name do not each repeat it", () => {
    expect(check(object({ ["k".repeat(500_000)]: many(1000, () => ({})) }))).toThrow(
      expect.objectContaining({ details: expect.objectContaining({ causes: expect.objectContaining({ length: 3 }) }) }),
    );
  });
});
