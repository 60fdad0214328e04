import { age } from "../../machinery/columns.ts";
import { type FieldErrors, invalid, oneOf, required } from "../../machinery/field-errors.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Conversion, Resource } from "../../machinery/resource.ts";
import { type Definition, defineResource } from "../define.ts";
import type {
  MatchResources,
  MutatingAdmissionPolicy,
  MutatingAdmissionPolicyBinding,
  Mutation,
} from "../generated/admissionregistration.v1.ts";
import { checkEach, requiredOneOf } from "../shared/checks.ts";
import { countColumn } from "../shared/columns.ts";
import { bindingStrategy, validateBinding } from "./bindings.ts";
import { Compiler, validateExpression } from "./expressions.ts";
import { ADMISSION_GROUP } from "./matching.ts";
import { paramKindColumn, validateCommonSpec, withPolicyDefaults } from "./policies.ts";

/** Each type of patch, with the field that holds it and the purpose of its expression. */
const PATCH_TYPES = [
  ["ApplyConfiguration", "applyConfiguration", "configuration"],
  ["JSONPatch", "jsonPatch", "patch"],
] as const;

function* validateMutation(mutation: Mutation, compiler: Compiler, field: string): FieldErrors {
  const { patchType } = mutation;
  const types = PATCH_TYPES.map(([type]) => type);
  const faults = [...requiredOneOf(patchType, types, `${field}.patchType`)];
  if (faults.length) return yield* faults;
  for (const [type, key, purpose] of PATCH_TYPES) {
    const [patch, at] = [mutation[key], `${field}.${key}`];
    if (type !== patchType) {
      if (patch) yield invalid(at, patch, `must not be specified when patchType is ${patchType}`);
    } else if (patch) yield* validateExpression(compiler.compile(purpose, patch.expression ?? ""), `${at}.expression`);
    else yield required(at, `must be specified when patchType is ${patchType}`);
  }
}

/** A deletion has no object to change. */
function* validateOperations(match: MatchResources | undefined, field: string): FieldErrors {
  for (const operation of match?.resourceRules?.flatMap(({ operations = [] }) => operations) ?? [])
    yield* oneOf(operation, ["*", "CONNECT", "CREATE", "UPDATE"], `${field}.resourceRules.operations`);
}

function* validatePolicy({ spec }: MutatingAdmissionPolicy): FieldErrors {
  const compiler = new Compiler(spec.paramKind !== undefined);
  yield* validateCommonSpec(spec, compiler);
  yield* validateOperations(spec.matchConstraints, "spec.matchConstraints");
  if (!spec.mutations) yield required("spec.mutations", "mutations must contain at least one item");
  yield* checkEach(spec.mutations, "spec.mutations", (mutation, at) => validateMutation(mutation, compiler, at));
  yield* requiredOneOf(spec.reinvocationPolicy, ["IfNeeded", "Never"], "spec.reinvocationPolicy");
}

/** `v1`, which is stored, and `v1beta1`. They have the same fields. */
function inBothVersions<T extends KubeObject>(definition: Definition<T>): [Resource<T>, Resource<T>] {
  const conversion: Conversion = {
    home: { group: ADMISSION_GROUP, plural: definition.names.plural },
    storageApiVersion: `${ADMISSION_GROUP}/v1`,
    convert: (objects, apiVersion) => objects.map((object) => ({ ...object, apiVersion })),
  };
  const v1 = defineResource<T>({ ...definition, conversion });
  return [v1, defineResource<T>({ ...definition, conversion, version: "v1beta1", storedAs: v1 })];
}

export const [mutatingAdmissionPolicies, betaPolicies] = inBothVersions<MutatingAdmissionPolicy>({
  group: ADMISSION_GROUP,
  kind: "MutatingAdmissionPolicy",
  names: { plural: "mutatingadmissionpolicies", categories: ["api-extensions"] },
  scope: "Cluster",
  requiresResourceVersion: true,
  generationOf: ({ spec }) => spec,
  configurationView: ({ spec }) => spec,
  defaults: withPolicyDefaults,
  validate: validatePolicy,
  columns: [countColumn("Mutations", ({ spec }) => spec.mutations?.length), paramKindColumn, age],
});

export const [mutatingAdmissionPolicyBindings, betaBindings] = inBothVersions<MutatingAdmissionPolicyBinding>({
  ...bindingStrategy,
  kind: "MutatingAdmissionPolicyBinding",
  names: { plural: "mutatingadmissionpolicybindings", categories: ["api-extensions"] },
  *validate(binding) {
    yield* validateBinding(binding);
    yield* validateOperations(binding.spec.matchResources, "spec.matchResources");
  },
});
