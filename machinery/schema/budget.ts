import { countWork } from "../work.ts";

/** Some half a second of work: above what the largest object takes under a schema that is not built to be slow. */
const STEPS = 5_000_000;
const MICROSECONDS_PER_STEP = 0.1;

export class BudgetSpent extends Error {
  override readonly message = `checking takes more than ${STEPS} steps; make the value or its schema smaller`;
}

/** Bounds the work of one request. A step is about as long as looking at one value. */
export class SchemaBudget {
  #left = STEPS;

  spend(steps: number): void {
    this.#left -= steps;
    countWork(steps * MICROSECONDS_PER_STEP);
    if (this.#left < 0) throw new BudgetSpent();
  }
}
