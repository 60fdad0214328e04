import { age, column } from "../../machinery/columns.ts";
import { disallowed, type FieldErrors, invalid, matches, oneOf, required } from "../../machinery/field-errors.ts";
import type { LabelSelector } from "../../machinery/generated/meta.v1.ts";
import type { Json } from "../../machinery/json.ts";
import { dnsSubdomain, pathSegment } from "../../machinery/names.ts";
import type { KubeObject } from "../../machinery/object.ts";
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

type Binding = KubeObject & { spec: Omit<ValidatingAdmissionPolicyBindingSpec, "validationActions"> };

export function* validateBinding({ spec: { policyName, paramRef, matchResources } }: Binding): FieldErrors {
  yield* requiredText(policyName, dnsSubdomain, "spec.policyName");
  if (paramRef) yield* validateParamRef(paramRef, "spec.paramRef");
  if (matchResources) yield* validateMatch(matchResources, "spec.matchResources");
}

/** What the bindings of validating and mutating policies have in common. */
export const bindingStrategy = {
  group: ADMISSION_GROUP,
  scope: "Cluster",
  requiresResourceVersion: true,
  generationOf: ({ spec }: Binding): Json => spec,
  configurationView: ({ metadata: { name = "" }, spec }: Binding): BindingView => ({ name, ...spec }),
  defaults<T extends Binding>(binding: T): T {
    const { matchResources: match } = binding.spec;
    return { ...binding, spec: { ...binding.spec, matchResources: match && withMatchDefaults(match) } };
  },
  columns: [
    column<Binding>("PolicyName", ({ spec }) => spec.policyName ?? ""),
    column<Binding>("ParamRef", ({ spec: { paramRef } }) => (paramRef ? describeParams(paramRef) : UNSET)),
    age,
  ],
} as const;

export const validatingAdmissionPolicyBindings = defineResource<ValidatingAdmissionPolicyBinding>({
  ...bindingStrategy,
  kind: "ValidatingAdmissionPolicyBinding",
  names: { plural: "validatingadmissionpolicybindings", categories: ["api-extensions"] },
  *validate(binding) {
    yield* validateBinding(binding);
    yield* validateActions(binding.spec.validationActions, "spec.validationActions");
  },
});
