import type { RefObject, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Yaml } from "../../ui/code.tsx";
import type { Problem } from "../../yaml/problems.ts";

type Props = {
  text: string;
  problems: readonly Problem[];
  input: RefObject<HTMLTextAreaElement | null>;
  onInput(text: string): void;
};

/** Puts the caret at the end of a line, and the line in view. */
export function goToLine(input: HTMLTextAreaElement, line: number): void {
  const end = input.value.split("\n").slice(0, line).join("\n").length;
  input.setSelectionRange(end, end);
  input.focus({ preventScroll: true });
  input.parentElement?.querySelector(`[data-number="${line}"]`)?.scrollIntoView({ block: "center", inline: "start" });
}

/** Enter keeps the indentation. Tab is left to move the focus. */
function indentNewLine(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const before = event.currentTarget.value.slice(0, event.currentTarget.selectionStart);
  const indentation = before.slice(before.lastIndexOf("\n") + 1).search(/[^ ]|$/);
  event.preventDefault();
  // The one way to insert text that Undo knows of.
  document.execCommand("insertText", false, `\n${" ".repeat(indentation)}`);
}

/** A real, see-through text area lies over the coloured text, so selection, undo and screen readers work as ever. */
export function YamlInput({ text, problems, input, onInput }: Props): VNode {
  const notes = useMemo(() => {
    const byLine = Map.groupBy(problems, ({ line = 0 }) => line);
    return new Map([...byLine].map(([line, each]) => [line, each.map(({ message }) => message).join("; ")]));
  }, [problems]);
  return (
    <div class="scroller">
      <div class="yaml-input">
        <div aria-hidden="true">
          <Yaml text={text} notes={notes} />
        </div>
        <textarea
          ref={input}
          aria-label="YAML"
          aria-invalid={problems.length > 0}
          aria-describedby="problems"
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          value={text}
          onInput={({ currentTarget }) => onInput(currentTarget.value)}
          onKeyDown={indentNewLine}
        />
      </div>
    </div>
  );
}
