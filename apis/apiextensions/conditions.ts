import { anyIsTrue, withCondition } from "../../machinery/conditions.ts";
import type {
  CustomResourceDefinitionCondition as Condition,
  CustomResourceDefinition,
} from "../generated/apiextensions.v1.ts";

export function isTrue({ status }: CustomResourceDefinition, type: string): boolean {
  return anyIsTrue(status.conditions, type);
}

export function withDefinitionCondition(
  crd: CustomResourceDefinition,
  condition: Condition,
  now: number,
): CustomResourceDefinition {
  return { ...crd, status: { ...crd.status, conditions: withCondition(crd.status.conditions, condition, now) } };
}
