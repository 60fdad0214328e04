import { globSync, readFileSync } from "node:fs";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { checkRules, evaluateDefault, evaluateRules } from "../../../machinery/schema/rules/index.ts";

const integer = { type: "integer" };
const object = (properties) => ({ type: "object", properties });
const ruled = (schema, ...rules) => ({ ...schema, "x-kubernetes-validations": rules.map((rule) => ({ rule })) });
const fields = (errors) => [...errors].map(({ field }) => field);

test("a rule is refused at the very count at which Kubernetes finds it too costly", () => {
  const items = ruled({ type: "string", maxLength: 1000 }, "self.matches('^[a-z]+$')");
  const check = (maxItems) => fields(checkRules(object({ list: { type: "array", items, maxItems } }), "root"));
  expect(check(12453)).toEqual([]);
  expect(check(12454)).toEqual(["root.properties[list].items.x-kubernetes-validations[0].rule"]);
});

test("a schema with megabytes of rules is refused", () => {
  const errors = [...checkRules(ruled(object({}), ...Array(40).fill(`${"1 < 2 && ".repeat(8000)}true`)), "root")];
  expect(errors).toMatchObject([{ field: "root", message: expect.stringContaining("too long to compile") }]);
});

test("an unchanged value that breaks a rule is a warning, and a changed one an error", () => {
  const root = object({ n: ruled(integer, "self > 0"), m: ruled(integer, "self > 0") });
  const warnings = [];
  expect(fields(evaluateRules(root, { n: 0, m: -1 }, { n: 0, m: 0 }, (text) => warnings.push(text)))).toEqual(["m"]);
  expect(warnings).toEqual([expect.stringMatching(/^n: .*failed rule: self > 0$/)]);
});

test("a default must pass its transition rules", () => {
  expect(fields(evaluateDefault(ruled(integer, "self > oldSelf"), 1, "default"))).toEqual(["default"]);
  expect(fields(evaluateDefault(ruled(integer, "self >= oldSelf"), 1, "default"))).toEqual([]);
});

test.skipIf(!process.env.MANIFESTS_DIR)("the CRDs of real operators are accepted", () => {
  const versions = globSync(`${process.env.MANIFESTS_DIR}/*/00-crds.yaml`)
    .flatMap((file) => loadAll(readFileSync(file, "utf8")))
    .flatMap((crd) => crd?.spec?.versions ?? []);
  expect(versions.length).toBeGreaterThan(0);
  expect(versions.flatMap(({ schema }) => [...checkRules(schema.openAPIV3Schema, "root")])).toEqual([]);
});

test("a list that fails to convert is paid for each time that it is read", () => {
  const times = { type: "array", items: { type: "string", format: "date" } };
  const root = ruled(
    object({ times, turns: { type: "array", items: integer } }),
    "self.turns.all(n, self.times == [] || true)",
  );
  const value = { times: [...Array(10_000).fill("2001-02-03"), "never"], turns: Array(100_000).fill(0) };
  expect([...evaluateRules(root, value, undefined)]).toMatchObject([
    { message: expect.stringContaining("cost budget") },
  ]);
});
