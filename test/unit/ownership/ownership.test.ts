import * as fc from "fast-check";
import { expect, test } from "vitest";
import { objectMetaType } from "../../../apis/types.ts";
import { isObject, type Json, type JsonObject } from "../../../machinery/json.ts";
import { type KubeObject, withMetadata } from "../../../machinery/object.ts";
import { applyConfiguration, sameButForTimes, trackUpdate, type Writer } from "../../../machinery/ownership/index.ts";
import { withoutNullFields } from "../../../machinery/patch/merge-patch.ts";
import type { Schema } from "../../../machinery/schema/schema.ts";
import { BOOTSTRAPPED } from "../../../worker/config/bootstrap-objects.ts";
import { frozen, jsonWith, unlessRefused } from "../../support/arbitrary-json.ts";

const text: Schema = { type: "string" };
const map: Schema = { type: "object", additionalProperties: text };
const kindOf = (properties: Record<string, Schema>): Schema => ({
  type: "object",
  properties: { apiVersion: text, kind: text, metadata: objectMetaType.schema, spec: { type: "object", properties } },
});
const schema = kindOf({
  map,
  set: { type: "array", items: text, "x-kubernetes-list-type": "set" },
  list: {
    type: "array",
    items: { type: "object", properties: { name: text, value: text } },
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
  },
  free: { "x-kubernetes-preserve-unknown-fields": true },
});

const writer = (manager: string, rest?: Partial<Writer>): Writer => ({
  manager,
  apiVersion: "v1",
  time: "2030-01-01T00:00:00Z",
  schema,
  resetFields: [],
  empty: () => thing(),
  ...rest,
});
const thing = (spec?: Json, apiVersion = "v1"): KubeObject =>
  frozen({ apiVersion, kind: "Thing", metadata: { name: "a", uid: "1" }, ...(spec !== undefined && { spec }) });
const apply = async (live: KubeObject, manager: string, spec?: Json, force = true) =>
  frozen(await applyConfiguration(live, thing(spec), writer(manager), force));
const fieldsByManager = ({ metadata }: KubeObject) =>
  Object.fromEntries((metadata.managedFields ?? []).map(({ manager, fieldsV1 }) => [manager, fieldsV1]));

const word = fc.constantFrom("a", "b", "c", "__proto__");
const words = fc.uniqueArray(word, { minLength: 1 });
const spec = fc
  .tuple(words, words, words, word, fc.subarray(["map", "set", "list"], { minLength: 1 }))
  .map(([keys, set, names, value, present]): JsonObject => {
    const list = names.map((name) => ({ name, value }));
    const whole = { map: Object.fromEntries(keys.map((key) => [key, value])), set, list };
    return Object.fromEntries(Object.entries(whole).filter(([field]) => present.includes(field)));
  });
const history = fc.array(fc.tuple(fc.constantFrom("one", "two", "three"), spec), { minLength: 1, maxLength: 5 });

async function replay(steps: [string, JsonObject][]) {
  let live = thing();
  for (const [manager, applied] of steps) live = await apply(live, manager, applied);
  return live;
}

