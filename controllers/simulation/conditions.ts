import { timestamp } from "../../machinery/object.ts";

type Condition = { type: string; status: string; lastTransitionTime?: string | null };

export function conditionOf<T extends Condition>(conditions: readonly T[] | undefined, wanted: string): T | undefined {
  return conditions?.find(({ type }) => type === wanted);
}

export function truth(holds: boolean): string {
  return holds ? "True" : "False";
}

/** Adds or replaces a condition. Its transition time moves only when its status does. */
export function withCondition<T extends Condition>(conditions: readonly T[] = [], condition: T, now: number): T[] {
  const earlier = conditionOf(conditions, condition.type);
  const lastTransitionTime = earlier?.status === condition.status ? earlier.lastTransitionTime : timestamp(now);
  const next = { ...condition, lastTransitionTime };
  return earlier ? conditions.map((other) => (other === earlier ? next : other)) : [...conditions, next];
}
