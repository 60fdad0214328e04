import { conditionOf, withCondition } from "../../../machinery/conditions.ts";
import type { Pod, PodCondition, PodStatus } from "../../generated/core.v1.ts";

export function hasEnded({ status }: Pod): boolean {
  return status.phase === "Succeeded" || status.phase === "Failed";
}

export function meetsCondition({ status }: Pod, wanted: string): boolean {
  return conditionOf(status.conditions, wanted)?.status === "True";
}

export function withPodCondition(status: PodStatus, condition: PodCondition, now: number): PodStatus {
  return { ...status, conditions: withCondition(status.conditions, condition, now) };
}
