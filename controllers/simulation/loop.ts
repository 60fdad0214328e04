import { EventRecorder, hasReason, ignoreNotFound, StatusError } from "../../client/index.ts";
import type { ControllerContext } from "../context.ts";

/** Does a bounded amount of work on the subject that `path` names. Returns when to run again, if at all. */
export type Loop = (context: ControllerContext, ...path: string[]) => Promise<number | undefined>;

/** More is left to the next run, which each of these writes queues. */
export const WRITES_PER_RUN = 50;

/** Resolves to whether it wrote anything. */
export type Step = () => Promise<boolean>;

/** Takes steps until a run's writes are used up. One that admission refuses does not hold up the others. */
export async function takeSteps(steps: Iterable<Step>): Promise<void> {
  let writes = 0;
  let refusal: StatusError | undefined;
  for (const step of steps) {
    try {
      if (await step().catch(ignoreNotFound)) writes++;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (!refusal || hasReason(error, "Conflict")) refusal = error;
    }
    if (writes === WRITES_PER_RUN) break;
  }
  if (refusal) throw refusal;
}

/** A job's key: the loop's name, then its subject. */
export function jobKey(loop: string, ...path: (string | undefined)[]): string {
  return [loop, ...path].join("/");
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  return times.reduce((first, time) => (first === undefined || (time ?? first) < first ? time : first), undefined);
}

export function recorder({ client }: ControllerContext): EventRecorder {
  // A namespace that is being deleted takes no more Events.
  return new EventRecorder(client, "edgeplane-simulation", () => {});
}
