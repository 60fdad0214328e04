import type { VNode } from "preact";
import { printJson } from "../../../machinery/json.ts";
import type { Clash } from "../../model/merge.ts";
import type { Problem } from "../../yaml/problems.ts";

const MAX_QUOTED_VALUE_LENGTH = 200;

export function clashProblem({ path, theirs }: Clash): Problem {
  const change =
    theirs === undefined ? "removed this" : `set this to ${printJson(theirs).slice(0, MAX_QUOTED_VALUE_LENGTH)}`;
  return { field: path.join("."), message: `Someone else ${change}. Saving replaces their change with yours.` };
}

export function Problems({
  problems,
  onChoose,
}: {
  problems: readonly Problem[];
  onChoose(line: number): void;
}): VNode {
  return (
    <div id="problems" class="problems" role="alert">
      {problems.map(({ field, line, message }, i) => (
        <button key={i} type="button" onClick={() => line && onChoose(line)}>
          {(field || line) && (
            <span>
              <code>{field}</code>
              {line && <small>line {line}</small>}
            </span>
          )}
          {message}
        </button>
      ))}
    </div>
  );
}
