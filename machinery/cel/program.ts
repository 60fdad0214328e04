import { Budget } from "./budget.ts";
import { check } from "./check.ts";
import { type Declarations, environment } from "./environment.ts";
import { CompileError, CostError, EvaluationError } from "./errors.ts";
import { estimateCost, type SizeAt } from "./estimate.ts";
import { literalIssues } from "./literals.ts";
import { parse } from "./parse.ts";
import { plan, weight } from "./plan.ts";
import type { Bindings, Step } from "./steps.ts";
import type { Checked } from "./syntax.ts";
import type { Type } from "./types.ts";
import { Unifier } from "./unify.ts";
import type { Value } from "./values.ts";

/** A compiled expression. It holds no state, so requests can share it. */
export interface Program {
  /** Of the result. Compare it with `BOOL`, `STRING`, `DYN` and the like by identity. */
  readonly type: Type;
  /** The declared variables that it reads. */
  readonly used: ReadonlySet<string>;
  /** The most that a run can cost. Known if `compile` was told the sizes of the variables. */
  readonly cost?: number;
  /** Throws an `EvaluationError`, which is a `CostError` if the run was stopped. */
  evaluate(bindings: Bindings, budget: Budget): Value;
}

const STEPS_PER_CHARACTER = 60;

interface CompileOptions {
  /** Bounds the work of compiling many expressions. Running out of it throws a `CostError`. */
  readonly budget?: Budget;
  readonly sizeAt?: SizeAt;
  /** Offers `cel.bind`, which Kubernetes has only in device selectors. */
  readonly hasBind?: boolean;
}

function instantiate(source: string, tree: Checked, budget: Budget): Step {
  try {
    const faults = [...literalIssues(tree, budget).take(1)];
    if (faults.length) throw CompileError.of(source, faults);
    return plan(tree);
  } catch (error) {
    if (!(error instanceof EvaluationError) || error instanceof CostError) throw error;
    throw new CompileError(`program instantiation failed: ${error.message}`);
  }
}

function runner(step: Step, steps: number): Program["evaluate"] {
  return (bindings, budget) =>
    budget.meter(() => {
      budget.step(steps);
      try {
        return step({ bindings, slots: [], budget });
      } catch (error) {
        // A chain of loops can wrap a value in more lists than the stack has room to compare or print.
        throw error instanceof RangeError ? new EvaluationError("value is nested too deeply") : error;
      }
    });
}

/** Throws a `CompileError`. */
export function compile(source: string, declarations: Declarations, options: CompileOptions = {}): Program {
  const { budget = new Budget(), sizeAt } = options;
  try {
    budget.step(STEPS_PER_CHARACTER * source.length);
    const { tree, issues, used } = check(
      parse(source, options.hasBind),
      environment(declarations),
      new Unifier(source.length, budget),
    );
    if (issues.length) throw CompileError.of(source, issues);
    const evaluate = runner(instantiate(source, tree, budget), weight(tree));
    return { type: tree.type, used, cost: sizeAt && estimateCost(tree, sizeAt), evaluate };
  } catch (error) {
    if (options.budget || !(error instanceof CostError)) throw error;
    throw CompileError.of(source, [{ offset: -1, message: "expression takes too long to compile" }]);
  }
}
