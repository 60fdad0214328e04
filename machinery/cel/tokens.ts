import { CompileError } from "./errors.ts";

export type Token = {
  readonly kind: "word" | "sign" | "int" | "uint" | "double" | "quoted" | "end";
  readonly text: string;
  readonly offset: number;
  /** What a quoted token spells. */
  readonly value?: string | Uint8Array;
};

const BLANK = /[ \t\r\n\f]+|\/\/[^\n]*/y;
const QUOTE = /([bB]?)([rR]?)("""|'''|"|')/y;
const PATTERNS = [
  ["word", /[A-Za-z_]\w*/y],
  ["double", /\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+/y],
  ["uint", /(?:0x[\da-fA-F]+|\d+)[uU]/y],
  ["int", /0x[\da-fA-F]+|\d+/y],
  ["sign", /[=!<>]=|&&|\|\||[-+*/%!<>?:.,()[\]{}]/y],
] as const;
const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const CONTROLS: Record<string, number> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 };

export function syntaxError(source: string, offset: number, message: string): CompileError {
  return CompileError.of(source, [{ offset, message: `Syntax error: ${message}` }]);
}

function matchAt(pattern: RegExp, source: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(source);
}

/** The code point or byte that an escape stands for, if it may stand there. */
function escapedCode(sequence: string, inBytes: boolean): number | undefined {
  const letter = sequence.charAt(1);
  if (sequence.length === 2) return CONTROLS[letter] ?? letter.charCodeAt(0);
  if (letter <= "3") return Number.parseInt(sequence.slice(1), 8);
  const code = Number.parseInt(sequence.slice(2), 16);
  const unicode = sequence.length > 4;
  return unicode && (inBytes || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) ? undefined : code;
}

function quoted(source: string, offset: number, [opening, bytes, raw, quote = ""]: RegExpExecArray): Token {
  const codes: number[] = [];
  let at = offset + opening.length;
  while (!source.startsWith(quote, at)) {
    let code = source.codePointAt(at);
    if (code === undefined || (quote.length === 1 && (code === 10 || code === 13)))
      throw syntaxError(source, offset, "token recognition error at: unterminated string");
    if (code === 92 && !raw) {
      const sequence = matchAt(ESCAPE, source, at)?.[0] ?? "";
      code = sequence ? escapedCode(sequence, Boolean(bytes)) : undefined;
      if (code === undefined) throw syntaxError(source, at, "token recognition error at: invalid escape sequence");
      codes.push(code);
      at += sequence.length;
      continue;
    }
    // Every kind of line break reads as a line feed.
    if (code === 13) codes.push(10);
    else if (bytes && code > 127) codes.push(...new TextEncoder().encode(String.fromCodePoint(code)));
    else codes.push(code);
    at += code > 0xffff || source.startsWith("\r\n", at) ? 2 : 1;
  }
  const value = bytes ? Uint8Array.from(codes) : codes.map((code) => String.fromCodePoint(code)).join("");
  return { kind: "quoted", text: source.slice(offset, at + quote.length), offset, value };
}

/** The first token at or after `start`. */
export function tokenAt(source: string, start: number): Token {
  let offset = start;
  while (matchAt(BLANK, source, offset)) offset = BLANK.lastIndex;
  if (offset >= source.length) return { kind: "end", text: "<EOF>", offset: source.length };
  const opening = matchAt(QUOTE, source, offset);
  if (opening) return quoted(source, offset, opening);
  for (const [kind, pattern] of PATTERNS) {
    const match = matchAt(pattern, source, offset);
    if (match) return { kind, text: match[0], offset };
  }
  throw syntaxError(source, offset, `token recognition error at: '${source[offset]}'`);
}
