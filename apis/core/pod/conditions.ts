import { timestamp } from "../../../machinery/object.ts";
import type { Pod, PodCondition, PodStatus } from "../../generated/core.v1.ts";

export function hasEnded({ status }: Pod): boolean {
  return status.phase === "Succeeded" || status.phase === "Failed";
}

export function hasCondition({ status }: Pod, wanted: string): boolean {
  return status.conditions?.find(({ type }) => type === wanted)?.status === "True";
}

/** Adds or replaces a condition. Its time moves only when its status does. */
export function withCondition(status: PodStatus, condition: PodCondition, now: number): PodStatus {
  const { conditions = [] } = status;
  const index = conditions.findIndex(({ type }) => type === condition.type);
  const earlier = conditions[index];
  const next = {
    ...condition,
    lastTransitionTime: earlier?.status === condition.status ? earlier.lastTransitionTime : timestamp(now),
  };
  return { ...status, conditions: earlier ? conditions.with(index, next) : [...conditions, next] };
}
