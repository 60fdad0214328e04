import { timestamp } from "../../machinery/object.ts";
import type {
  CustomResourceDefinitionCondition as Condition,
  CustomResourceDefinition,
} from "../generated/apiextensions.v1.ts";

export function isTrue({ status }: CustomResourceDefinition, type: string): boolean {
  return status.conditions?.some((condition) => condition.type === type && condition.status === "True") ?? false;
}

/** Sets a condition in its place. Its time moves only when its status does. */
export function withCondition(
  crd: CustomResourceDefinition,
  condition: Condition,
  now: number,
): CustomResourceDefinition {
  const conditions = crd.status.conditions ?? [];
  const before = conditions.find(({ type }) => type === condition.type);
  const lastTransitionTime = before?.status === condition.status ? before.lastTransitionTime : timestamp(now);
  const next = { ...condition, lastTransitionTime };
  const all = before ? conditions.map((other) => (other === before ? next : other)) : [...conditions, next];
  return { ...crd, status: { ...crd.status, conditions: all } };
}
