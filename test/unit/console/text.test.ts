import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cellOrder } from "../../../console/model/cells.ts";
import { mergeEdits } from "../../../console/model/merge.ts";
import { documentsOf, readObject } from "../../../console/yaml/draft.ts";
import { locate } from "../../../console/yaml/problems.ts";
import { tokenize } from "../../../console/yaml/tokens.ts";
import { diffObjects } from "../../../machinery/object-diff.ts";

const map = (data: Record<string, string>) => ({ metadata: {}, data });

test("colouring never changes the text", () => {
  const line = fc.string({ unit: fc.constantFrom(...' -:"\\|#a1\t\r\u2028{') });
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      expect(tokenize(lines).map((tokens) => tokens.map(([, text]) => text).join(""))).toEqual(lines);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a block of text is not coloured as keys", () => {
  expect(tokenize(["a: |", "  b: 1", "c: 1"]).map((tokens) => tokens[0]?.[0])).toEqual(["key", "string", "key"]);
});

test.each([
  ["metadata.labels[a.io/b]", 3],
  ["spec.items[1].size", 8],
  ["spec.items[1].absent", 7],
  ["spec.items.size", 8],
  ["status", undefined],
])("the field %s is found at line %s", (field, line) => {
  const text = "metadata:\n  labels:\n    a.io/b: c\nspec:\n  items:\n  - {name: a}\n  - name: b\n    size: 1\n";
  expect(locate(text, [{ field, message: "" }])[0]?.line).toBe(line);
});

test("a text may open with a separator and hold several documents, but an edit is of one", () => {
  const text = "# note\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
  expect(readObject(text, undefined).metadata.name).toBe("a");
  expect(documentsOf(`${text + text}---\n`).map((one) => one.text.split("\n").indexOf("kind: ConfigMap"))).toEqual([
    3, 9,
  ]);
  expect(() => readObject(text + text, undefined)).toThrow("one object");
});

test("a merge keeps both sides' removals, and reports a removal that meets a change", () => {
  const { merged, clashes } = mergeEdits(map({ a: "1", b: "1", c: "1" }), map({ b: "1", c: "2" }), map({ a: "1" }));
  expect(merged).toEqual(map({ c: "2" }));
  expect(clashes).toEqual([{ path: ["data", "c"], theirs: undefined }]);
});

test("a change too large to search is shown as a replacement", () => {
  const filled = (value: string) => map(Object.fromEntries(Array.from({ length: 3000 }, (_, i) => [`k${i}`, value])));
  expect(diffObjects(filled("a"), filled("b"))).toMatchObject([{ oldLines: 3002, newLines: 3002 }]);
});

test("ages sort by length of time", () => {
  expect(["2d3h", "59s", "5m"].map(cellOrder)).toEqual([183_600, 59, 300]);
});
