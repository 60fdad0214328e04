import type { LabelSelector, ObjectMeta } from "./generated/meta.v1.ts";
import { matchesLabelSelector } from "./selectors/selector.ts";

type Aggregable<Rule> = {
  metadata: ObjectMeta;
  rules: Rule[] | null;
  aggregationRule?: { clusterRoleSelectors?: LabelSelector[] };
};

/** The rules of the other ClusterRoles that a role selects, each once. `all` is in order of name. */
export function aggregatedRules<Rule>(role: Aggregable<Rule>, all: readonly Aggregable<Rule>[]): Rule[] {
  const rules = (role.aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) =>
      all.filter(
        ({ metadata }) => metadata.name !== role.metadata.name && matchesLabelSelector(selector, metadata.labels),
      ),
    )
    .flatMap((selected) => selected.rules ?? []);
  return [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
}
