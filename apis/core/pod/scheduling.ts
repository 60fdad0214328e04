import { duplicate, type FieldErrors, invalid, matches, oneOf } from "../../../machinery/field-errors.ts";
import { labelValue, qualifiedName } from "../../../machinery/names.ts";
import { validateLabelSelector } from "../../../machinery/selectors/selector.ts";
import type { Toleration, TopologySpreadConstraint } from "../../generated/core.v1.ts";
import { positive } from "../../shared/checks.ts";
import { among, filled, shape } from "../../shared/combinators.ts";
import { validateLabelKeys, validateMergedKeys } from "./affinity.ts";

export function* validateToleration(toleration: Toleration, field: string): FieldErrors {
  const { key, operator = "Equal", value, effect, tolerationSeconds } = toleration;
  const at = `${field}.operator`;
  yield* matches(key, qualifiedName, `${field}.key`);
  if (!key && operator !== "Exists") {
    yield invalid(
      at,
      operator,
      'operator must be Exists when `key` is empty, which means "match all values and all keys"',
    );
  }
  if (operator === "Equal") yield* matches(value, labelValue, at);
  else if (operator === "Exists" && value) yield invalid(at, value, "value must be empty when `operator` is 'Exists'");
  yield* oneOf(operator, ["Equal", "Exists"], at);
  if (tolerationSeconds !== undefined && effect !== "NoExecute") {
    yield invalid(`${field}.effect`, effect ?? "", "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  yield* oneOf(effect, ["NoSchedule", "PreferNoSchedule", "NoExecute"], `${field}.effect`);
}

const inclusionPolicy = among("Honor", "Ignore");

const spread = shape<TopologySpreadConstraint>(
  {
    maxSkew: positive,
    topologyKey: filled(),
    whenUnsatisfiable: among("DoNotSchedule", "ScheduleAnyway"),
    minDomains: positive,
    nodeAffinityPolicy: inclusionPolicy,
    nodeTaintsPolicy: inclusionPolicy,
    labelSelector: validateLabelSelector,
  },
  function* ({ minDomains, whenUnsatisfiable, matchLabelKeys, labelSelector }, field) {
    if (minDomains !== undefined && whenUnsatisfiable !== "DoNotSchedule") {
      yield invalid(
        `${field}.minDomains`,
        minDomains,
        `can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ${whenUnsatisfiable}`,
      );
    }
    yield* validateLabelKeys(matchLabelKeys, labelSelector, `${field}.matchLabelKeys`);
    yield* validateMergedKeys(matchLabelKeys, labelSelector, field);
  },
);

export function* validateTopologySpread(constraints: readonly TopologySpreadConstraint[], field: string): FieldErrors {
  const pairs = constraints.map(({ topologyKey, whenUnsatisfiable }) => `{${topologyKey}, ${whenUnsatisfiable}}`);
  const lastUse = new Map(pairs.map((pair, i) => [pair, i]));
  for (const [i, constraint] of constraints.entries()) {
    yield* spread(constraint, `${field}[${i}]`);
    if (lastUse.get(pairs[i] ?? "") !== i) yield duplicate(`${field}[${i}].{topologyKey, whenUnsatisfiable}`, pairs[i]);
  }
}
