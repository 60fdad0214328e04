import type { ComponentChildren, VNode } from "preact";
import { Page } from "../../ui/page.tsx";
import { Notice } from "../../ui/states.tsx";

/** A draft that has no editor to go back into, shown so that it can be copied. `children` say why. */
export function StrandedDraft({ text, children }: { text: string; children: ComponentChildren }): VNode {
  return (
    <Page title="Your unsaved text">
      <Notice tone="bad">{children} Copy your text if you still need it.</Notice>
      <textarea class="stranded" aria-label="YAML" readOnly wrap="off" value={text} />
    </Page>
  );
}
