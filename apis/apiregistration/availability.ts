import { conditionOf, placeCondition } from "../../machinery/conditions.ts";
import { timestamp } from "../../machinery/object.ts";
import type { APIService, APIServiceCondition } from "../generated/apiregistration.v1.ts";

/** The job that keeps the condition. Writes queue it, and so do requests. */
export const AVAILABILITY_JOB = "apiservice-availability";

export type Verdict = Pick<APIServiceCondition, "status" | "reason" | "message">;

export const LOCAL: Verdict = { status: "True", reason: "Local", message: "Local APIServices are always available" };

export function availabilityOf({ status }: APIService): APIServiceCondition | undefined {
  return conditionOf(status.conditions, "Available");
}

/** Sets the condition `Available` in its place. Its time moves only when its status does. */
export function withAvailability(apiService: APIService, verdict: Verdict, now: number): APIService {
  const before = availabilityOf(apiService);
  const lastTransitionTime = (before?.status === verdict.status && before.lastTransitionTime) || timestamp(now);
  const next = { type: "Available", ...verdict, lastTransitionTime };
  return { ...apiService, status: { conditions: placeCondition(apiService.status.conditions, next) } };
}
