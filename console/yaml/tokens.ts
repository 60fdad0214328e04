// Colours for YAML, line by line. It is a guess that only ever affects colour: the pieces always add up to the line.

export type Token = readonly [kind: "key" | "string" | "literal" | "mark" | "comment", text: string];

/** Indentation and dashes, a key with its colon, and the rest. */
const LINE = /^([ \t]*(?:- +)*)(?:("(?:[^"\\]|\\.)*"|[^\s"'#{[].*?)(:(?: +|$)))?(.*)$/s;
const LITERAL = /^(?:true|false|null|~|[-+]?\d[\d_]*(?:\.\d*)?(?:e[-+]?\d+)?)$/;
const BLOCK_OPENER = /^[|>][-+\d]{0,2}$/;

function kindOf(value: string): Token[0] {
  if (value.startsWith("#")) return "comment";
  if (LITERAL.test(value)) return "literal";
  return value === "{}" || value === "[]" || BLOCK_OPENER.test(value) ? "mark" : "string";
}

export function tokenize(lines: readonly string[]): Token[][] {
  /** Inside a block of text, the column of the key that opened it. */
  let blockColumn: number | undefined;
  return lines.map((line): Token[] => {
    const indentation = line.search(/\S/);
    if (blockColumn !== undefined && (indentation < 0 || indentation > blockColumn)) return [["string", line]];
    const [, lead = "", key = "", colon = "", value = ""] = LINE.exec(line) ?? [];
    blockColumn = BLOCK_OPENER.test(value) ? (key ? lead.length : lead.lastIndexOf("-")) : undefined;
    const tokens: Token[] = [
      ["mark", lead],
      ["key", key],
      ["mark", colon],
      [kindOf(value), value],
    ];
    return tokens.filter(([, text]) => text);
  });
}
