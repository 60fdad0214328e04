// Objects and their revisions as people read them, for the command and the console alike.

import { type StructuredPatchHunk, structuredPatch } from "diff";
import { encodeYaml } from "./codecs/yaml-encode.ts";
import type { ObjectRevision } from "./history.ts";
import { deepEqual, type Json } from "./json.ts";
import { type KubeObject, withMetadata } from "./object.ts";

export type Hunk = StructuredPatchHunk;

/** A revision with the object that it replaced. For the oldest, that is unknown unless it is a creation. */
export type Step = ObjectRevision & { readonly before: KubeObject | undefined };

/** The search takes time with the square of this. Past it, the whole text is shown as replaced. */
const MAX_EDITS = 2000;

/** Without what every write changes. */
export function withoutBookkeeping(object: KubeObject): KubeObject {
  return withMetadata(object, { managedFields: undefined, resourceVersion: undefined });
}

export function readableYaml(object: KubeObject | undefined): string {
  return object ? encodeYaml(withoutBookkeeping(object)) : "";
}

export function diffObjects(before: KubeObject | undefined, after: KubeObject | undefined): Hunk[] {
  const [old, next] = [readableYaml(before), readableYaml(after)];
  const patch = old && next && structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MAX_EDITS });
  if (patch) return patch.hunks;
  const [removed, added] = [marked(old, "-"), marked(next, "+")];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: removed.concat(added) }];
}

function marked(text: string, mark: string): string[] {
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => mark + line);
}

/** Takes and gives revisions newest first. */
export function stepsOf(revisions: readonly ObjectRevision[]): Step[] {
  return revisions.map((revision, i) => ({ ...revision, before: revisions[i + 1]?.object }));
}

/** Whether the step is only the oldest state that is known, with nothing to compare it to. */
export function isBaseline({ type, before }: Step): boolean {
  return type !== "ADDED" && !before;
}

/** The field manager whose entry the step touched last. Entries tell whole seconds, so a quick repeat leaves no trace. */
export function managerOf({ object, before }: Step): string | undefined {
  const known = (before?.metadata.managedFields ?? []) as Json[];
  return (object?.metadata.managedFields ?? [])
    .filter((entry) => !known.some((old) => deepEqual(old, entry as Json)))
    .toSorted((a, b) => (a.time ?? "").localeCompare(b.time ?? ""))
    .at(-1)?.manager;
}
