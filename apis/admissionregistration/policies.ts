import { RESERVED } from "../../machinery/cel/parse.ts";
import { age, column } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, matches, oneOf, required } from "../../machinery/field-errors.ts";
import { dns1035Label, dnsSubdomain, kindRule, qualifiedName } from "../../machinery/names.ts";
import { splitApiVersion } from "../../machinery/object.ts";
import { byteLength } from "../../machinery/text.ts";
import { defineResource } from "../define.ts";
import type {
  AuditAnnotation,
  ParamKind,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicySpec,
  Validation,
  Variable,
} from "../generated/admissionregistration.v1.ts";
import { checkEach, requiredText, uniqueness } from "../shared/checks.ts";
import { countColumn, UNSET } from "../shared/columns.ts";
import { conditions } from "../shared/conditions.ts";
import { withStatusOnly } from "../shared/status.ts";
import { Compiler, validateExpression } from "./expressions.ts";
import { ADMISSION_GROUP, FAILURE_POLICIES, validateConditions, validateMatch, withMatchDefaults } from "./matching.ts";

export type PolicyView = ValidatingAdmissionPolicySpec;

/** The reasons that a validation may give, with their status codes. */
export const DENIAL_CODES: Readonly<Record<string, number>> = {
  Forbidden: 403,
  Invalid: 422,
  RequestEntityTooLarge: 413,
};

const MAX_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION_LENGTH = 5 * 1024;

function apiVersionRule(apiVersion: string): string[] {
  const { group, version } = splitApiVersion(apiVersion);
  if (version.includes("/")) return [`unexpected GroupVersion string: ${apiVersion}`];
  return [...(group ? dnsSubdomain(group) : []), ...(version ? dns1035Label(version) : ["version must be specified"])];
}

function* validateParamKind({ apiVersion, kind }: ParamKind): FieldErrors {
  yield* requiredText(apiVersion, apiVersionRule, "spec.paramKind.apiVersion");
  yield* requiredText(kind, kindRule, "spec.paramKind.kind");
}

function* validateVariable({ name, expression }: Variable, compiler: Compiler, field: string): FieldErrors {
  if (!name.trim()) yield required(`${field}.name`, "name is not specified");
  else if (!/^[_a-zA-Z]\w*$/.test(name) || RESERVED.test(name))
    yield invalid(`${field}.name`, name, "must be a valid CEL identifier");
  yield* validateExpression(compiler.declare(name, expression), `${field}.expression`);
}

function* validateValidation(validation: Validation, compiler: Compiler, field: string): FieldErrors {
  const { expression, message, messageExpression, reason } = validation;
  const blank = "must be non-empty if specified";
  yield* validateExpression(compiler.compile("validation", expression), `${field}.expression`);
  if (messageExpression?.trim())
    yield* validateExpression(compiler.compile("message", messageExpression), `${field}.messageExpression`);
  else if (messageExpression) yield invalid(`${field}.messageExpression`, messageExpression, blank);
  if (message && !message.trim()) yield invalid(`${field}.message`, message, blank);
  else if (message && /[\n\r]/.test(message.trim()))
    yield invalid(`${field}.message`, message, "must not contain line breaks");
  yield* oneOf(reason, Object.keys(DENIAL_CODES), `${field}.reason`);
}

function* validateAnnotations(annotations: AuditAnnotation[], policy: string, compiler: Compiler): FieldErrors {
  const field = "spec.auditAnnotations";
  if (annotations.length > MAX_ANNOTATIONS)
    yield invalid(field, annotations, `must not have more than ${MAX_ANNOTATIONS} auditAnnotations`);
  const unique = uniqueness();
  yield* checkEach(annotations, field, function* ({ key, valueExpression }, at) {
    yield* matches(`${policy}/${key}`, qualifiedName, `${at}.key`);
    if (byteLength(valueExpression.trim()) > MAX_VALUE_EXPRESSION_LENGTH)
      yield required(`${at}.valueExpression`, `must not exceed ${MAX_VALUE_EXPRESSION_LENGTH} bytes in length`);
    else yield* validateExpression(compiler.compile("annotation", valueExpression), `${at}.valueExpression`);
    yield* unique(key, `${at}.key`);
  });
}

/** What validating and mutating policies have in common. */
export type CommonSpec = Omit<ValidatingAdmissionPolicySpec, "validations" | "auditAnnotations">;

export function withPolicyDefaults<T extends { spec: CommonSpec }>(policy: T): T {
  const { failurePolicy = "Fail", matchConstraints: match } = policy.spec;
  return { ...policy, spec: { ...policy.spec, failurePolicy, matchConstraints: match && withMatchDefaults(match) } };
}

export const paramKindColumn = column<{ spec: CommonSpec }>("ParamKind", ({ spec: { paramKind } }) =>
  paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : UNSET,
);

/** Declares the policy's variables to the compiler as it goes. */
export function* validateCommonSpec(spec: CommonSpec, compiler: Compiler): FieldErrors {
  const { paramKind, matchConstraints } = spec;
  yield* oneOf(spec.failurePolicy, FAILURE_POLICIES, "spec.failurePolicy");
  if (paramKind) yield* validateParamKind(paramKind);
  if (matchConstraints) {
    yield* validateMatch(matchConstraints, "spec.matchConstraints");
    if (!matchConstraints.resourceRules) yield required("spec.matchConstraints.resourceRules");
  } else yield required("spec.matchConstraints");
  yield* validateConditions(spec.matchConditions, compiler, "spec.matchConditions");
  yield* checkEach(spec.variables, "spec.variables", (variable, at) => validateVariable(variable, compiler, at));
}

function* validatePolicy({ metadata, spec }: ValidatingAdmissionPolicy): FieldErrors {
  const { paramKind, validations = [], auditAnnotations = [] } = spec;
  const compiler = new Compiler(paramKind !== undefined);
  yield* validateCommonSpec(spec, compiler);
  if (validations.length + auditAnnotations.length === 0) {
    for (const field of ["spec.validations", "spec.auditAnnotations"])
      yield required(field, "validations or auditAnnotations must contain at least one item");
  }
  yield* checkEach(validations, "spec.validations", (validation, at) => validateValidation(validation, compiler, at));
  yield* validateAnnotations(auditAnnotations, metadata.name ?? "", compiler);
}

function* validateStatus({ status }: ValidatingAdmissionPolicy): FieldErrors {
  const field = "status.typeChecking.expressionWarnings";
  yield* checkEach(status.typeChecking?.expressionWarnings, field, function* ({ fieldRef, warning }, at) {
    if (!warning) yield required(`${at}.warning`);
    if (!fieldRef.trim()) yield required(`${at}.fieldRef`);
  });
  yield* conditions(status.conditions ?? [], "status.conditions");
}

export const validatingAdmissionPolicies = defineResource<ValidatingAdmissionPolicy>({
  group: ADMISSION_GROUP,
  kind: "ValidatingAdmissionPolicy",
  names: { plural: "validatingadmissionpolicies", categories: ["api-extensions"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  generationOf: ({ spec }) => spec,
  configurationView: ({ spec }): PolicyView => spec,
  defaults: withPolicyDefaults,
  validate: validatePolicy,
  subresources: {
    status: {
      resetFields: [["spec"], ["metadata"]],
      prepareUpdate: withStatusOnly,
      validateUpdate: validateStatus,
    },
  },
  columns: [countColumn("Validations", ({ spec }) => spec.validations?.length), paramKindColumn, age],
});
