import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { builtinType } from "../../../apis/types.ts";
import { isObject, type Json } from "../../../machinery/json.ts";
import { applyJsonPatch } from "../../../machinery/patch/json-patch.ts";
import { applyMergePatch, withoutNullFields } from "../../../machinery/patch/merge-patch.ts";
import { applyStrategicPatch } from "../../../machinery/patch/strategic.ts";
import { BOOTSTRAPPED } from "../../../worker/config/bootstrap-objects.ts";
import { frozen, jsonWith, unlessRefused } from "../../support/arbitrary-json.ts";

const json = jsonWith(["a", "b", "0", "a/b~", "__proto__", "constructor"]);
const object = json.filter(isObject);
const listless = object.filter((value) => !JSON.stringify(value).includes("["));

describe("a JSON patch", () => {
  const pointer = (key: string) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

  test("that removes one object's keys and adds another's gives the other", () => {
    const property = fc.property(object, object, (from, to) => {
      const removals = Object.keys(from).map((key) => ({ op: "remove", path: pointer(key) }));
      const additions = Object.entries(to).map(([key, value]) => ({ op: "add", path: pointer(key), value }));
      expect(JSON.stringify(applyJsonPatch(from, [...removals, ...additions]))).toBe(JSON.stringify(to));
    });
    fc.assert(property, BOOTSTRAPPED);
  });

  test("of any operations leaves its inputs alone, and fails only with a Status", () => {
    const path = fc.array(fc.constantFrom("/a", "/b", "/0", "/-", "/-1", "/__proto__", "/length"), { maxLength: 3 });
    const text = path.map((tokens) => tokens.join(""));
    const op = fc.constantFrom("add", "remove", "replace", "move", "copy", "test");
    const operations = fc.array(fc.record({ op, path: text, from: text, value: json }), { maxLength: 3 });
    const property = fc.property(object, fc.oneof(operations, json), async (target, patch) => {
      await unlessRefused(() => applyJsonPatch(target, frozen(patch as Json)));
    });
    return fc.assert(property, BOOTSTRAPPED);
  });

  test("changes a copy apart from its source", () => {
    const patch = [
      { op: "copy", from: "/a", path: "/b" },
      { op: "add", path: "/b/-", value: 2n ** 60n },
    ];
    expect(applyJsonPatch({ a: [1] }, patch)).toEqual({ a: [1], b: [1, 2n ** 60n] });
  });

  test("is refused once it is too long, or copies, nests or shifts too much", () => {
    const repeat = (count: number, ...operations: Json[]) => Array.from({ length: count }, () => operations).flat();
    const refusal = (target: Json, patch: Json) => expect(() => applyJsonPatch(target, patch));
    refusal({}, repeat(10_001, {})).toThrow("maximum operations");
    refusal({ a: [1] }, repeat(40, { op: "copy", from: "/a", path: "/a/-" })).toThrow("copies more than");
    refusal({ a: Array(500_000).fill(0) }, repeat(9000, { op: "remove", path: "/a/0" })).toThrow("shifts more than");
    const wrap = [
      { op: "add", path: "/b", value: {} },
      { op: "move", from: "/a", path: "/b/a" },
      { op: "move", from: "/b", path: "/a" },
    ];
    refusal({ a: {} }, repeat(3000, ...wrap)).toThrow("nests deeper than");
  });
});

describe("a merge patch", () => {
  test("changes nothing the second time, and adds no null field", () => {
    const property = fc.property(object, listless, (target, patch) => {
      const once = applyMergePatch(withoutNullFields(target), patch);
      expect(JSON.stringify(applyMergePatch(once, patch))).toBe(JSON.stringify(once));
      expect(JSON.stringify(once)).not.toContain(":null");
    });
    fc.assert(property, BOOTSTRAPPED);
  });

  test("treats __proto__ as a key", () => {
    const merged = applyMergePatch(JSON.parse('{"__proto__":{"a":1}}'), JSON.parse('{"__proto__":{"b":2}}'));
    expect(JSON.stringify(merged)).toBe('{"__proto__":{"a":1,"b":2}}');
  });
});

describe("a strategic merge patch", () => {
  const { schema } = builtinType("v1", "PodSpec");
  const names = fc.uniqueArray(fc.constantFrom(..."abcdef"));
  const named = (list: string[], rest = {}) => list.map((name) => ({ name, ...rest }));

  test("without lists or directives is a merge patch", () => {
    const property = fc.property(object, listless, (target, patch) => {
      expect(JSON.stringify(applyStrategicPatch(target, patch, {}))).toBe(
        JSON.stringify(applyMergePatch(target, patch)),
      );
    });
    fc.assert(property, BOOTSTRAPPED);
  });

  test("keeps the order of the elements that it names, and of those that it does not", () => {
    const property = fc.property(names, names, (live, sent) => {
      const merged = applyStrategicPatch(frozen({ containers: named(live) }), { containers: named(sent) }, schema);
      const order = (merged as { containers: { name: string }[] }).containers.map(({ name }) => name);
      const unnamed = (name: string) => !sent.includes(name);
      expect(order.filter((name) => sent.includes(name))).toEqual(sent);
      expect(order.filter(unnamed)).toEqual(live.filter(unnamed));
    });
    fc.assert(property, BOOTSTRAPPED);
  });

  test("as kubectl builds it turns any list into any other", () => {
    const property = fc.property(names, names, (live, wanted) => {
      const added = named(wanted.filter((name) => !live.includes(name)));
      const deleted = named(
        live.filter((name) => !wanted.includes(name)),
        { $patch: "delete" },
      );
      const patch = { "$setElementOrder/containers": named(wanted), containers: [...added, ...deleted] };
      expect(applyStrategicPatch(frozen({ containers: named(live) }), patch, schema)).toEqual({
        containers: named(wanted),
      });
    });
    fc.assert(property, BOOTSTRAPPED);
  });

  test("of any directives leaves its inputs alone, and fails only with a Status", () => {
    const directives = ["$patch", "$retainKeys", "$setElementOrder/containers", "$deleteFromPrimitiveList/containers"];
    const wild = jsonWith(["containers", "name", "env", "__proto__", ...directives], ["delete", "replace", "name"]);
    return fc.assert(
      fc.property(wild, wild, (target, patch) => unlessRefused(() => applyStrategicPatch(target, patch, schema))),
      BOOTSTRAPPED,
    );
  });
});
