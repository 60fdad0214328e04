import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import * as types from "../../../cli/commands/types.ts";
import { ROOT, run } from "../../support/process.ts";

const folder = mkdtempSync(join(tmpdir(), "edgeplane-types-"));
afterAll(() => rmSync(folder, { recursive: true }));

function definition(group: string, kind: string, plural: string, openAPIV3Schema: object) {
  const versions = ["v1", "v2"].map((name) => ({
    name,
    served: true,
    storage: name === "v1",
    schema: { openAPIV3Schema },
  }));
  const spec = { group, scope: "Cluster", names: { kind, plural }, versions };
  return { kind: "CustomResourceDefinition", metadata: { name: `${plural}.${group}` }, spec };
}

function generate(items: object[], ...args: string[]) {
  writeFileSync(join(folder, "crds.json"), JSON.stringify({ kind: "List", items }));
  return types.run(["-f", join(folder, "crds.json"), "-o", join(folder, "types.mts"), ...args]);
}

test("the output compiles, types objects as their schema does, and keeps users' text as text", async () => {
  const text = '*/ export const leaked = 1; /* "`\\\u2028\n@ts-expect-error';
  const schema = {
    description: text,
    required: ["ports"],
    properties: {
      [text]: { type: "string", enum: [text], description: text },
      ports: { type: "array", items: { "x-kubernetes-int-or-string": true } },
      sizes: { type: "object", additionalProperties: { type: "integer", format: "int64", nullable: true } },
      open: { type: "object", "x-kubernetes-preserve-unknown-fields": true, properties: { a: { type: "boolean" } } },
      inner: { type: "object", "x-kubernetes-embedded-resource": true },
      deep: Array.from({ length: 70 }).reduce((items) => ({ type: "array", items }), { type: "string" }),
    },
  };
  const items = [definition("a.io", "Argument", "arguments", schema), definition("b.io", "Argument", "arguments", {})];
  await generate([...items, { kind: "Namespace" }]);
  writeFileSync(
    join(folder, "use.mts"),
    `import type { Argument } from "./types.mts";
    export const good: Argument = { metadata: {}, ports: [1, "http"], sizes: { a: 1n, b: null }, open: { a: true, b: 1 } };
    // @ts-expect-error
    export const bad: Argument = { metadata: {}, ports: [true] };`,
  );
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/edgeplane"));
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ extends: join(ROOT, "tsconfig.base.json") }));
  expect(await run(join(ROOT, "node_modules/.bin/tsc"), ["-p", folder])).toMatchObject({ code: 0, stdout: "" });
  const names = Object.keys(await import(join(folder, "types.mts")));
  expect(names.sort()).toEqual(["argumentsAIo", "argumentsBIo", "argumentsV2", "argumentsV2BIo"]);
});

test("an unknown name and an incomplete definition are refused", async () => {
  await expect(generate([definition("a.io", "A", "as", {})], "c.io")).rejects.toThrow("name or group c.io");
  await expect(generate([{ kind: "CustomResourceDefinition" }])).rejects.toThrow("lacks metadata.name");
});
