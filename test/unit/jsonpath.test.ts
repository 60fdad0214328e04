import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compileJsonPath } from "../../machinery/jsonpath.ts";
import { StatusError } from "../../machinery/status.ts";

const object = {
  metadata: { name: "a", labels: { "example.com/tier": "web" } },
  list: [0, 1, 2, 3],
  nothing: null,
  conditions: [
    { type: "Ready", status: "True", count: 1, on: true },
    { type: "Odd (very)", status: "False", count: 5, reason: "Why" },
  ],
};

test.each([
  [".metadata.name", ["a"]],
  ["$.metadata['name']", ["a"]],
  [String.raw`.metadata.labels.example\.com/tier`, ["web"]],
  [String.raw`.metadata.labels['example\.com/tier']`, ["web"]],
  [".metadata.labels['example.com/tier']", []],
  [".metadata.labels.*", ["web"]],
  [".metadata.constructor", []],
  [".nothing", [null]],
  [".nothing[0]", []],
  [".list", [[0, 1, 2, 3]]],
  [".list[-1]", [3]],
  [".list[*]", [0, 1, 2, 3]],
  [".list[1:3]", [1, 2]],
  [".list[-2:]", [2, 3]],
  [".list[::2]", [0, 2]],
  [".list[3, 0]", [3, 0]],
  [".list[0,4]", []],
  [".list[?(@>1)]", [2, 3]],
  ["..status", ["True", "False"]],
  ['.conditions[?(@.type=="Ready")].status', ["True"]],
  [".conditions[?(@.type == 'Odd (very)')].status", ["False"]],
  ['.conditions[?(@.type!="Ready")].count', [5]],
  [".conditions[?(@.count<=1)].count", [1]],
  [".conditions[?(@.on==true)].count", [1]],
  [".conditions[?(@.reason)].count", [5]],
  ['.conditions[?(@.count=="1")].count', []],
])("%s finds %j", (path, found) => {
  expect(compileJsonPath(path)(object)).toEqual(found);
});

test.each([".a[", ".a[b]", '.a["b"]', ".a[?(@.b", ".a,b", "....a"])("%s is refused", (path) => {
  expect(() => compileJsonPath(path)).toThrow(StatusError);
});

test("a path whose matches multiply is stopped", () => {
  const nested = JSON.parse(`${"[".repeat(60)}1${"]".repeat(60)}`);
  expect(compileJsonPath("[0,0]".repeat(60))(nested)).toEqual([]);
});

test("any text is refused with a Status or finds a list", () => {
  const piece = fc.constantFrom(
    ..."., .., [, ], [?(, )], @, *, :, -1, 0, ', \", \\, ==, <, list, conditions".split(", "),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    try {
      expect(compileJsonPath(pieces.join(""))(object)).toBeInstanceOf(Array);
    } catch (error) {
      expect(error).toBeInstanceOf(StatusError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
