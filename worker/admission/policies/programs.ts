import { Compiler, type Expression } from "../../../apis/admissionregistration/expressions.ts";
import type { PolicyView } from "../../../apis/admissionregistration/policies.ts";
import type { MutatingAdmissionPolicySpec } from "../../../apis/generated/admissionregistration.v1.ts";

export interface Check {
  readonly test: Expression;
  readonly explanation: Expression | undefined;
  /** For when `explanation` gives nothing fit to show. */
  readonly message: string;
  readonly reason: string | undefined;
}

type AnySpec = PolicyView & Pick<MutatingAdmissionPolicySpec, "mutations">;

export type Mutator = { readonly isJsonPatch: boolean; readonly expression: Expression };

/** A validating or a mutating policy's expressions, compiled. */
export interface Programs {
  readonly conditions: readonly Expression[];
  readonly variables: ReadonlyMap<string, Expression>;
  readonly checks: readonly Check[];
  readonly annotations: ReadonlyMap<string, Expression>;
  readonly mutations: readonly Mutator[];
  /** The namespace is fetched only for a policy that reads it. */
  readonly readsNamespace: boolean;
}

const cache = new WeakMap<AnySpec, Programs>();

function compilePolicy(policy: AnySpec): Programs {
  const compiler = new Compiler(policy.paramKind !== undefined);
  const conditions = (policy.matchConditions ?? []).map(({ expression }) => compiler.compile("condition", expression));
  const variables = new Map(
    policy.variables?.map(({ name, expression }) => [name, compiler.declare(name, expression)]),
  );
  const checks = (policy.validations ?? []).map(({ expression, messageExpression, message, reason }) => ({
    test: compiler.compile("validation", expression),
    explanation: messageExpression ? compiler.compile("message", messageExpression) : undefined,
    message: message?.trim() || `failed expression: ${expression.trim()}`,
    reason,
  }));
  const annotations = new Map(
    policy.auditAnnotations?.map(({ key, valueExpression }) => [key, compiler.compile("annotation", valueExpression)]),
  );
  const mutations = (policy.mutations ?? []).map(({ jsonPatch, applyConfiguration }) => ({
    isJsonPatch: jsonPatch !== undefined,
    expression: compiler.compile(
      jsonPatch ? "patch" : "configuration",
      (jsonPatch ?? applyConfiguration)?.expression ?? "",
    ),
  }));
  const readsNamespace = [
    ...variables.values(),
    ...checks.flatMap(({ test, explanation }) => [test, explanation]),
    ...annotations.values(),
    ...mutations.map(({ expression }) => expression),
  ].some((expression) => expression?.program?.used.has("namespaceObject"));
  return { conditions, variables, checks, annotations, mutations, readsNamespace };
}

/** Compiled when a request first matches the policy, and kept until it changes. */
export function programsOf(policy: AnySpec): Programs {
  const programs = cache.get(policy) ?? compilePolicy(policy);
  cache.set(policy, programs);
  return programs;
}
