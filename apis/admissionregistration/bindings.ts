import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, matches, oneOf, required } from "../../machinery/field-errors.ts";
import type { LabelSelector } from "../../machinery/generated/meta.v1.ts";
import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import { validateLabelSelector } from "../../machinery/selectors/selector.ts";
import { defineResource } from "../define.ts";
import type {
  ParamRef,
  ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicyBindingSpec,
} from "../generated/admissionregistration.v1.ts";
import { checkEach, requiredOneOf, requiredText, uniqueness } from "../shared/checks.ts";
import { UNSET } from "../shared/columns.ts";
import { ADMISSION_GROUP, validateMatch, withMatchDefaults } from "./matching.ts";

export type BindingView = ValidatingAdmissionPolicyBindingSpec & { name: string };

function* validateParamRef({ name, selector, parameterNotFoundAction }: ParamRef, field: string): FieldErrors {
  yield* matches(name, pathSegment, `${field}.name`);
  yield* validateLabelSelector(selector, `${field}.selector`);
  if (name && selector) {
    for (const key of ["name", "selector"])
      yield disallowed(`${field}.${key}`, "name and selector are mutually exclusive");
  }
  if (!name && !selector) yield required(field, "one of name or selector must be specified");
  yield* requiredOneOf(parameterNotFoundAction, ["Deny", "Allow"], `${field}.parameterNotFoundAction`);
}

function* validateActions(actions: string[] = [], field: string): FieldErrors {
  const unique = uniqueness();
  yield* checkEach(actions, field, (action, at) => [
    ...oneOf(action, ["Audit", "Deny", "Warn"], at),
    ...unique(action, at),
  ]);
  if (actions.includes("Deny") && actions.includes("Warn"))
    yield invalid(field, actions, "must not contain both Deny and Warn");
  if (actions.length === 0) yield required(field, "at least one validation action is required");
}

/** In this one column, Kubernetes shows a selector as Go prints it. */
function describeSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const labels = Object.keys(matchLabels)
    .sort()
    .map((key) => `${key}: ${matchLabels[key]},`);
  const terms = matchExpressions.map(
    ({ key, operator, values = [] }) =>
      `LabelSelectorRequirement{Key:${key},Operator:${operator},Values:[${values.join(" ")}],},`,
  );
  return `&LabelSelector{MatchLabels:map[string]string{${labels.join("")}},MatchExpressions:[]LabelSelectorRequirement{${terms.join("")}},}`;
}

function describeParams({ name, namespace, selector }: ParamRef): string {
  return name ? `${namespace ?? "*"}/${name}` : describeSelector(selector ?? {});
}

export const validatingAdmissionPolicyBindings = defineResource<ValidatingAdmissionPolicyBinding>({
  group: ADMISSION_GROUP,
  kind: "ValidatingAdmissionPolicyBinding",
  names: { plural: "validatingadmissionpolicybindings", categories: ["api-extensions"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  generationOf: ({ spec }) => spec,
  configurationView: ({ metadata: { name = "" }, spec }): BindingView => ({ name, ...spec }),
  defaults(binding) {
    const { matchResources: match } = binding.spec;
    return { ...binding, spec: { ...binding.spec, matchResources: match && withMatchDefaults(match) } };
  },
  *validate({ spec: { policyName, paramRef, matchResources, validationActions } }) {
    yield* requiredText(policyName, dnsSubdomain, "spec.policyName");
    if (paramRef) yield* validateParamRef(paramRef, "spec.paramRef");
    if (matchResources) yield* validateMatch(matchResources, "spec.matchResources");
    yield* validateActions(validationActions, "spec.validationActions");
  },
  columns: [
    column("PolicyName", ({ spec }) => spec.policyName ?? ""),
    column("ParamRef", ({ spec: { paramRef } }) => (paramRef ? describeParams(paramRef) : UNSET)),
    age,
  ],
});
