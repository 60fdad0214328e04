import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, required, type TextRule } from "../../machinery/field-errors.ts";
import { own } from "../../machinery/json.ts";
import { defineResource } from "../define.ts";
import type { ResourceQuota, ScopedResourceSelectorRequirement } from "../generated/core.v1.ts";
import { type ResourceList, roundedToMilli } from "./pod/resource-list.ts";
import { isStandardQuota, resourceName, validateAmount } from "./resource-names.ts";

const OF_PODS = /^(?:pods|(?:requests\.|limits\.)?(?:cpu|memory))$/;

/** The standard resources that a quota of each scope can limit. */
const SCOPES: Readonly<Record<string, RegExp>> = {
  Terminating: OF_PODS,
  NotTerminating: OF_PODS,
  BestEffort: /^pods$/,
  NotBestEffort: OF_PODS,
  PriorityClass: OF_PODS,
  CrossNamespacePodAffinity: OF_PODS,
  VolumeAttributesClass: /^(?:persistentvolumeclaims|requests\.storage)$/,
};

const quotaName: TextRule = (name) =>
  name.includes("/") || isStandardQuota(name)
    ? resourceName(name)
    : [...resourceName(name), "must be a standard resource for quota"];

function* validateAmounts(list: ResourceList = {}, field: string): FieldErrors {
  for (const [name, quantity] of Object.entries(list)) {
    yield* matches(name, quotaName, `${field}[${name}]`);
    yield* validateAmount(name, quantity, `${field}[${name}]`);
  }
}

function* validateScopes(scopes: string[], hard: ResourceList, field: string, nameField = field): FieldErrors {
  const limited = Object.keys(hard).filter(isStandardQuota);
  const named = new Set(scopes);
  for (const scope of named) {
    const covered = own(SCOPES, scope);
    if (!covered) yield invalid(nameField, scope, "unsupported scope");
    else if (limited.some((name) => !covered.test(name)))
      yield invalid(field, scopes, "unsupported scope applied to resource");
    if (covered && named.has(`Not${scope}`) && own(SCOPES, `Not${scope}`))
      yield invalid(field, scopes, "conflicting scopes");
  }
}

function* validateRequirement(
  { scopeName, operator, values }: ScopedResourceSelectorRequirement,
  field: string,
): FieldErrors {
  if (own(SCOPES, scopeName) && !scopeName.endsWith("Class") && operator !== "Exists")
    yield invalid(`${field}.operator`, operator, `must be 'Exists' when scope is ${scopeName}`);
  if (operator === "In" || operator === "NotIn") {
    if (!values)
      yield required(
        `${field}.values`,
        "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
      );
  } else if (operator !== "Exists" && operator !== "DoesNotExist")
    yield invalid(`${field}.operator`, operator, "not a valid selector operator");
  else if (values)
    yield invalid(
      `${field}.values`,
      values,
      "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
    );
}

function* validate({ spec: { hard = {}, scopes = [], scopeSelector } }: ResourceQuota): FieldErrors {
  yield* validateAmounts(hard, "spec.hard");
  yield* validateScopes(scopes, hard, "spec.scopes");
  const requirements = scopeSelector?.matchExpressions ?? [];
  const field = "spec.scopeSelector.matchExpressions";
  yield* validateScopes(
    requirements.map(({ scopeName }) => scopeName),
    hard,
    field,
    `${field}.scopeName`,
  );
  for (const requirement of requirements) yield* validateRequirement(requirement, field);
}

function validateUpdate({ spec: { scopes } }: ResourceQuota, previous: ResourceQuota): FieldErrors {
  const changed = new Set(scopes).symmetricDifference(new Set(previous.spec.scopes));
  return changed.size ? [invalid("spec.scopes", scopes, "field is immutable")] : [];
}

function describeUsage({ status: { hard = {}, used } }: ResourceQuota, ofLimits: boolean): string {
  const names = Object.keys(hard).filter((name) => name.startsWith("limits.") === ofLimits);
  return names
    .sort()
    .map((name) => `${name}: ${own(used, name) ?? 0}/${hard[name]}`)
    .join(", ");
}

export const resourceQuotas = defineResource<ResourceQuota>({
  group: "",
  kind: "ResourceQuota",
  names: { plural: "resourcequotas", short: ["quota"] },
  scope: "Namespaced",
  returnsDeleted: true,
  subresources: {
    status: {
      validateUpdate: ({ status }) => [
        ...validateAmounts(status.hard, "status.hard"),
        ...validateAmounts(status.used, "status.used"),
      ],
    },
  },

  defaults: ({ spec, status, ...quota }) => ({
    ...quota,
    spec: { ...spec, hard: roundedToMilli(spec.hard) },
    status: { hard: roundedToMilli(status.hard), used: roundedToMilli(status.used) },
  }),
  validate,
  validateUpdate,

  configurationView: ({ spec }) => spec,
  columns: [
    column("Request", (quota) => describeUsage(quota, false)),
    column("Limit", (quota) => describeUsage(quota, true)),
    age,
  ],
});
