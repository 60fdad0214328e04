import type { RE2JS } from "re2js";
import { compilePattern } from "../../schema/patterns.ts";
import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { func, method, type Overload, type Pricing, scan, times } from "../overloads.ts";
import { BOOL, INT, listOf, STRING } from "../types.ts";

export function patternOf(source: string, budget: Budget): RE2JS {
  const pattern = compilePattern(source, { spend: (steps) => budget.step(5 * steps) });
  return typeof pattern === "string" ? fail(pattern) : pattern;
}

/** At worst, every instruction that the text can reach looks at every character. */
function payForSearch(pattern: RE2JS, length: number, budget: Budget): void {
  budget.step(50 + length * (2 + Math.min(pattern.programSize(), 8 + length / 4)));
}

function matches(text: string, source: string, budget: Budget): boolean {
  const pattern = patternOf(source, budget);
  payForSearch(pattern, text.length, budget);
  return pattern.test(text);
}

function findAll(text: string, source: string, most: bigint, budget: Budget): string[] {
  const pattern = patternOf(source, budget);
  payForSearch(pattern, text.length, budget);
  const matcher = pattern.matcher(text);
  const found: string[] = [];
  for (let end = -1; (most < 0 || found.length < most) && matcher.find(); end = matcher.end()) {
    // A search may read to the end of the text before it settles on a short match.
    budget.step(100 + (text.length - matcher.end()) * (1 + pattern.programSize() / 2));
    // Go skips an empty match that touches the one before.
    if (matcher.end() !== end) found.push(text.slice(matcher.start(), matcher.end()));
  }
  return found;
}

const MATCHES: Pricing = { cost: (text, pattern) => times(scan(text + 1), Math.ceil(pattern / 4)) };
const FINDS: Pricing = { ...MATCHES, size: (size) => size };

export function regex(): Overload[] {
  const texts = listOf(STRING);
  return [
    func("matches", [STRING, STRING], BOOL, matches),
    method("matches", [STRING, STRING], BOOL, matches, MATCHES),
    method(
      "find",
      [STRING, STRING],
      STRING,
      (text, source, budget) => findAll(text, source, 1n, budget)[0] ?? "",
      FINDS,
    ),
    method("findAll", [STRING, STRING], texts, (text, source, budget) => findAll(text, source, -1n, budget), FINDS),
    method("findAll", [STRING, STRING, INT], texts, findAll, FINDS),
  ];
}
