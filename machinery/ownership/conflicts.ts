import { StatusError } from "../status.ts";
import { compareTexts } from "../text.ts";
import { identityOf, type Owner, owning } from "./entries.ts";
import { difference, type FieldSet, intersection, pathsOf } from "./field-set.ts";
import { describeStep } from "./topology.ts";
import type { Stake } from "./update.ts";

/** Bounds the answer to an apply that conflicts on every key of a large map. */
const MAX_CONFLICTS = 1000;

function describeOwner({ manager = "", operation, apiVersion, subresource }: Owner): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return `${JSON.stringify(manager)}${through}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
}

/** Throws a 409 if the write changes fields that others own, the `excused` ones aside. */
export function assertNoConflicts(stakes: readonly Stake[], excused: FieldSet): void {
  const rivals = stakes
    .flatMap(({ owner, changes }) => owning(owner, difference(intersection(owner.fieldsV1, changes.written), excused)))
    .sort((a, b) => compareTexts(identityOf(a), identityOf(b)));
  if (!rivals.length) return;

  const causes: { reason: string; message: string; field: string }[] = [];
  const lines: string[] = [];
  for (const rival of rivals) {
    lines.push(`conflicts with ${describeOwner(rival)}:`);
    for (const path of pathsOf(rival.fieldsV1)) {
      if (causes.length === MAX_CONFLICTS) break;
      const field = path.map(describeStep).join("");
      causes.push({ reason: "FieldManagerConflict", message: `conflict with ${describeOwner(rival)}`, field });
      lines.push(`- ${field}`);
    }
  }
  const only = causes.length === 1 ? causes[0] : undefined;
  const summary = only
    ? `1 conflict: ${only.message}: ${only.field}`
    : `${causes.length} conflicts: ${lines.join("\n")}`;
  throw new StatusError(409, "Conflict", `Apply failed with ${summary}`, { causes });
}
