import type { Budget } from "./budget.ts";
import { CostError, EvaluationError, noOverload } from "./errors.ts";
import type { Value } from "./values.ts";

export type Bindings = Readonly<Record<string, Value | undefined>>;

/** The state of one run. `slots` holds the variables of the loops under way. */
export type Frame = { readonly bindings: Bindings; readonly slots: Value[]; readonly budget: Budget };

/** A compiled expression. */
export type Step = (frame: Frame) => Value;

const STEPS_PER_ERROR = 300;

export function truth(value: Value): boolean {
  return typeof value === "boolean" ? value : noOverload();
}

/** The truth of an operand of `&&` or `||`, or the error that another operand may yet outweigh. */
export function attempt(step: Step, frame: Frame): boolean | EvaluationError {
  try {
    return truth(step(frame));
  } catch (error) {
    if (!(error instanceof EvaluationError) || error instanceof CostError) throw error;
    frame.budget.step(STEPS_PER_ERROR);
    return error;
  }
}
