import { countWork } from "../work.ts";
import { CostError } from "./errors.ts";

/** Kubernetes' limit for one run of one expression. */
const EXPRESSION_COST = 1_000_000;
/** Kubernetes' limit for all the rules of an object, or all the expressions of a policy binding. */
const REQUEST_COST = 10_000_000;
/** Kubernetes' limit for the `matchConditions` of one webhook or policy. */
export const MATCH_CONDITIONS_COST = 2_500_000;
/**
 * Kubernetes prices some long work at nothing (constants in a loop, comparing nested lists) and leaves it to a
 * timeout. Clocks stand still on Workers, so that work is counted too, in steps of some 20 ns.
 */
const MAX_STEPS = 30_000_000;
const MICROSECONDS_PER_STEP = 0.02;

/** What a series of runs may spend. */
export class Budget {
  /** Spent by the current run, in Kubernetes' units. Single units are added directly, and checked with the next loop. */
  cost = 0;
  #left: number;
  #steps = 0;

  constructor(cost = REQUEST_COST) {
    this.#left = cost;
  }

  /** Begins another series of runs. The steps taken still count, so that many series cannot add up to a long wait. */
  renew(cost = REQUEST_COST): void {
    this.#left = cost;
  }

  spend(cost: number, steps: number): void {
    this.cost += cost;
    this.owe(steps);
    if (this.cost > EXPRESSION_COST) throw new CostError("expression");
    if (this.#steps > MAX_STEPS || this.cost > this.#left) throw new CostError("budget");
  }

  step(steps: number): void {
    this.spend(0, steps);
  }

  /** Counts steps without stopping the caller: the next run pays. */
  owe(steps: number): void {
    this.#steps += steps;
    countWork(steps * MICROSECONDS_PER_STEP);
  }

  /** Meters one run. Runs nest when one reads a lazy variable, and each has its own limit. */
  meter<T>(run: () => T): T {
    const outer = this.cost;
    this.cost = 0;
    try {
      const result = run();
      this.step(0);
      return result;
    } finally {
      this.#left -= this.cost;
      this.cost = outer;
    }
  }
}