test("a lone applier gets exactly what it last applied", () => {
  const property = fc.property(spec, spec, async (first, second) => {
    const live = await apply(await apply(thing(), "one", first), "one", second);
    expect(live.spec).toEqual(second);
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("repeating an apply needs no force and changes nothing, not even a time", () => {
  const property = fc.property(history, spec, async (steps, applied) => {
    const live = await apply(await replay(steps), "one", applied);
    const later = writer("one", { time: "2031-01-01T00:00:00Z" });
    expect(await applyConfiguration(live, thing(applied), later, false)).toEqual(live);
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("an apply is refused exactly when forcing it takes a field from another manager", () => {
  const property = fc.property(history, spec, async (steps, applied) => {
    const live = await replay(steps);
    const { newcomer: _, ...others } = fieldsByManager(await apply(live, "newcomer", applied));
    const takesNothing = JSON.stringify(others) === JSON.stringify(fieldsByManager(live));
    const outcome = await apply(live, "newcomer", applied, false).then(
      () => 200,
      ({ code }) => code,
    );
    expect(outcome).toBe(takesNothing ? 200 : 409);
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("once every applier has withdrawn, nothing is left or owned", () => {
  const property = fc.property(history, async (steps) => {
    let live = await replay(steps);
    for (const manager of ["one", "two", "three"]) live = await apply(live, manager, undefined, false);
    expect(withoutNullFields(live)).toEqual(thing());
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("an update that changes nothing keeps the entries, and one that removes everything drops them", () => {
  const property = fc.property(history, async (steps) => {
    const live = await replay(steps);
    expect(await trackUpdate(live, thing(structuredClone(live.spec)), writer("editor"))).toEqual(live);
    expect(await trackUpdate(live, thing(), writer("editor"))).toEqual(thing());
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("any configuration and any entries leave the inputs alone, and fail only with a Status", () => {
  const wild = jsonWith(["map", "set", "list", "free", "name", "__proto__"]);
  const fields = jsonWith([".", "f:spec", "f:list", 'k:{"name":"x"}', "k:{", "v:1", "i:0", "z:", "__proto__"]);
  const property = fc.property(wild, wild, fields.filter(isObject), async (stored, applied, fieldsV1) => {
    const managedFields = [{ manager: "one", operation: "Apply", apiVersion: "v1", fieldsType: "FieldsV1", fieldsV1 }];
    const live = await trackUpdate(thing(stored), withMetadata(thing(stored), { managedFields }), writer("editor"));
    await unlessRefused(() => apply(frozen(live), "one", applied));
    await unlessRefused(() => apply(live, "two", applied, false));
  });
  return fc.assert(property, BOOTSTRAPPED);
});

test("whoever owned part of a map owns all of it once the schema makes it atomic", async () => {
  const live = await apply(thing(), "one", { map: { a: "1" } });
  const atomic = writer("two", { schema: kindOf({ map: { ...map, "x-kubernetes-map-type": "atomic" } }) });
  await expect(applyConfiguration(live, thing({ map: { b: "1" } }), atomic, false)).rejects.toThrow(/: \.spec\.map$/);
});

test("fields are followed through a conversion that renames them", async () => {
  const fieldIn: Record<string, string> = { v1: "map", v2: "table" };
  const inVersion: Writer["inVersion"] = async (object, apiVersion) => {
    const field = fieldIn[apiVersion];
    if (!field) return undefined;
    const value = isObject(object.spec) ? object.spec[fieldIn[object.apiVersion ?? ""] ?? ""] : undefined;
    return {
      object: { ...object, apiVersion, spec: value ? { [field]: value } : {} },
      schema: kindOf({ [field]: map }),
    };
  };
  const first = await apply(await apply(thing(), "one", { map: { a: "1", b: "1" } }), "two", { map: { c: "1" } });
  const live = (await inVersion(first, "v2"))?.object ?? first;
  const inV2 = (manager: string, table: Json) => {
    const second = writer(manager, { apiVersion: "v2", schema: kindOf({ table: map }), inVersion });
    return applyConfiguration(live, thing({ table }, "v2"), second, false);
  };

  await expect(inV2("one", { c: "2" })).rejects.toThrow('conflict with "two": .spec.map.c');
  expect((await inV2("one", { a: "2" })).spec).toEqual({ table: { a: "2", c: "1" } });
  delete fieldIn.v1;
  expect(Object.keys(fieldsByManager(await inV2("one", { c: "2" })))).toEqual(["one"]);
});

test("entries that differ only in their times count as the same", () => {
  expect(sameButForTimes([{ manager: "a", time: "1" }], [{ manager: "a" }])).toBe(true);
  expect(sameButForTimes([{ manager: "a" }], [{ manager: "b" }])).toBe(false);
  expect(sameButForTimes(undefined, [{ manager: "a" }])).toBe(false);
});

test("thousands of updaters fold into ten entries, and no field loses its owner", async () => {
  const managedFields = Array.from({ length: 5000 }, (_, i) => {
    const fieldsV1 = { [`f:${i}`]: {} };
    return { manager: `m${i}`, operation: "Update", apiVersion: "v1", fieldsType: "FieldsV1", fieldsV1 };
  });
  const owned = fieldsByManager(await trackUpdate(thing(), withMetadata(thing(), { managedFields }), writer("editor")));
  expect(Object.keys(owned)).toHaveLength(10);
  expect(Object.keys(owned["ancient-changes"] ?? {})).toHaveLength(4991);
});
