import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { compilePattern } from "../../../machinery/schema/patterns.ts";

test("the fields that bound a pattern's states are those that the library uses", () => {
  expect(RE2JS.compile("a").re2().dfa).toMatchObject({
    stateBudget: expect.any(Number),
    memBudget: expect.any(Number),
  });
  const program = compilePattern("[ab]*a[ab]{12}c", { spend() {} });
  const text = Array.from({ length: 3000 }, (_, i) => i.toString(2))
    .join("")
    .replace(/./g, (bit) => "ab"[bit]);
  expect(program.test(`${text}a${"b".repeat(12)}c`)).toBe(true);
  expect(program.re2().dfa.memBudget).toBeLessThan(32 * 1024);
});
