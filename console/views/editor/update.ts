// Writes an edit of one object, and carries it over to the latest version if someone else wrote first.

import type { Client, ResourceRef } from "../../../client/index.ts";
import { encodeYaml } from "../../../machinery/codecs/yaml-encode.ts";
import type { KubeObject } from "../../../machinery/object.ts";
import { diffObjects, withoutBookkeeping } from "../../../machinery/object-diff.ts";
import { hasReason } from "../../../machinery/status.ts";
import { loadListKeys } from "../../model/list-keys.ts";
import type { Clash } from "../../model/merge.ts";
import { differOnlyInStatus, mergeEdits } from "../../model/merge.ts";
import { readObject } from "../../yaml/draft.ts";
import type { Verdict } from "./write.ts";
import { writer } from "./write.ts";

export type Update =
  | { readonly outcome: "previewed"; readonly verdict: Verdict }
  | { readonly outcome: "saved"; readonly object: KubeObject }
  /** Nothing was written. The verdict is that of the merged text. */
  | {
      readonly outcome: "merged";
      readonly verdict: Verdict;
      readonly base: KubeObject;
      readonly clashes: readonly Clash[];
    };

export async function updateFrom(
  client: Client,
  ref: ResourceRef,
  base: KubeObject,
  text: string,
  dryRun: boolean,
): Promise<Update> {
  const write = writer(client, ref);
  async function preview(shown: string, object: KubeObject, from: KubeObject): Promise<Verdict> {
    const { object: result, warnings } = await write(object, from, true);
    return { text: shown, heading: "Dry run", problems: [], hunks: diffObjects(from, result), warnings };
  }
  async function send(object: KubeObject, from: KubeObject): Promise<Update> {
    if (dryRun) return { outcome: "previewed", verdict: await preview(text, object, from) };
    return { outcome: "saved", object: (await write(object, from, false)).object };
  }

  const edited = readObject(text, base);
  try {
    return await send(edited, base);
  } catch (error) {
    if (!hasReason(error, "Conflict")) throw error;
  }
  const listKeys = await loadListKeys(client, ref);
  const latest = await client.resource(ref).get(base);
  if (latest.metadata.uid !== base.metadata.uid)
    throw new Error("The object was deleted and created anew. Discard your text to edit the new one.");
  const { merged, clashes } = mergeEdits(withoutBookkeeping(base), edited, withoutBookkeeping(latest), listKeys);
  // A busy controller would otherwise never let a save through.
  if (!clashes.length && differOnlyInStatus(base, latest)) return send(merged, latest);
  return { outcome: "merged", verdict: await preview(encodeYaml(merged), merged, latest), base: latest, clashes };
}
