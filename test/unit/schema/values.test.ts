import { describe, expect, test } from "vitest";
import { fromSchema } from "../../../apis/from-schema.ts";
import type { Json } from "../../../machinery/json.ts";
import { stringFormat } from "../../../machinery/schema/formats.ts";
import type { Schema } from "../../../machinery/schema/schema.ts";
import { validateValue } from "../../../machinery/schema/validate-value.ts";

const string: Schema = { type: "string" };
const integer: Schema = { type: "integer" };
const object = (properties: Record<string, Schema>, rest?: Schema): Schema => ({ type: "object", properties, ...rest });
const array = (items: Schema, rest?: Schema): Schema => ({ type: "array", items, ...rest });
const kindWith = (spec: Schema) => fromSchema(object({ spec }));
const faults = (spec: Schema, next: Json, previous?: Json) =>
  [
    ...kindWith(spec).validate(
      { metadata: {}, spec: next },
      previous === undefined ? undefined : { metadata: {}, spec: previous },
    ),
  ].map(({ field, reason }) => `${field} ${reason.replace("FieldValue", "")}`);

describe("canonical form", () => {
  test("equal objects print as equal text, whatever their order", () => {
    const { type } = kindWith({ "x-kubernetes-preserve-unknown-fields": true });
    const printed = JSON.stringify(
      type.conform({ spec: { b: [{ d: 1, c: 2 }], a: null }, metadata: { name: "a", labels: { k: "v" } } }),
    );
    expect(printed).toBe('{"metadata":{"labels":{"k":"v"},"name":"a"},"spec":{"a":null,"b":[{"c":2,"d":1}]}}');
  });

  test("unknown fields are dropped and named by their paths", () => {
    const unknown: string[] = [];
    const { type } = kindWith(array(object({ a: string })));
    const kept = type.conform({ metadata: { x: 1 }, spec: [{ a: "a", constructor: 1 }] }, (path) => unknown.push(path));
    expect(kept).toEqual({ metadata: {}, spec: [{ a: "a" }] });
    expect(unknown).toEqual(["metadata.x", "spec[0].constructor"]);
  });

  test("__proto__ is a field like any other", () => {
    const { type, defaults } = kindWith(
      JSON.parse('{"type":"object","properties":{"__proto__":{"type":"integer","default":1}}}'),
    );
    expect(JSON.stringify(type.conform(defaults({ metadata: {}, spec: {} })).spec)).toBe('{"__proto__":1}');
  });

  test("defaulting leaves its argument as it was", () => {
    const sent = { metadata: {}, spec: [{}] };
    expect(kindWith(array(object({ n: { ...integer, default: 1 } }))).defaults(sent).spec).toEqual([{ n: 1 }]);
    expect(sent.spec).toEqual([{}]);
  });
});

describe("ratcheting", () => {
  const item = object({ name: string, n: { ...integer, maximum: 1 } });
  const keyed = array(item, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] });
  const [bad, good] = [
    { name: "a", n: 2 },
    { name: "b", n: 1 },
  ];

  test("an unchanged item of a list-map is excused wherever it moves", () => {
    expect(faults(keyed, [good, bad], [bad])).toEqual([]);
    expect(faults(keyed, [good, { ...bad, n: 3 }], [bad])).toEqual(["spec[1].n Invalid"]);
  });

  test("an item of a plain list is excused only while the whole list is unchanged", () => {
    expect(faults(array(item), [bad], [bad])).toEqual([]);
    expect(faults(array(item), [bad, good], [bad])).toEqual(["spec[0].n Invalid"]);
  });

  test("duplicates are excused only in an object that had some", () => {
    expect(faults(keyed, [good, good, good], [good, good])).toEqual([]);
    expect(faults(keyed, [good, good], [good])).toEqual(["spec[1] Duplicate"]);
  });
});

describe("hostile schemas", () => {
  test("junctors that multiply the work are stopped", () => {
    const schema = array(integer, { allOf: Array(5000).fill({ items: { minimum: 0 } }) });
    expect(faults(schema, Array(100_000).fill(1))).toEqual(["<nil> Forbidden"]);
  });

  test("a large pattern on a long text is stopped before it runs", () => {
    expect(faults({ ...string, pattern: "[ab]*a[ab]{1000}c" }, "ab".repeat(500_000))).toEqual(["<nil> Forbidden"]);
  });

  test("a pattern that makes other engines backtrack simply fails to match", () => {
    expect(faults({ ...string, pattern: "^(a+)+$" }, `${"a".repeat(100_000)}!`)).toEqual(["spec Invalid"]);
  });

  test("defaults that multiply are stopped", () => {
    let schema = integer;
    for (let depth = 0; depth < 12; depth++) schema = array(object({ a: schema }), { default: Array(10).fill({}) });
    expect(() => kindWith(schema).defaults({ metadata: {} })).toThrow(/defaults add more than/);
  });

  test("the largest ordinary object is within the budget", () => {
    const item = object({ name: { ...string, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" }, port: integer });
    expect(faults(array(item), Array(50_000).fill({ name: "some-name", port: 80 }))).toEqual([]);
  });
});

test("integers beyond 2^53 are compared exactly", () => {
  expect(validateValue({ ...integer, multipleOf: 2 }, 9007199254740993n)).toHaveLength(1);
  expect(validateValue({ ...integer, multipleOf: 3 }, 9007199254740993n)).toEqual([]);
});

// As kube-apiserver 1.34 judges them.
test.each([
  ["uri", ["/a", "a:b", "*", "http://a/b c"], ["a", "http://a b", "/%zz", "http://a:x", ""]],
  ["email", ["a@b", "A B <a@b.c>", '"a b"@c', "é@x"], ["a@", "a..b@c", "a@b c"]],
  ["hostname", ["a", "é.com", "a-", "a-b", "a.bc"], ["A.b", "a_b", "a.b.", "1.2.3.4", "a--b", "ab-c", ""]],
  ["ipv4", ["01.2.3.4", "::ffff:1.2.3.4"], ["1.2.3"]],
  ["ipv6", ["::", "::ffff:1.2.3.4"], ["fe80::1%a"]],
  ["cidr", ["01.2.3.4/8", "1.2.3.4/08"], ["::/129"]],
  ["mac", ["00:00:5e:00:53:01", "0000.5e00.5301"], ["00005e005301"]],
  ["uuid4", ["0a1b2c3d-0000-4000-8000-00000000000f"], ["0a1b2c3d-0000-4000-0000-00000000000f"]],
  ["isbn", ["0321751043", "978-0321751041"], ["1"]],
  ["creditcard", ["4111 1111 1111 1111"], ["4111111111111112"]],
  ["rgbcolor", ["rgb(1, 2,255)"], ["rgb(1,2,256)"]],
  ["byte", ["YQ=="], ["", "YQ", "YQ==\n", "-_-_"]],
  ["duration", ["0", "3 days", "1w", "-1.5h", "P1D", "1µs"], ["1", "5 foo", ""]],
  ["date-time", ["2001-02-03t04:05:06z", "2001-02-03T04:05:06,5Z"], ["2001-02-03T04:05:06", "2001-02-30T04:05:06Z"]],
])("the format %s", (name, valid, invalid) => {
  expect([...valid, ...invalid].filter((text) => stringFormat(name)?.(text))).toEqual(valid);
});
