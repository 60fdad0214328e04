// How webhooks, policies and bindings say which requests they want.
import { type FieldErrors, invalid, matches, oneOf, required, tooMany } from "../../machinery/field-errors.ts";
import { pathSegment, qualifiedName } from "../../machinery/names.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import type { MatchCondition, MatchResources, NamedRuleWithOperations } from "../generated/admissionregistration.v1.ts";
import { checkEach, requiredText, uniqueness } from "../shared/checks.ts";
import { type Compiler, validateExpression } from "./expressions.ts";

export const ADMISSION_GROUP = "admissionregistration.k8s.io";
export const FAILURE_POLICIES: readonly string[] = ["Fail", "Ignore"];

const MAX_CONDITIONS = 64;

type Selection = Pick<MatchResources, "matchPolicy" | "namespaceSelector" | "objectSelector">;

export function withSelectionDefaults<T extends Selection>(selection: T): T {
  const { matchPolicy = "Equivalent", namespaceSelector = {}, objectSelector = {} } = selection;
  return { ...selection, matchPolicy, namespaceSelector, objectSelector };
}

export function withScopes(rules: NamedRuleWithOperations[] | undefined): NamedRuleWithOperations[] | undefined {
  return rules?.map((rule) => ({ ...rule, scope: rule.scope ?? "*" }));
}

export function withMatchDefaults(match: MatchResources): MatchResources {
  return {
    ...withSelectionDefaults(match),
    resourceRules: withScopes(match.resourceRules),
    excludeResourceRules: withScopes(match.excludeResourceRules),
  };
}

function* validateChoices(choices: string[] | undefined, noun: string, field: string, all = "*"): FieldErrors {
  if (!choices?.length) yield required(field);
  else if (choices.length > 1 && choices.includes(all))
    yield invalid(field, choices, `if '${all}' is present, must not specify other ${noun}`);
}

/** Like Kubernetes, this sees an overlap only where the wildcard comes first. */
function* validateResources(resources: string[] = [], field: string): FieldErrors {
  yield* validateChoices(resources, "resources", field, "*/*");
  const earlier = new Set<string>();
  for (const [i, entry] of resources.entries()) {
    if (!entry) yield required(`${field}[${i}]`);
    const slash = entry.indexOf("/");
    if (slash < 0) continue;
    for (const wildcard of [`${entry.slice(0, slash)}/*`, `*${entry.slice(slash)}`])
      if (earlier.has(wildcard))
        yield invalid(`${field}[${i}]`, entry, `if '${wildcard}' is present, must not specify ${entry}`);
    earlier.add(entry);
  }
  if (resources.includes("*") && resources.findLast((entry) => entry && !entry.includes("/")) !== "*")
    yield invalid(field, resources, "if '*' is present, must not specify other resources without subresources");
}

export function* validateRule(rule: NamedRuleWithOperations, field: string): FieldErrors {
  const unique = uniqueness();
  yield* checkEach(rule.resourceNames, `${field}.resourceNames`, (name, at) => [
    ...matches(name, pathSegment, at),
    ...unique(name, at),
  ]);
  yield* validateChoices(rule.operations, "operations", `${field}.operations`);
  yield* checkEach(rule.operations, `${field}.operations`, (operation, at) =>
    oneOf(operation, ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"], at),
  );
  yield* validateChoices(rule.apiGroups, "API groups", `${field}.apiGroups`);
  yield* validateChoices(rule.apiVersions, "API versions", `${field}.apiVersions`);
  yield* checkEach(rule.apiVersions, `${field}.apiVersions`, (version, at) => (version ? [] : [required(at)]));
  yield* validateResources(rule.resources, `${field}.resources`);
  yield* oneOf(rule.scope, ["*", "Cluster", "Namespaced"], `${field}.scope`);
}

export function* validateSelection(selection: Selection, field: string): FieldErrors {
  yield* oneOf(selection.matchPolicy, ["Equivalent", "Exact"], `${field}.matchPolicy`);
  yield* validateLabelSelector(selection.namespaceSelector, `${field}.namespaceSelector`);
  yield* validateLabelSelector(selection.objectSelector, `${field}.objectSelector`);
}

export function* validateMatch(match: MatchResources, field: string): FieldErrors {
  yield* validateSelection(match, field);
  yield* checkEach(match.resourceRules, `${field}.resourceRules`, validateRule);
  yield* checkEach(match.excludeResourceRules, `${field}.excludeResourceRules`, validateRule);
}

export function* validateConditions(conditions: MatchCondition[] = [], compiler: Compiler, field: string): FieldErrors {
  if (conditions.length > MAX_CONDITIONS) yield tooMany(field, conditions.length, MAX_CONDITIONS);
  const unique = uniqueness();
  yield* checkEach(conditions, field, function* ({ name, expression }, at) {
    yield* validateExpression(compiler.compile("condition", expression), `${at}.expression`);
    yield* requiredText(name, qualifiedName, `${at}.name`);
    if (name) yield* unique(name, `${at}.name`);
  });
}
