import { type FieldErrors, matches, type TextRule } from "../../machinery/field-errors.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import { qualifiedName } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { GroupKind } from "../../machinery/status.ts";

const STANDARD = ["kubernetes", ORPHAN_FINALIZER, FOREGROUND_FINALIZER];
const LENIENT_GROUPS = ["admissionregistration", "apiextensions", "apiregistration", "coordination", "node", "policy"];

const prefixedOrStandard: TextRule = (text) =>
  isQualifiedFinalizer(text) ? [] : ["name is neither a standard finalizer name nor is it fully qualified"];

export function isQualifiedFinalizer(text: string): boolean {
  return text.includes("/") || STANDARD.includes(text);
}

export const finalizerName: TextRule = (text) => [...qualifiedName(text), ...prefixedOrStandard(text)];

/** Most built-in kinds want a domain before any finalizer that is not Kubernetes' own. */
export function validateFinalizerPrefixes(
  { group, kind }: GroupKind,
  { metadata: { finalizers } }: KubeObject,
): FieldErrors {
  if (!finalizers || (!group && kind === "Event") || LENIENT_GROUPS.includes(group.replace(".k8s.io", ""))) return [];
  return finalizers.flatMap((name, i) => matches(name, prefixedOrStandard, `metadata.finalizers[${i}]`));
}
