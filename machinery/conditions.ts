import { timestamp } from "./object.ts";

type Condition = { type: string; status: string; lastTransitionTime?: string | null };
type Conditions<T> = readonly T[] | null | undefined;

export function conditionOf<T extends Condition>(conditions: Conditions<T>, wanted: string): T | undefined {
  return conditions?.find(({ type }) => type === wanted);
}

/** Some kinds let a type occur twice, and then either counts. */
export function anyIsTrue(conditions: Conditions<Condition>, wanted: string): boolean {
  return conditions?.some(({ type, status }) => type === wanted && status === "True") ?? false;
}

/** Puts a condition in the place of its type, or else last. */
export function placeCondition<T extends Condition>(conditions: Conditions<T>, next: T): T[] {
  const all = conditions ?? [];
  const index = all.findIndex(({ type }) => type === next.type);
  return index < 0 ? [...all, next] : all.with(index, next);
}

/** Adds or replaces a condition. Its transition time moves only when its status does. */
export function withCondition<T extends Condition>(conditions: Conditions<T>, condition: T, now: number): T[] {
  const earlier = conditionOf(conditions, condition.type);
  const lastTransitionTime = earlier?.status === condition.status ? earlier.lastTransitionTime : timestamp(now);
  return placeCondition(conditions, { ...condition, lastTransitionTime });
}

/** As the `status` of a condition. */
export function truth(holds: boolean): string {
  return holds ? "True" : "False";
}
