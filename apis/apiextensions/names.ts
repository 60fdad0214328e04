import { compareTexts } from "../../machinery/text.ts";
import type { CustomResourceDefinitionNames as Names } from "../generated/apiextensions.v1.ts";
import type { DefinitionView } from "./view.ts";

/** A CRD with the names that are its due. */
export type Settlement = {
  readonly view: DefinitionView;
  readonly accepted: Names;
  readonly conflict?: { readonly reason: string; readonly message: string };
};

/** Kinds compete with kinds, and all other names with each other. */
const SLOTS = [
  ["plural", "resource", "PluralConflict"],
  ["singular", "resource", "SingularConflict"],
  ["shortNames", "resource", "ShortNamesConflict"],
  ["kind", "kind", "KindConflict"],
  ["listKind", "kind", "ListKindConflict"],
] as const;

function listed(names: string | string[] | undefined): string[] {
  return Array.isArray(names) ? names : names ? [names] : [];
}

/**
 * Shares out the names of one group. A CRD keeps what it holds, and a free name goes to the oldest that asks.
 * Serving and the CRDs' status both follow from this, so a CRD is served before its status says so.
 */
export function settleNames(group: readonly DefinitionView[]): Settlement[] {
  const claimants = group.toSorted((a, b) => compareTexts(a.createdAt + a.name, b.createdAt + b.name));
  const holders = { resource: new Map<string, string>(), kind: new Map<string, string>() };
  for (const { name, accepted } of claimants)
    for (const [slot, space] of SLOTS) for (const held of listed(accepted[slot])) holders[space].set(held, name);

  return claimants.map((view) => {
    const { name, requested, accepted: before } = view;
    let accepted: Names = { ...before, categories: requested.categories };
    let conflict: Settlement["conflict"];
    for (const [slot, space, reason] of SLOTS) {
      const held = new Set(listed(before[slot]));
      const wanted = listed(requested[slot]);
      const taken = wanted.filter((one) => !held.has(one) && (holders[space].get(one) ?? name) !== name);
      if (taken.length) {
        conflict = { reason, message: taken.map((one) => `"${one}" is already in use`).join(", ") };
        continue;
      }
      accepted = { ...accepted, [slot]: requested[slot] };
      for (const one of wanted) holders[space].set(one, name);
    }
    return { view, accepted, conflict };
  });
}
