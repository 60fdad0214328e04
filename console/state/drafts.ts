// What has been typed into an editor and not saved. It outlives the editor, the session and a reload of the tab.

import { parseJson, printJson } from "../../machinery/json.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Clash } from "../model/merge.ts";
import { parameter, route } from "./route.ts";

/** `base` is the object that the text was made from, and is absent for a new one. */
export type Draft = {
  readonly text: string;
  readonly base?: KubeObject;
  /** Others' changes that saving the text would replace. */
  readonly clashes?: readonly Clash[];
};

const PREFIX = "edgeplane.draft ";
const inMemory = new Map<string, Draft>();

/** While any draft is in memory alone, closing or reloading the tab asks first. */
addEventListener("beforeunload", (event) => {
  if ([...inMemory.keys()].some((key) => sessionStorage.getItem(PREFIX + key) === null)) event.preventDefault();
});

/** Of the object in the address, or of a new one of its kind. */
export function draftKey(): string {
  const { tenant, resource, name } = route.value;
  return JSON.stringify([tenant, resource, name, name && (parameter("namespace") || "default")]);
}

export function readDraft(key: string): Draft | undefined {
  const stored = sessionStorage.getItem(PREFIX + key);
  return inMemory.get(key) ?? (stored === null ? undefined : parseJson<Draft>(stored));
}

/** Browsers write `sessionStorage` to disk, so a Secret stays out of it. */
export function keepDraft(key: string, draft: Draft): void {
  discardDraft(key);
  inMemory.set(key, draft);
  if (route.value.resource === "secrets" || /\bkind["']?:\s*["']?Secret\b|\bstringData\b/.test(draft.text)) return;
  try {
    sessionStorage.setItem(PREFIX + key, printJson(draft));
  } catch {
    // The storage is full, and the draft is still in memory.
  }
}

export function discardDraft(key: string): void {
  inMemory.delete(key);
  sessionStorage.removeItem(PREFIX + key);
}
