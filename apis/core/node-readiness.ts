import { anyIsTrue } from "../../machinery/conditions.ts";
import type { Node, Taint } from "../generated/core.v1.ts";

export const NOT_READY_TAINT: Taint = { key: "node.kubernetes.io/not-ready", effect: "NoSchedule" };

export function isNotReadyTaint({ key, effect }: Taint): boolean {
  return key === NOT_READY_TAINT.key && effect === NOT_READY_TAINT.effect;
}

export function isReady({ status }: Node): boolean {
  return anyIsTrue(status.conditions, "Ready");
}
