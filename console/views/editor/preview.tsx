import type { ComponentChildren, VNode } from "preact";
import { Diff } from "../../ui/code.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import type { Verdict } from "./write.ts";

type Props = { verdict: Verdict | undefined; isCurrent: boolean; wasMerged: boolean; children: ComponentChildren };

/** What the server said of the text. `children` are its problems. */
export function Preview({ verdict, isCurrent, wasMerged, children }: Props): VNode {
  const { heading, warnings, hunks } = verdict ?? {};
  return (
    <section class={isCurrent || !verdict ? "preview scroller" : "preview scroller outdated"} aria-label="Preview">
      {wasMerged && (
        <Notice tone="busy">
          The object changed while you were editing. Your changes were merged into the new version: look them over, then
          save.
        </Notice>
      )}
      {heading && (
        <h2>
          {heading}
          {!isCurrent && <span class="faint"> · before your last change</span>}
        </h2>
      )}
      {warnings?.map((warning) => (
        <Notice key={warning} tone="busy">
          {warning}
        </Notice>
      ))}
      {children}
      {!verdict && (
        <Empty icon="search" title="Preview first">
          A dry run checks the text and shows what the server would store, with its defaults.
        </Empty>
      )}
      {hunks &&
        (hunks.length ? <Diff hunks={hunks} /> : <Empty title="No changes">The object would stay as it is.</Empty>)}
    </section>
  );
}
