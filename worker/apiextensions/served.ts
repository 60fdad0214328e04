// A custom kind as a resource, whether a CRD defines it or an export.

import type { Outline, VersionView } from "../../apis/apiextensions/view.ts";
import { apiVersionOf } from "../../machinery/object.ts";
import { ALL_VERBS, type Resource } from "../../machinery/resource.ts";
import type { ResourceSummary } from "../../machinery/resource-summary.ts";
import { compareTexts } from "../../machinery/text.ts";
import { compareVersions } from "../../machinery/versions.ts";
import type { Call } from "../contracts/call.ts";
import type { Egress } from "../egress/egress.ts";
import type { Compiled } from "./compile.ts";
import { conversionOf } from "./conversion.ts";

/** One version of one kind, as far as the configuration tells. */
export type CustomSummary = ResourceSummary & Pick<Resource, "listKind">;

export function summaryOf(outline: Outline, version: VersionView, names = outline.requested): CustomSummary {
  const { group, isNamespaced, requested } = outline;
  const { kind, listKind = `${kind}List`, singular = "", shortNames, categories } = names;
  return {
    ...{ group, version: version.name, apiVersion: apiVersionOf(group, version.name) },
    ...{ kind, listKind, plural: requested.plural, singular, shortNames, categories, isNamespaced },
    verbs: ALL_VERBS,
    definedBy: outline.name,
    storageApiVersion: apiVersionOf(group, outline.storageVersion),
    subresources: version.hasStatus && { status: {} },
    scale: version.hasScale,
  };
}

export function inDiscoveryOrder(
  { summary: a }: { summary: CustomSummary },
  { summary: b }: { summary: CustomSummary },
): number {
  return compareTexts(a.group, b.group) || compareVersions(a.version, b.version) || compareTexts(a.plural, b.plural);
}

export function customResource(
  egress: Egress,
  call: Call,
  summary: CustomSummary,
  definition: Compiled | undefined,
  definer: Pick<Resource, "definedBy" | "preconditions" | "createRefusal">,
): Resource | undefined {
  const strategy = definition?.versions.get(summary.apiVersion);
  if (!definition || !strategy) return undefined;
  return {
    ...summary,
    ...strategy,
    ...definer,
    definedBy: definer.definedBy,
    scale: strategy.scale,
    conversion: conversionOf(egress, call, summary, definition),
    schemaVersion: definition.schemaVersion,
  };
}
