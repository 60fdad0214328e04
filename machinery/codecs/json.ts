import { type Json, parseJson } from "../json.ts";
import { badRequest, type StatusError, tooLarge } from "../status.ts";
import { printPath } from "./path.ts";

/** Levels of objects and lists. The deepest CRDs in use have under 100, and every walker may recurse this far. */
export const MAX_NESTING = 512;

/**
 * Keys and values. Three bytes of a body can be a container that takes 600 in memory, with its defaults and copies, and
 * an isolate has 128 MB. The largest CRDs in use have some 16,000.
 */
export const MAX_VALUES = 100_000;

/** As many as Kubernetes reports. */
export const MAX_DUPLICATES = 100;

export type OnDuplicate = (path: string, key: string, line: () => number) => void;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

export function tooDeep(): StatusError {
  return badRequest(`the body exceeded max depth: objects and lists may nest ${MAX_NESTING} levels deep`);
}

export function assertFewValues(count: number): void {
  if (count > MAX_VALUES) throw tooLarge(`a body may hold at most ${MAX_VALUES} keys and values`);
}

/** The keys and values in a text, without building them: one follows each comma, colon and bracket that opens some. */
export function countValues(text: string): number {
  let count = 1;
  for (let position = 0; position < text.length; position++) {
    const character = text[position];
    if (character === '"') position = closingQuote(text, position);
    else if (character === "," || character === ":") count++;
    else if (character === "[" ? text[position + 1] !== "]" : character === "{" && text[position + 1] !== "}") count++;
    if (position < 0) break;
  }
  return count;
}

export function withoutBom(text: string): string {
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

/** A character as JSON's `\uXXXX`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A body from outside. Of duplicate keys the last wins, and their paths go to `onDuplicate`. */
export function decodeJson(text: string, onDuplicate?: OnDuplicate): Json {
  const source = withoutLoneSurrogates(withoutBom(text));
  if (source.length > MAX_VALUES) assertFewValues(countValues(source));
  const value = parse(source);
  const keys = checkTree(value);
  if (onDuplicate && keys !== countKeyEnds(source)) findDuplicates(source, onDuplicate);
  return value;
}

function parse(source: string): Json {
  try {
    return parseJson(source);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw tooDeep();
    throw badRequest(`couldn't get version/kind; json parse error: ${error.message}`);
  }
}

/** Half a surrogate pair has no UTF-8, so it becomes U+FFFD, as in Go. */
function withoutLoneSurrogates(text: string): string {
  if (!/\\u[dD]/.test(text)) return text;
  const escapes = /\\(?:ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2})|\\)/gi;
  return text.replace(escapes, (whole, lone) => (lone ? "\ufffd" : whole));
}

/** Refuses a value that nests too deeply or holds a number that JSON cannot print. Returns how many keys it has. */
export function checkTree(value: Json | undefined, depth = 1): number {
  if (typeof value === "number" && !Number.isFinite(value))
    throw badRequest(`the body holds a number that is out of range: ${value}`);
  if (typeof value !== "object" || value === null) return 0;
  if (depth > MAX_NESTING) throw tooDeep();
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += checkTree(item, depth + 1);
  else for (const key in value) keys += 1 + checkTree(value[key], depth + 1);
  return keys;
}

function isEscaped(text: string, position: number): boolean {
  let start = position;
  while (text.charCodeAt(start - 1) === BACKSLASH) start--;
  return (position - start) % 2 === 1;
}

/**
 * Colons that follow a quote: one for each key, and one for each string that starts with a colon. A text with no more
 * of them than its value has keys has no duplicates, which spares nearly every body the full scan.
 */
function countKeyEnds(text: string): number {
  let count = 0;
  for (let colon = text.indexOf(":"); colon >= 0; colon = text.indexOf(":", colon + 1)) {
    let before = colon - 1;
    while (text.charCodeAt(before) <= SPACE) before--;
    if (text.charCodeAt(before) === QUOTE && !isEscaped(text, before)) count++;
  }
  return count;
}

function closingQuote(text: string, opening: number): number {
  let quote = text.indexOf('"', opening + 1);
  while (isEscaped(text, quote)) quote = text.indexOf('"', quote + 1);
  return quote;
}

/** A key in a JSON text, with how often its object has had it so far. `path` changes as the scan goes on. */
type Occurrence = { readonly path: readonly (string | number)[]; readonly count: number; readonly position: number };

/** Every key, in the order of the text, which is known to be valid. */
export function* keysIn(text: string): Generator<Occurrence> {
  const path: (string | number)[] = [];
  const counts: Map<string, number>[] = [];
  let stringStart = 0;
  let stringEnd = 0;
  for (let position = 0; position < text.length; position++) {
    const last = path.length - 1;
    switch (text[position]) {
      case '"':
        stringStart = position;
        position = closingQuote(text, position);
        stringEnd = position + 1;
        break;
      case ":": {
        const key: string = JSON.parse(text.slice(stringStart, stringEnd));
        const count = (counts.at(-1)?.get(key) ?? 0) + 1;
        counts.at(-1)?.set(key, count);
        path[last] = key;
        yield { path, count, position };
        break;
      }
      case ",":
        if (typeof path[last] === "number") path[last]++;
        break;
      case "{":
        counts.push(new Map());
        path.push("");
        break;
      case "[":
        path.push(0);
        break;
      case "}":
        counts.pop();
        path.pop();
        break;
      case "]":
        path.pop();
    }
  }
}

export function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

function findDuplicates(text: string, onDuplicate: OnDuplicate): void {
  let found = 0;
  for (const { path, count, position } of keysIn(text)) {
    if (count !== 2) continue;
    onDuplicate(printPath(path), String(path.at(-1)), () => lineAt(text, position));
    if (++found === MAX_DUPLICATES) return;
  }
}

/** JSON text as Go writes it, with HTML's characters and the two Unicode line breaks escaped. */
export function withGoEscapes(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}
