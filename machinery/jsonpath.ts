import { isObject, type Json, own } from "./json.ts";
import { badRequest } from "./status.ts";

/** Maps the values found so far to the next ones. */
type Step = (values: Json[], budget: Budget) => Json[];
type Budget = { left: number };

/** Unions and recursive descents multiply, so a short path could otherwise visit values without end. */
const MAX_VISITS = 200_000;
const MAX_PATH_LENGTH = 4096;

const FIELD = String.raw`(?:\\.|[^\s.,[\]$@{}\\])*`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const TOKEN = [
  "[ \t@$]",
  String.raw`\[\?\((?<filter>(?:${QUOTED}|[^)"'])*)\)\]`,
  String.raw`\[(?<subscript>[^\]\n]*)\]`,
  String.raw`(?<descent>\.\.)(?<descendant>\w${FIELD})?`,
  String.raw`\.(?<field>${FIELD})`,
  `(?<text>${QUOTED})`,
  String.raw`(?<number>[+-]?\d+(?:\.\d*)?)`,
  String.raw`(?<word>\w${FIELD})`,
].join("|");

/** The path does not fit the value, as when it indexes past the end of a list. */
class Mismatch extends Error {}

/**
 * Kubernetes' dialect of JSONPath, without the surrounding braces. An absent key finds nothing, and a path that does not
 * fit some part of the value finds nothing at all.
 */
export function compileJsonPath(path: string): (value: Json) => Json[] {
  if (path.length > MAX_PATH_LENGTH)
    throw badRequest(`a JSONPath may not be longer than ${MAX_PATH_LENGTH} characters`);
  const find = parse(path);
  return (value) => {
    try {
      return find([value], { left: MAX_VISITS });
    } catch (error) {
      if (error instanceof Mismatch) return [];
      throw error;
    }
  };
}

function parse(path: string): Step {
  const steps: Step[] = [];
  let end = 0;
  for (const { 0: token, groups = {} } of path.matchAll(new RegExp(TOKEN, "gy"))) {
    const { filter, subscript, descent, descendant, field, text, number, word } = groups;
    end += token.length;
    if (descent && steps.at(-1) === descend) throw badRequest(`invalid multiple recursive descent in JSONPath ${path}`);
    if (descent) steps.push(descend);
    const name = field ?? descendant;
    if (name !== undefined) steps.push(fieldStep(name));
    else if (filter !== undefined) steps.push(filterStep(filter));
    else if (subscript !== undefined) steps.push(unionStep(subscript.split(",").map(subscriptStep)));
    else if (text) steps.push(() => [text.slice(1, -1).replace(/\\(.)/g, "$1")]);
    else if (number) steps.push(each(() => [Number(number)]));
    else if (word) steps.push(each(() => (word === "true" || word === "false" ? [word === "true"] : mismatch())));
  }
  if (end < path.length) throw badRequest(`cannot parse JSONPath ${JSON.stringify(path)} at position ${end}`);
  return (values, budget) => steps.reduce((found, step) => step(found, budget), values);
}

function mismatch(): never {
  throw new Mismatch();
}

function each(find: (value: Json, budget: Budget) => Json[]): Step {
  return (values, budget) =>
    values.flatMap((value) => {
      const found = find(value, budget);
      budget.left -= found.length + 1;
      return budget.left < 0 ? mismatch() : found;
    });
}

function childrenOf(value: Json): Json[] {
  if (isObject(value)) return Object.values(value).filter((child) => child !== undefined);
  return Array.isArray(value) ? value : [];
}

/** Each value that has children, and all such below it. */
function descend(values: Json[], budget: Budget): Json[] {
  return each((value) => {
    const children = childrenOf(value);
    return children.length ? [value, ...descend(children, budget)] : [];
  })(values, budget);
}

function fieldStep(escaped: string): Step {
  if (escaped === "*") return each(childrenOf);
  const name = escaped.replaceAll("\\", "");
  return each((value) => {
    const field = isObject(value) ? own(value, name) : undefined;
    return field === undefined ? [] : [field];
  });
}

function unionStep(alternatives: Step[]): Step {
  return (values, budget) => alternatives.flatMap((step) => step(values, budget));
}

function subscriptStep(subscript: string): Step {
  const text = subscript.trim();
  // A quoted key is read as a path, so its dots need escaping too.
  if (/^'[^']*'$/.test(text)) return parse(`.${text.slice(1, -1)}`);
  const bounds = /^(-?\d+)?(:(-?\d+)?(?::(-?\d+)?)?)?$/.exec(text === "*" ? ":" : text);
  if (!bounds) throw badRequest(`invalid array index ${text} in JSONPath`);
  const [, first = "0", isSlice, last, stride = "1"] = bounds;

  return each((list) => {
    if (!Array.isArray(list)) return list === null ? [] : mismatch();
    const position = (index: number): number => (index < 0 ? index + list.length : index);
    const start = position(Number(first));
    const end = isSlice ? position(Number(last ?? list.length)) : start + 1;
    if (start === end) return [];
    if (start < 0 || start > end || end > list.length || Number(stride) <= 0) mismatch();
    return list.slice(start, end).filter((_, index) => index % Number(stride) === 0);
  });
}

function filterStep(condition: string): Step {
  const [, subject = condition, operator, object = ""] = /^([^!<>=]+)([!<>=]+)(.+)$/.exec(condition) ?? [];
  const [left, right] = [parse(subject), parse(object)];
  const holds = (item: Json, budget: Budget): boolean => {
    budget.left--;
    const lefts = left([item], budget);
    if (!operator || !lefts.length) return lefts.length > 0;
    const rights = right([item], budget);
    if (lefts.length > 1 || rights.length > 1) mismatch();
    return rights.length > 0 && satisfies(lefts[0], operator, rights[0]);
  };
  return each((list, budget) => (Array.isArray(list) ? list.filter((item) => holds(item, budget)) : mismatch()));
}

function satisfies(left: Json | undefined, operator: string, right: Json | undefined): boolean {
  const type = (value: Json): string => (typeof value === "bigint" ? "number" : typeof value);
  if (left == null || right == null || type(left) !== type(right) || typeof left === "object") mismatch();
  if (operator === "==" || operator === "!=") return (left === right) === (operator === "==");
  if (typeof left === "boolean") mismatch();
  if (operator === "<" || operator === ">=") return left < right === (operator === "<");
  if (operator === ">" || operator === "<=") return left > right === (operator === ">");
  return mismatch();
}
