import { disallowed, type FieldErrors, invalid, matches, required } from "../../../machinery/field-errors.ts";
import type { LabelSelector } from "../../../machinery/generated/meta.v1.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../../machinery/names.ts";
import { validateLabelSelector } from "../../../machinery/selectors/selector.ts";
import type {
  Affinity,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodAffinity,
  PodAffinityTerm,
} from "../../generated/core.v1.ts";
import { eachMatches } from "../../shared/checks.ts";
import {
  all,
  between,
  each,
  eachBlamingList,
  filled,
  needs,
  type Rule,
  renamed,
  shape,
  text,
} from "../../shared/combinators.ts";

function* validateNodeExpression({ key, operator, values = [] }: NodeSelectorRequirement, field: string): FieldErrors {
  const at = `${field}.values`;
  if (operator === "In" || operator === "NotIn") {
    if (!values.length) yield required(at, "must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === "Exists" || operator === "DoesNotExist") {
    if (values.length) yield disallowed(at, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (operator === "Gt" || operator === "Lt") {
    if (values.length !== 1) yield required(at, "must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else yield invalid(`${field}.operator`, operator, "not a valid selector operator");
  yield* matches(key, qualifiedName, `${field}.key`);
}

function* validateNodeField({ key, operator, values = [] }: NodeSelectorRequirement, field: string): FieldErrors {
  if (operator !== "In" && operator !== "NotIn")
    yield invalid(`${field}.operator`, operator, "not a valid selector operator");
  else if (values.length !== 1) {
    yield required(
      `${field}.values`,
      "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
    );
  }
  if (key === "metadata.name") yield* eachMatches(values, dnsSubdomain, `${field}.values`);
  else yield invalid(`${field}.key`, key, "not a valid field selector key");
}

const preferredNodes = shape<NodeSelectorTerm>({
  matchExpressions: each(validateNodeExpression),
  matchFields: each(validateNodeField),
});

/** Unlike a preference, a requirement may only name values that a label can have. */
const requiredNodes = shape<NodeSelectorTerm>(
  { matchExpressions: each(shape({ values: each(text(labelValue)) })) },
  preferredNodes,
);

export const nodeSelector: Rule<NodeSelector> = shape(
  { nodeSelectorTerms: each(requiredNodes) },
  needs("nodeSelectorTerms"),
);

/** Keys whose values in the pod's own labels are added to a selector. */
export function* validateLabelKeys(
  keys: readonly string[] | undefined,
  selector: LabelSelector | undefined,
  field: string,
): FieldErrors {
  if (keys && !selector) yield disallowed(field, "must not be specified when labelSelector is not set");
  else yield* eachMatches(keys, qualifiedName, field);
}

/** A key may be in the selector once, since a pod's own value is merged in there, but not twice. */
export function* validateMergedKeys(
  keys: readonly string[] | undefined,
  selector: LabelSelector | undefined,
  field: string,
): FieldErrors {
  if (!keys) return;
  const positions = new Map(keys.map((key, i) => [key, i]));
  const seen = new Set(Object.keys(selector?.matchLabels ?? {}));
  for (const { key } of selector?.matchExpressions ?? []) {
    if (positions.has(key) && seen.has(key)) {
      yield invalid(`${field}[${positions.get(key)}]`, key, "exists in both matchLabelKeys and labelSelector");
    }
    seen.add(key);
  }
}

const podTerm = shape<PodAffinityTerm>(
  {
    labelSelector: validateLabelSelector,
    namespaceSelector: validateLabelSelector,
    namespaces: renamed("namespace", eachBlamingList(text(dnsLabel))),
    topologyKey: all(filled(), text(qualifiedName)),
  },
  function* ({ matchLabelKeys, mismatchLabelKeys, labelSelector }, field) {
    yield* validateLabelKeys(matchLabelKeys, labelSelector, `${field}.matchLabelKeys`);
    yield* validateLabelKeys(mismatchLabelKeys, labelSelector, `${field}.mismatchLabelKeys`);
    yield* validateMergedKeys(matchLabelKeys, labelSelector, field);
    const mismatched = new Set(mismatchLabelKeys);
    for (const [i, key] of (matchLabelKeys ?? []).entries()) {
      if (mismatched.has(key))
        yield invalid(`${field}.matchLabelKeys[${i}]`, key, "exists in both matchLabelKeys and mismatchLabelKeys");
    }
  },
);

const weight = between(1, 100);

const podAffinity = shape<PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: each(podTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(shape({ weight, podAffinityTerm: podTerm })),
});

export const affinity: Rule<Affinity> = shape({
  nodeAffinity: shape({
    requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
    preferredDuringSchedulingIgnoredDuringExecution: each(shape({ weight, preference: preferredNodes })),
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});
