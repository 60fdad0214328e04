// One policy's verdict on one request, with one parameter.

import {
  type Bindings,
  type Budget,
  CostError,
  EvaluationError,
  LazyMap,
  type Value,
} from "../../../machinery/cel/index.ts";
import { byteLength } from "../../../machinery/text.ts";
import { describeFailure, evaluate, meetsConditions } from "../matching/evaluate.ts";
import type { Check, Programs } from "./programs.ts";

const MAX_MESSAGE_LENGTH = 5 * 1024;
const MAX_ANNOTATION_LENGTH = 10 * 1024;

export interface Failure {
  readonly message: string;
  readonly reason?: string;
  /** The place of the validation in its policy. */
  readonly index: number;
  /** It gave no answer, so `failurePolicy` decides. */
  readonly isError: boolean;
}

export interface Verdict {
  readonly failures: readonly Failure[];
  readonly annotations: readonly (readonly [key: string, value: string])[];
  /** An audit annotation that gave no answer. */
  readonly fault?: string;
}

/** Adds `variables`, each of which is evaluated when first read, and only once. */
export function withVariables({ variables }: Programs, bindings: Bindings, budget: Budget): Bindings {
  const errors = new Map<string, EvaluationError>();
  function read(name: string): Value | undefined {
    const expression = variables.get(name);
    if (!expression) return undefined;
    if (errors.has(name)) throw errors.get(name);
    errors.set(name, new EvaluationError(`variable "${name}" refers to itself`));
    const result = evaluate(expression, all, budget);
    if (!(result instanceof EvaluationError)) return result;
    const wrapped = new EvaluationError(`composited variable "${name}" fails to evaluate: ${result.message}`);
    errors.set(name, result instanceof CostError ? result : wrapped);
    throw errors.get(name);
  }
  const all = { ...bindings, variables: new LazyMap(() => [...variables.keys()], read) };
  return all;
}

function messageOf({ explanation, message }: Check, bindings: Bindings, budget: Budget): string {
  const result = explanation && evaluate(explanation, bindings, budget);
  const text = typeof result === "string" ? result.trim() : "";
  return text && !text.includes("\n") && byteLength(text) <= MAX_MESSAGE_LENGTH ? text : message;
}

function runChecks(programs: Programs, given: Bindings, budget: Budget): Failure[] {
  budget.renew();
  const bindings = withVariables(programs, given, budget);
  const failures: Failure[] = [];
  for (const [index, check] of programs.checks.entries()) {
    const result = evaluate(check.test, bindings, budget);
    if (result instanceof CostError && result.limit === "budget")
      return [{ message: result.message, index: 0, isError: true }];
    if (result instanceof EvaluationError)
      failures.push({ message: describeFailure(check.test, result), index, isError: true });
    else if (result !== true)
      failures.push({ message: messageOf(check, bindings, budget), reason: check.reason, index, isError: false });
  }
  return failures;
}

function runAnnotations(programs: Programs, given: Bindings, budget: Budget): Omit<Verdict, "failures"> {
  budget.renew();
  const bindings = withVariables(programs, given, budget);
  const annotations: [string, string][] = [];
  let fault: string | undefined;
  for (const [key, expression] of programs.annotations) {
    const result = evaluate(expression, bindings, budget);
    if (result instanceof EvaluationError) fault ??= describeFailure(expression, result);
    else if (typeof result === "string" && result.trim())
      annotations.push([key, result.trim().slice(0, MAX_ANNOTATION_LENGTH)]);
  }
  return { annotations, fault };
}

export function judge(programs: Programs, bindings: Bindings, namespaceObject: Value, budget: Budget): Verdict {
  const verdict = meetsConditions(programs.conditions, bindings, budget);
  if (verdict === false) return { failures: [], annotations: [] };
  if (verdict !== true) return { failures: [{ message: verdict.fault, index: 0, isError: true }], annotations: [] };
  const all = { ...bindings, namespaceObject };
  return { failures: runChecks(programs, all, budget), ...runAnnotations(programs, all, budget) };
}
