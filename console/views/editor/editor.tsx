// Every write is first a dry run, whose answer is shown as a diff. Saving sends the very text that was previewed.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasReason, type KubeObject, type ResourceClient } from "../../../client/index.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import { diffObjects, type Hunk, withoutBookkeeping } from "../../../machinery/object-diff.ts";
import { differOnlyInStatus, mergeEdits } from "../../model/merge.ts";
import { useAction } from "../../state/requests.ts";
import { hasUnsavedText } from "../../state/route.ts";
import { useShortcuts } from "../../state/shortcuts.ts";
import { useTenant } from "../../state/tenant.ts";
import { Diff } from "../../ui/code.tsx";
import { Empty, Notice } from "../../ui/states.tsx";
import { readDraft } from "../../yaml/draft.ts";
import { locate, type Problem, problemsOf } from "../../yaml/problems.ts";
import { MODIFIER } from "../help.tsx";
import { clashProblem, Problems } from "./problems.tsx";
import { goToLine, YamlInput } from "./text-area.tsx";
import { writer } from "./write.ts";

type Props = {
  objects: ResourceClient<KubeObject>;
  /** Absent for a new object. */
  original?: KubeObject;
  initialText: string;
  onSaved(object: KubeObject): void;
  onCancel(): void;
};

/** What the server said of `text`. */
type Verdict = {
  readonly text: string;
  readonly problems: readonly Problem[];
  readonly hunks?: readonly Hunk[];
  readonly warnings?: readonly string[];
  readonly wasMerged?: boolean;
};

const NO_PROBLEMS: readonly Problem[] = [];

export function Editor({ objects, original, initialText, onSaved, onCancel }: Props): VNode {
  const [base, setBase] = useState(original);
  const [text, setText] = useState(initialText);
  const [verdict, setVerdict] = useState<Verdict>();
  const { run, isBusy } = useAction();
  const input = useRef<HTMLTextAreaElement>(null);
  const write = writer(useTenant().client, objects);
  const isCurrent = verdict?.text === text;
  const canSave = isCurrent && Boolean(verdict.hunks?.length);
  const problems = verdict?.problems ?? NO_PROBLEMS;

  useEffect(() => {
    if (input.current) goToLine(input.current, 1);
  }, []);

  useLayoutEffect(() => {
    hasUnsavedText.value = text !== initialText;
    return () => {
      hasUnsavedText.value = false;
    };
  }, [text]);

  async function send(draft: KubeObject, from: KubeObject | undefined, dryRun: boolean): Promise<void> {
    const { object, warnings } = await write(draft, from, dryRun);
    if (dryRun) return setVerdict({ text, hunks: diffObjects(from, object), warnings, problems: [] });
    hasUnsavedText.value = false;
    onSaved(object);
  }

  /** The object has changed since `from`: carries the edit over to the new one, for another look. */
  async function resolveConflict(draft: KubeObject, from: KubeObject, dryRun: boolean): Promise<void> {
    const latest = await objects.get(from);
    if (latest.metadata.uid !== from.metadata.uid)
      throw new Error("The object was deleted and created anew. Cancel to see the new one.");
    const { merged, clashes } = mergeEdits(withoutBookkeeping(from), draft, withoutBookkeeping(latest));
    // A busy controller would otherwise never let a save through.
    if (!clashes.length && differOnlyInStatus(from, latest)) return send(merged, latest, dryRun);

    const mergedText = encodeYaml(merged);
    const { object, warnings } = await write(merged, latest, true);
    const problems = locate(mergedText, clashes.map(clashProblem));
    setBase(latest);
    setText(mergedText);
    setVerdict({ text: mergedText, hunks: diffObjects(latest, object), warnings, problems, wasMerged: true });
  }

  async function attempt(dryRun: boolean): Promise<void> {
    const draft = readDraft(text, objects.ref, base);
    await send(draft, base, dryRun).catch((error) => {
      if (!base || !hasReason(error, "Conflict")) throw error;
      return resolveConflict(draft, base, dryRun);
    });
  }

  function submit(dryRun: boolean): void {
    void run(() => attempt(dryRun).catch((error) => setVerdict({ text, problems: locate(text, problemsOf(error)) })));
  }
  useShortcuts({ "mod+Enter": () => submit(!canSave) });

  function preview(): VNode | undefined {
    if (!verdict)
      return (
        <Empty icon="search" title="Preview first">
          A dry run checks the text and shows what the server would store, with its defaults.
        </Empty>
      );
    if (!verdict.hunks) return undefined;
    return verdict.hunks.length ? (
      <Diff hunks={verdict.hunks} />
    ) : (
      <Empty title="No changes">The object would stay as it is.</Empty>
    );
  }

  return (
    <>
      <div class="editor">
        <YamlInput text={text} problems={isCurrent ? problems : NO_PROBLEMS} input={input} onInput={setText} />
        <section class={isCurrent || !verdict ? "preview scroller" : "preview scroller outdated"} aria-label="Preview">
          {verdict?.wasMerged && (
            <Notice tone="busy">
              The object changed while you were editing. Your changes were merged into the new version: look them over,
              then save.
            </Notice>
          )}
          {verdict && (
            <h2>
              {verdict.hunks ? "Dry run" : "Refused"}
              {!isCurrent && <span class="faint"> · before your last change</span>}
            </h2>
          )}
          {verdict?.warnings?.map((warning) => (
            <Notice key={warning} tone="busy">
              {warning}
            </Notice>
          ))}
          <Problems problems={problems} onChoose={(line) => input.current && goToLine(input.current, line)} />
          {preview()}
        </section>
      </div>
      <footer class="editor-bar actions">
        <span class="hint">
          <kbd>{MODIFIER} Enter</kbd> {canSave ? "saves" : "previews"}
        </span>
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
        <button type="button" class={canSave ? undefined : "primary"} aria-busy={isBusy} onClick={() => submit(true)}>
          Preview
        </button>
        <button type="button" class={canSave ? "primary" : undefined} disabled={!canSave} onClick={() => submit(false)}>
          {original ? "Save" : "Create"}
        </button>
      </footer>
    </>
  );
}
