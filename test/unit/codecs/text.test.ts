import { describe, expect, test } from "vitest";
import { decodeJson, MAX_NESTING } from "../../../machinery/codecs/json.ts";
import { decodeYaml, decodeYamlDocuments, upToSecondDocument } from "../../../machinery/codecs/yaml.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { printJson } from "../../../machinery/json.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

function duplicates(decode, text) {
  const paths = [];
  decode(text, (path) => paths.push(path));
  return paths;
}

describe.each([
  ["JSON", decodeJson],
  ["YAML", decodeYaml],
])("%s", (_name, decode) => {
  test("keeps 64-bit integers exact, after a BOM", () => {
    expect(decode("\ufeff[9223372036854775807, 1]")).toEqual([2n ** 63n - 1n, 1]);
  });

  test("names duplicate keys, however they are spelled", () => {
    const text = String.raw`[0, {"a": {"b\\": 1, "b\\" : 2, "c": ":\":"}, "k": 1, "\u006b": 1}]`;
    expect(duplicates(decode, text)).toEqual(["[1].a.b\\", "[1].k"]);
    expect(duplicates(decode, '[{"a": ":80"}, {"a": 1}]')).toEqual([]);
  });

  test("nests up to the limit and no further", () => {
    expect(printJson(decode(nested(MAX_NESTING)))).toBe(nested(MAX_NESTING));
    for (const depth of [MAX_NESTING + 1, 100_000]) expect(() => decode(nested(depth))).toThrow("max depth");
  });
});

test("JSON refuses what it could not print again, and mends half a surrogate pair", () => {
  expect(() => decodeJson("[1e999]")).toThrow("out of range");
  expect(() => decodeJson("{")).toThrow("json parse error");
  expect(decodeJson(String.raw`"\ud83d\ude00 \ud83d \\ud83d"`)).toBe("😀 \ufffd \\ud83d");
});

test("YAML scalars mean what they mean to Kubernetes", () => {
  expect(
    decodeYaml("[010, 08, 0x1F, 1_000, 1e3, .5, y, Off, oN, ~, 1:30, 2001-01-01, !!str 1, !!binary aGk=]"),
  ).toEqual([8, 8, 31, 1000, 1000, 0.5, true, false, "oN", null, "1:30", "2001-01-01", "1", "hi"]);
});

test("YAML may start with empty documents and comments, and use CRLF", () => {
  expect(decodeYaml("---\r\n# nothing\r\n---\r\na: |\r\n  x\r\n  y\r\n---\r\nb: 1\r\n")).toEqual({ a: "x\ny\n" });
});

test("YAML may close a bracket or a quote under its key", () => {
  expect(decodeYaml('a:\n  b: [\n    1,\n\t2\n  ]\n  c: "x\ny"\n')).toEqual({ a: { b: [1, 2], c: "x y" } });
  expect(() => decodeYaml("a: [\n")).toThrow("unexpected end");
});

test("a YAML merge takes from its first source, and gives way to later keys", () => {
  const text = "a: &a {p: 1, q: 1}\nb: {<<: [*a, {p: 2, r: 2}], q: 3}";
  expect(decodeYaml(text).b).toEqual({ p: 1, q: 3, r: 2 });
  expect(duplicates(decodeYaml, text)).toEqual(["b.p", "b.q"]);
});

test("YAML aliases may not explode, loop or pile up", () => {
  const chain = (length, item) => Array.from({ length }, (_, i) => `- &a${i + 1} ${item(`*a${i}`)}`).join("\n");
  expect(() => decodeYaml(`- &a0 x\n${chain(40, (alias) => `[${alias}, ${alias}]`)}`)).toThrow("excessive aliasing");
  expect(() => decodeYaml(`- &a0 x\n${chain(200, (alias) => `[[[${alias}]]]`)}`)).toThrow("max depth");
  expect(() => decodeYaml("&a [*a]")).toThrow("contains itself");
});

test("printed YAML has sorted keys, and quotes text that would read as something else", () => {
  expect(encodeYaml({ b: ["no", "010", "2001-01-01", 2n ** 62n], a: "x\ny\n", c: undefined })).toBe(
    'a: |\n  x\n  y\nb:\n- "no"\n- "010"\n- "2001-01-01"\n- 4611686018427387904\n',
  );
});

test("a body ends with its first document, while a file with a broken one is refused", () => {
  const text = "# note\n---\na: |\n  ---\n---\nb: [\n";
  expect(decodeYaml(upToSecondDocument(text))).toEqual({ a: "---\n" });
  expect(() => decodeYamlDocuments(text)).toThrow("line");
});
