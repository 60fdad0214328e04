import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Hunk } from "../../machinery/object-diff.ts";
import { type Token, tokenize } from "../yaml/tokens.ts";

/** Lines past these go without colours, so that the largest objects still open at once. */
const MAX_COLOURED_LINES = 3000;

function Tokens({ tokens = [] }: { tokens: readonly Token[] | undefined }): VNode {
  return (
    <>
      {tokens.map(([kind, text], i) => (
        <span key={i} class={kind}>
          {text}
        </span>
      ))}
    </>
  );
}

/** `notes` are shown beside their lines, which count from 1. */
export function Yaml({ text, notes }: { text: string; notes?: ReadonlyMap<number, string> }): VNode {
  return useMemo(() => {
    const lines = text.split("\n");
    return (
      <pre class="code">
        {tokenize(lines.slice(0, MAX_COLOURED_LINES)).map((tokens, i) => (
          <div key={i} class="line" data-number={i + 1} data-note={notes?.get(i + 1)}>
            <Tokens tokens={tokens} />
          </div>
        ))}
        {lines.length > MAX_COLOURED_LINES && <div class="line">{lines.slice(MAX_COLOURED_LINES).join("\n")}</div>}
      </pre>
    );
  }, [text, notes]);
}

const CHANGES: Readonly<Record<string, "ins" | "del">> = { "+": "ins", "-": "del" };

function DiffHunk({ hunk: { lines, oldStart, newStart } }: { hunk: Hunk }): VNode {
  const shown = lines.slice(0, MAX_COLOURED_LINES);
  const tokens = tokenize(shown.map((line) => line.slice(1)));
  let [old, next] = [oldStart, newStart];
  return (
    <div class="hunk">
      {shown.map((line, i) => {
        const Line = CHANGES[line.charAt(0)] ?? "div";
        const number = Line === "del" ? old : next;
        if (Line !== "ins") old++;
        if (Line !== "del") next++;
        return (
          <Line key={i} class="line" data-number={number}>
            <Tokens tokens={tokens[i]} />
          </Line>
        );
      })}
      {lines.length > shown.length && <div class="line">{lines.slice(shown.length).join("\n")}</div>}
    </div>
  );
}

export function Diff({ hunks }: { hunks: readonly Hunk[] }): VNode {
  return (
    <pre class="code diff">
      {hunks.map((hunk) => (
        <DiffHunk key={hunk.oldStart} hunk={hunk} />
      ))}
    </pre>
  );
}
