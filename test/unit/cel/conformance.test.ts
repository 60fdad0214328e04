import { tests } from "@bufbuild/cel-spec/testdata/conformance.js";
import { describe, expect, test } from "vitest";
import { check } from "../../../machinery/cel/check.ts";
import { environment } from "../../../machinery/cel/environment.ts";
import { Budget, CompileError, DYN, EvaluationError } from "../../../machinery/cel/index.ts";
import { parse } from "../../../machinery/cel/parse.ts";
import { plan } from "../../../machinery/cel/plan.ts";
import { Unifier } from "../../../machinery/cel/unify.ts";
import { Boxed, BuiltMap, Mapping, TYPE, UINT } from "../../../machinery/cel/values.ts";

/** Sections on what Kubernetes does not offer. */
const UNUSED = {
  "extensions that it leaves out": ["bindings_ext", "block_ext", "encoders_ext", "math_ext", "proto2_ext"],
  "protobuf messages": ["dynamic", "enums", "proto2", "proto3", "wrappers", "parse/struct_field_names"],
  "containers and quoted fields": ["namespace/namespace", "fields/quoted_map_fields"],
  "functions that the case itself declares": ["parse/receiver_function_names", "type_deductions"],
  "a later version of format()": ["string_ext/format", "string_ext/format_errors"],
};
const NEEDS_PROTOBUF = /TestAllTypes|google\.protobuf\.\w+\s*\{|google\.protobuf\.\w+Value|objectValue|enumValue/;

/** Cases that kube-apiserver itself does not answer as the specification does. */
const DEPARTURES = new Set([
  "fields/qualified_identifier_resolution/map_key_float",
  "fields/qualified_identifier_resolution/map_value_repeat_key",
  "fields/qualified_identifier_resolution/map_value_repeat_key_heterogeneous",
  "optionals/optionals/map_null_entry_no_such_key",
  "optionals/optionals/map_present_key_invalid_field",
  "string_ext/value_errors/indexof_out_of_range",
  "string_ext/value_errors/lastindexof_out_of_range",
]);

function decode(value) {
  const [[kind, content]] = Object.entries(value);
  return {
    nullValue: () => null,
    int64Value: () => BigInt(content),
    uint64Value: () => UINT.of(BigInt(content)),
    doubleValue: () => Number(content),
    bytesValue: () => Uint8Array.from(Buffer.from(content, "base64")),
    typeValue: () => TYPE.of(content),
    listValue: () => (content.values ?? []).map(decode),
    mapValue: () => new BuiltMap((content.entries ?? []).map(({ key, value }) => [decode(key), decode(value)])),
    boolValue: () => content,
    stringValue: () => content,
  }[kind]();
}

function comparable(value) {
  if (value instanceof Mapping)
    return new Map(value.keys().map((key) => [comparable(key), comparable(value.get(key))]));
  if (value instanceof Boxed) return `${value.kind.name}(${value.value})`;
  if (Array.isArray(value)) return value.map(comparable);
  return value === 0 ? 0 : value;
}

/** Without Kubernetes' rules on literals, since the specification mixes types in lists. */
function run({ expr, typeEnv = [], bindings = {}, disableCheck }) {
  const variables = Object.fromEntries(typeEnv.map(({ name }) => [name, DYN]));
  const values = Object.fromEntries(Object.entries(bindings).map(([name, { value }]) => [name, decode(value)]));
  const { tree, issues } = check(parse(expr), environment({ variables }), new Unifier(expr.length, new Budget()));
  if (issues.length && !disableCheck) throw CompileError.of(expr, issues);
  return plan(tree)({ bindings: values, slots: [], budget: new Budget() });
}

const unused = new Set(Object.values(UNUSED).flat());

for (const file of tests.suites.filter(({ name }) => !unused.has(name)))
  for (const section of file.suites ?? []) {
    const path = `${file.name}/${section.name}`;
    const cases = section.tests
      .map(({ original }) => original)
      .filter((one) => !NEEDS_PROTOBUF.test(JSON.stringify(one)) && !DEPARTURES.has(`${path}/${one.name}`));
    if (unused.has(path) || !cases.length) continue;
    describe(path, () => {
      for (const one of cases)
        test(one.name, () => {
          if (one.evalError) expect(() => run(one)).toThrow(expect.toSatisfy(isRefusal));
          else expect(comparable(run(one)), one.expr).toEqual(one.value ? comparable(decode(one.value)) : true);
        });
    });
  }

function isRefusal(error) {
  return error instanceof EvaluationError || error instanceof CompileError;
}
