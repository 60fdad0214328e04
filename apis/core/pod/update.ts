import { disallowed, type FieldErrors, invalid } from "../../../machinery/field-errors.ts";
import { deepEqual, own, printJson } from "../../../machinery/json.ts";
import type {
  Affinity,
  Container,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  Pod,
  PodSpec,
  Toleration,
} from "../../generated/core.v1.ts";
import { CONTAINER_APPARMOR, MIRROR } from "./annotations.ts";

const TERMS = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";

export function* validateFixedAnnotations({ metadata: next }: Pod, { metadata: previous }: Pod): FieldErrors {
  for (const key of Object.keys({ ...previous.annotations, ...next.annotations })) {
    if (key !== MIRROR && !key.startsWith(CONTAINER_APPARMOR)) continue;
    if (own(next.annotations, key) === own(previous.annotations, key)) continue;
    const noun = key === MIRROR ? "mirror pod annotation" : "AppArmor annotations";
    yield disallowed(`metadata.annotations[${key}]`, `may not add, remove or update ${noun}`);
  }
}

function* validateDeadline(
  { activeDeadlineSeconds: next }: PodSpec,
  { activeDeadlineSeconds: previous }: PodSpec,
): FieldErrors {
  if (previous === undefined) return;
  const field = "spec.activeDeadlineSeconds";
  if (next === undefined) yield invalid(field, null, "must not update from a positive integer to nil value");
  else if (next > previous) yield invalid(field, next, "must be less than or equal to previous value");
}

function* validateTolerationsKept(next: PodSpec, previous: PodSpec): FieldErrors {
  const identify = ({ key, operator, value, effect }: Toleration): string => printJson([key, operator, value, effect]);
  const kept = new Set(next.tolerations?.map(identify));
  if (previous.tolerations?.some((toleration) => !kept.has(identify(toleration)))) {
    yield disallowed("spec.tolerations", "existing toleration can not be modified except its tolerationSeconds");
  }
}

function* validateNoNewGates(next: PodSpec, previous: PodSpec): FieldErrors {
  const known = new Set(previous.schedulingGates?.map(({ name }) => name));
  for (const [i, { name }] of (next.schedulingGates ?? []).entries()) {
    if (!known.has(name))
      yield disallowed(
        `spec.schedulingGates[${i}].name`,
        `only deletion is allowed, but found new scheduling gate '${name}'`,
      );
  }
}

function requiredTerms({ affinity }: PodSpec): NodeSelectorTerm[] {
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
}

function startsWith(next: NodeSelectorRequirement[] = [], previous: NodeSelectorRequirement[] = []): boolean {
  return deepEqual(next.slice(0, previous.length), previous);
}

/** While a pod is gated, its choice of nodes may narrow. */
function* validateNarrowing(next: PodSpec, previous: PodSpec): FieldErrors {
  if (Object.entries(previous.nodeSelector ?? {}).some(([key, value]) => own(next.nodeSelector, key) !== value)) {
    yield invalid(
      "spec.nodeSelector",
      next.nodeSelector,
      "only additions to spec.nodeSelector are allowed (no mutations or deletions)",
    );
  }
  const terms = requiredTerms(next);
  const before = requiredTerms(previous);
  if (before.length && before.length !== terms.length) {
    return yield invalid(TERMS, terms, "no additions/deletions to non-empty NodeSelectorTerms list are allowed");
  }
  for (const [i, { matchExpressions, matchFields }] of before.entries()) {
    const term = terms[i] ?? {};
    const wasEmpty = !matchExpressions && !matchFields;
    const isNarrower = startsWith(term.matchExpressions, matchExpressions) && startsWith(term.matchFields, matchFields);
    if (wasEmpty ? !deepEqual(term, {}) : !isNarrower)
      yield invalid(`${TERMS}[${i}]`, term, "only additions are allowed (no mutations or deletions)");
  }
}

export function withoutNodeAffinity(affinity: Affinity | undefined): Affinity {
  return { ...affinity, nodeAffinity: undefined };
}

function fixedPart(spec: PodSpec, isGated: boolean): PodSpec {
  const withoutImage = (container: Container): Container => ({ ...container, image: undefined });
  return {
    ...spec,
    containers: spec.containers?.map(withoutImage) ?? null,
    initContainers: spec.initContainers?.map(withoutImage),
    activeDeadlineSeconds: undefined,
    tolerations: undefined,
    schedulingGates: undefined,
    ...(isGated && { nodeSelector: undefined, affinity: withoutNodeAffinity(spec.affinity) }),
  };
}

export function* validatePodUpdate(pod: Pod, old: Pod): FieldErrors {
  const { spec: next } = pod;
  const { spec: previous } = old;
  yield* validateFixedAnnotations(pod, old);
  for (const list of ["containers", "initContainers"] as const) {
    if (next[list]?.length !== previous[list]?.length)
      return yield disallowed(`spec.${list}`, "pod updates may not add or remove containers");
  }
  const deadlineFaults = [...validateDeadline(next, previous)];
  yield* deadlineFaults;
  if (deadlineFaults.length && next.activeDeadlineSeconds !== undefined) return;
  yield* validateTolerationsKept(next, previous);
  yield* validateNoNewGates(next, previous);

  const isGated = previous.schedulingGates !== undefined;
  if (isGated) yield* validateNarrowing(next, previous);
  if (deepEqual(fixedPart(next, isGated), fixedPart(previous, isGated))) return;
  yield disallowed(
    "spec",
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)",
  );
}
