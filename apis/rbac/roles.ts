import { type FieldErrors, invalid, required } from "../../machinery/field-errors.ts";
import { pathSegment } from "../../machinery/names.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { defineResource } from "../define.ts";
import * as defaults from "../generated/default-roles.ts";
import type { AggregationRule, ClusterRole, PolicyRule, Role } from "../generated/rbac.v1.ts";
import { checkEach } from "../shared/checks.ts";
import { defaultsFrom } from "./bootstrap.ts";

export const RBAC_GROUP = "rbac.authorization.k8s.io";

function* validateRule(
  { verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule,
  isNamespaced: boolean,
  field: string,
): FieldErrors {
  if (!verbs?.length) yield required(`${field}.verbs`, "verbs must contain at least one value");
  if (nonResourceURLs) {
    const at = `${field}.nonResourceURLs`;
    if (isNamespaced) yield invalid(at, nonResourceURLs, "namespaced rules cannot apply to non-resource URLs");
    if (apiGroups || resources || resourceNames)
      yield invalid(at, nonResourceURLs, "rules cannot apply to both regular resources and non-resource URLs");
    return;
  }
  if (!apiGroups) yield required(`${field}.apiGroups`, "resource rules must supply at least one api group");
  if (!resources) yield required(`${field}.resources`, "resource rules must supply at least one resource");
}

function* validateAggregation({ clusterRoleSelectors }: AggregationRule): FieldErrors {
  const field = "aggregationRule.clusterRoleSelectors";
  if (!clusterRoleSelectors)
    yield required(field, "at least one clusterRoleSelector required if aggregationRule is non-nil");
  yield* checkEach(clusterRoleSelectors, field, function* (selector, at) {
    const errors = [...validateLabelSelector(selector, at)];
    yield* errors;
    if (errors.length) yield invalid(at, selector, "invalid label selector");
  });
}

const common = {
  group: RBAC_GROUP,
  nameRule: pathSegment,
  createsOnUpdate: true,
  configurationView: ({ rules }: Role): PolicyRule[] => rules ?? [],
};

export const roles = defineResource<Role>({
  ...common,
  kind: "Role",
  names: { plural: "roles" },
  scope: "Namespaced",
  validate: ({ rules }) => checkEach(rules, "rules", (rule, at) => validateRule(rule, true, at)),
  bootstrapObjects: defaultsFrom(defaults.roles),
});

export const clusterRoles = defineResource<ClusterRole>({
  ...common,
  kind: "ClusterRole",
  names: { plural: "clusterroles" },
  scope: "Cluster",
  *validate({ rules, aggregationRule }) {
    yield* checkEach(rules, "rules", (rule, at) => validateRule(rule, false, at));
    if (aggregationRule) yield* validateAggregation(aggregationRule);
  },
  bootstrapObjects: defaultsFrom(defaults.clusterRoles),
});
