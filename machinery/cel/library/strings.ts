import type { Budget } from "../budget.ts";
import { fail } from "../errors.ts";
import { type Bounds, func, method, type Overload, type Pricing, SCANS, scan, times } from "../overloads.ts";
import { BOOL, DYN, INT, listOf, STRING } from "../types.ts";
import { codePoints, type List } from "../values.ts";
import { printf, quote } from "./printf.ts";

const SPACE = /\p{White_Space}/u;

/** Where in UTF-16 units the code point at `index` starts. The end of the text counts. */
function unitAt(text: string, index: bigint): number {
  const points = codePoints(text);
  if (index < 0 || index > points.length) fail(`index out of range: ${index}`);
  return typeof points === "string" ? Number(index) : points.slice(0, Number(index)).join("").length;
}

function pointAt(text: string, unit: number): bigint {
  return BigInt(unit < 0 ? -1 : codePoints(text.slice(0, unit)).length);
}

function substring(text: string, start: bigint, end: bigint): string {
  if (start > end) fail(`invalid substring range. start: ${start}, end: ${end}`);
  return text.slice(unitAt(text, start), unitAt(text, end));
}

function search(name: "indexOf" | "lastIndexOf"): Overload[] {
  const find = (text: string, part: string, from: bigint | undefined, budget: Budget): bigint => {
    // The engine searches backwards naively.
    if (name === "lastIndexOf") budget.step((text.length * part.length) / 16);
    if (from !== undefined && from >= codePoints(text).length) return part ? -1n : from;
    return pointAt(text, text[name](part, from === undefined ? undefined : unitAt(text, from)));
  };
  return [
    method(name, [STRING, STRING], INT, (text, part, budget) => find(text, part, undefined, budget), SCANS),
    method(name, [STRING, STRING, INT], INT, find, SCANS),
  ];
}

function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** At most `most` pieces, of which the last holds the rest. A negative number is no limit. */
function limited(pieces: string[], separator: string, most: bigint): string[] {
  if (most < 0 || most >= pieces.length) return pieces;
  return most ? [...pieces.slice(0, Number(most) - 1), pieces.slice(Number(most) - 1).join(separator)] : [];
}

function split(text: string, separator: string, most: bigint, budget: Budget): string[] {
  const pieces = separator ? text.split(separator) : Array.from(text);
  budget.step(8 * pieces.length);
  return limited(pieces, separator, most);
}

/** Paid for before it is built, since the result can be far longer than its parts. */
function join(pieces: List, separator: string, budget: Budget): string {
  let length = 0;
  for (const piece of pieces) length += (typeof piece === "string" ? piece : fail("join: invalid input")).length;
  budget.step(2 * (length + pieces.length * (separator.length + 1)));
  return pieces.join(separator);
}

function replace(text: string, old: string, replacement: string, most: bigint, budget: Budget): string {
  const pieces = split(text, old, -1n, budget);
  return join(limited(old ? pieces : ["", ...pieces, ""], old, most < 0 ? most : most + 1n), replacement, budget);
}

function recase(name: string, letters: RegExp, change: (run: string) => string): Overload {
  const run = (text: string, budget: Budget): string => {
    if (!/[^\0-\x7f]/.test(text)) return change(text);
    budget.step(4 * text.length);
    return text.replace(letters, change);
  };
  return method(name, [STRING], STRING, run, KEEPS_SIZE);
}

function replacedSize(text: Bounds, old: Bounds, replacement: Bounds): number {
  if (!old.least) return text.size + times(text.size + 1, replacement.size);
  return replacement.size <= old.least ? text.size : times(Math.ceil(text.size / old.least), replacement.size);
}

const KEEPS_SIZE: Pricing = { cost: scan, size: (size) => size };
const SCANS_ARGUMENT: Pricing = { cost: (_, size) => scan(size) };
const REPLACES: Pricing = {
  cost: (size) => scan(2 * size),
  estimate: (text, old, replacement) => ({ cost: scan(2 * text.size), size: replacedSize(text, old, replacement) }),
};
const SPLITS: Pricing = {
  cost: (size) => scan(2 * size),
  estimate: ({ size }, _separator, most?: Bounds) => ({
    cost: scan(2 * size),
    size: typeof most?.literal === "bigint" ? Number(BigInt.asUintN(64, most.literal)) : size,
  }),
};
const JOINS: Pricing = {
  cost: (count) => scan(2 * count),
  estimate(list, separator?: Bounds) {
    const size = times(list.size, list.itemSize) + times(Math.max(list.size - 1, 0), separator?.size ?? 0);
    return { cost: scan(size), size };
  },
};

export function strings(): Overload[] {
  const texts = listOf(STRING);
  return [
    method("contains", [STRING, STRING], BOOL, (text, part) => text.includes(part), {
      cost: (a, b) => times(scan(a), scan(b)),
    }),
    method("startsWith", [STRING, STRING], BOOL, (text, part) => text.startsWith(part), SCANS_ARGUMENT),
    method("endsWith", [STRING, STRING], BOOL, (text, part) => text.endsWith(part), SCANS_ARGUMENT),
    method("charAt", [STRING, INT], STRING, (text, index) => {
      const unit = unitAt(text, index);
      return codePoints(text.slice(unit, unit + 2))[0] ?? "";
    }),
    ...search("indexOf"),
    ...search("lastIndexOf"),
    recase("lowerAscii", /[A-Z]+/g, (run) => run.toLowerCase()),
    recase("upperAscii", /[a-z]+/g, (run) => run.toUpperCase()),
    method("trim", [STRING], STRING, trim, KEEPS_SIZE),
    method("substring", [STRING, INT], STRING, (text, start) => text.slice(unitAt(text, start)), KEEPS_SIZE),
    method("substring", [STRING, INT, INT], STRING, substring, KEEPS_SIZE),
    method(
      "replace",
      [STRING, STRING, STRING],
      STRING,
      (text, old, by, budget) => replace(text, old, by, -1n, budget),
      REPLACES,
    ),
    method("replace", [STRING, STRING, STRING, INT], STRING, replace, REPLACES),
    method("split", [STRING, STRING], texts, (text, separator, budget) => split(text, separator, -1n, budget), SPLITS),
    method("split", [STRING, STRING, INT], texts, split, SPLITS),
    method("join", [texts], STRING, (pieces, budget) => join(pieces, "", budget), JOINS),
    method("join", [texts, STRING], STRING, join, JOINS),
    method("format", [STRING, listOf(DYN)], STRING, printf, SCANS),
    func("strings.quote", [STRING], STRING, quote, { cost: scan, size: (size) => 2 * size + 2 }),
  ];
}
