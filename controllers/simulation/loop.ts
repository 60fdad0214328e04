import { EventRecorder } from "../../client/index.ts";
import type { ControllerContext } from "../context.ts";

/** Does a bounded amount of work on the subject that `path` names. Returns when to run again, if at all. */
export type Loop = (context: ControllerContext, ...path: string[]) => Promise<number | undefined>;

/** More is left to the next run, which each of these writes queues. */
export const WRITES_PER_RUN = 50;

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
