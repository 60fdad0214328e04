/**
 * The Common Expression Language, as Kubernetes 1.34 offers it.
 *
 *     const program = compile("object.spec.replicas < 5", { variables: { object: DYN } });
 *     program.evaluate({ object: fromJson(deployment) }, new Budget());
 *
 * A variable whose fields are computed on demand is declared with `objectType` and bound to a `LazyMap`.
 */
export { Budget, MATCH_CONDITIONS_COST } from "./budget.ts";
export { fromJson } from "./data.ts";
export type { Declarations } from "./environment.ts";
export { CompileError, CostError, EvaluationError } from "./errors.ts";
export {
  type AccessQuestion,
  type Authorize,
  authorizerBindings,
  authorizerDeclarations,
} from "./library/authorizer.ts";
export { patchDeclarations } from "./library/patches.ts";
export { compile, type Program } from "./program.ts";
export { typeOfSchema } from "./schema-types.ts";
export type { Bindings } from "./steps.ts";
export { toJson } from "./to-json.ts";
export { BOOL, DYN, describeType, INT, listOf, mapOf, NULL, objectType, STRING, type Type } from "./types.ts";
export { LazyMap, type Value } from "./values.ts";
