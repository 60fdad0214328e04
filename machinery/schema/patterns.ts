import { LRUCache } from "lru-cache";
import { RE2JS, RE2JSException } from "re2js";
import type { SchemaBudget } from "./budget.ts";

/** Instructions that one pattern may compile to. `[a-z]{1,1000}` takes 2,000. */
const MAX_PATTERN_BYTES = 20_000;
const CACHED_INSTRUCTIONS = 100_000;
/** What a compiled pattern holds besides its program, counted in instructions. */
const PATTERN_OVERHEAD = 200;
/** Each pattern keeps the states that matching has reached: by the library's default, up to 8 MB of them. */
const STATE_BYTES = 32 * 1024;
/** A Unicode class compiles to a long table, and a wide range folds case one character at a time. */
const CLASS_SIZE = 100;
const FOLDED_RANGE_SIZE = 2000;
const STEPS_PER_INSTRUCTION = 30;

let compiled: LRUCache<string, RE2JS> | undefined;

/** Roughly how many instructions a pattern compiles to, told without compiling it. */
function patternSize(pattern: string): number {
  if (pattern.length > MAX_PATTERN_BYTES) return pattern.length;
  const outer: number[] = [];
  let size = 0;
  let last = 0;
  for (const [token, least, most] of pattern.matchAll(/\\.|\[\^?\]?(?:\\.|[^\]\\])*\]?|\{(\d+)(?:,(\d*))?\}|./gs)) {
    if (token === "(") {
      outer.push(size);
      size = 0;
    } else if (token === ")") {
      last = size + 2;
      size = (outer.pop() ?? 0) + last;
    } else {
      last = least ? last * Math.min(Number(most || least), 1000) : 1;
      size += last;
    }
  }
  const classes = pattern.match(/\\p/gi)?.length ?? 0;
  const folded = /\(\?[msU]*i/.test(pattern) ? (pattern.match(/-(?:\\x\{|[^ -~])/g)?.length ?? 0) : 0;
  return outer.reduce((sum, part) => sum + part, size) + classes * CLASS_SIZE + folded * FOLDED_RANGE_SIZE;
}

/** A pattern in Go's syntax, which matches in linear time; or what is wrong with it. */
export function compilePattern(pattern: string, budget: Pick<SchemaBudget, "spend">): RE2JS | string {
  compiled ??= new LRUCache({
    maxSize: CACHED_INSTRUCTIONS,
    sizeCalculation: (program) => program.programSize() + PATTERN_OVERHEAD,
  });
  const known = compiled.get(pattern);
  if (known) return known;
  const size = patternSize(pattern);
  budget.spend(pattern.length);
  if (size > MAX_PATTERN_BYTES) return `it compiles to more than ${MAX_PATTERN_BYTES} instructions`;
  budget.spend((size + pattern.length) * STEPS_PER_INSTRUCTION);
  try {
    const program = RE2JS.compile(pattern);
    // These are the library's internals: `test/unit/schema/patterns.test.ts` fails if a release renames them.
    Object.assign(program.re2().dfa, { stateBudget: STATE_BYTES, memBudget: STATE_BYTES });
    compiled.set(pattern, program);
    return program;
  } catch (error) {
    if (error instanceof RE2JSException) return error.message;
    throw error;
  }
}
