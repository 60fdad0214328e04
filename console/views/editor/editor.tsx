// Every write is first a dry run, whose answer is shown as a diff. Saving sends the very text that was previewed.

import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { KubeObject, ResourceRef } from "../../../client/index.ts";
import type { Draft } from "../../state/drafts.ts";
import { discardDraft, draftKey, keepDraft, readDraft } from "../../state/drafts.ts";
import { useAction } from "../../state/requests.ts";
import { hasUnsavedText } from "../../state/route.ts";
import { useShortcuts } from "../../state/shortcuts.ts";
import { useTenant } from "../../state/tenant.ts";
import { Notice } from "../../ui/states.tsx";
import { locate, type Problem } from "../../yaml/problems.ts";
import { MODIFIER } from "../help.tsx";
import { createAll } from "./creation.ts";
import { Preview } from "./preview.tsx";
import { clashProblem, Problems } from "./problems.tsx";
import { goToLine, YamlInput } from "./text-area.tsx";
import { updateFrom } from "./update.ts";
import type { Verdict } from "./write.ts";
import { failureOf } from "./write.ts";

type Props = {
  resource: ResourceRef;
  namespace: string;
  /** What the editor starts from, unless there is a draft. */
  start: Draft;
  onSaved(resource: ResourceRef, object: KubeObject): void;
  onCancel(): void;
};

const NO_PROBLEMS: readonly Problem[] = [];

export function Editor({ resource, namespace, start, onSaved, onCancel }: Props): VNode {
  const tenant = useTenant();
  const [key] = useState(draftKey);
  const [wasRestored, setWasRestored] = useState(() => readDraft(key) !== undefined);
  const draft = useSignal(useMemo(() => readDraft(key) ?? start, []));
  const [verdict, setVerdict] = useState<Verdict>();
  const [wasMerged, setWasMerged] = useState(false);
  const [mayReplace, setMayReplace] = useState(false);
  const { run, isBusy } = useAction();
  const input = useRef<HTMLTextAreaElement>(null);
  const { text, base, clashes = [] } = draft.value;
  const isCurrent = verdict?.text === text;
  const canSave = isCurrent && Boolean(verdict.hunks?.length) && (mayReplace || clashes.length === 0);
  const problems = useMemo(
    () => (verdict?.hunks ? locate(verdict.text, clashes.map(clashProblem)) : (verdict?.problems ?? NO_PROBLEMS)),
    [verdict],
  );

  useEffect(() => {
    if (input.current) goToLine(input.current, 1);
    return () => {
      hasUnsavedText.value = false;
    };
  }, []);

  function change(next: Draft): void {
    draft.value = next;
    hasUnsavedText.value = next.text !== start.text;
    if (hasUnsavedText.value) keepDraft(key, next);
    else discardDraft(key);
  }

  /** An answer may come long after its request, and must not undo what was typed meanwhile. */
  const isUntouched = (): boolean => draft.value.text === text;

  function finish(ref: ResourceRef, object: KubeObject): void {
    if (isUntouched()) {
      change(start);
      onSaved(ref, object);
      return;
    }
    change({ text: draft.value.text, base: base && object });
    setVerdict({ text, heading: "Saved", problems: [], warnings: ["What you typed since is not saved yet."] });
  }

  async function create(dryRun: boolean): Promise<void> {
    const { verdict, created, rest } = await createAll(tenant, namespace, text, dryRun);
    if (rest !== undefined && isUntouched()) change({ text: rest });
    if (verdict) setVerdict(verdict);
    else if (created[0]) finish(created[0].ref, created[0].object);
  }

  async function update(from: KubeObject, dryRun: boolean): Promise<void> {
    const result = await updateFrom(tenant.client, resource, from, text, dryRun);
    if (result.outcome === "saved") return finish(resource, result.object);
    if (result.outcome === "merged" && isUntouched()) {
      // An earlier clash still stands: its change is part of the base by now, and so is not found again.
      const earlier = clashes.filter(({ path }) => !result.clashes.some((clash) => clash.path.join() === path.join()));
      change({ text: result.verdict.text, base: result.base, clashes: [...earlier, ...result.clashes] });
      setWasMerged(true);
      setMayReplace(false);
    }
    setVerdict(result.verdict);
  }

  function submit(dryRun: boolean): void {
    void run(() =>
      (base ? update(base, dryRun) : create(dryRun)).catch((error) => setVerdict(failureOf(text, text, error, dryRun))),
    );
  }

  function discard(): void {
    change(start);
    setVerdict(undefined);
    setWasRestored(false);
    setWasMerged(false);
  }

  useShortcuts({ "mod+Enter": () => submit(!canSave) });

  return (
    <>
      {wasRestored && (
        <Notice tone="info">
          This is the text that you had not saved.{" "}
          <button type="button" onClick={discard}>
            Discard it
          </button>
        </Notice>
      )}
      <div class="editor">
        <YamlInput
          text={text}
          problems={isCurrent ? problems : NO_PROBLEMS}
          input={input}
          onInput={(typed) => change({ ...draft.value, text: typed })}
        />
        <Preview verdict={verdict} isCurrent={isCurrent} wasMerged={wasMerged}>
          <Problems problems={problems} onChoose={(line) => input.current && goToLine(input.current, line)} />
          {verdict?.hunks && clashes.length > 0 && (
            <label class="check consent">
              <input type="checkbox" checked={mayReplace} onChange={() => setMayReplace(!mayReplace)} />
              Replace their change with mine
            </label>
          )}
        </Preview>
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
          {base ? "Save" : "Create"}
        </button>
      </footer>
    </>
  );
}
