import { isObject, type Json, type JsonObject, own, put } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { hasFields, hasItems, itemStep, itemsByStep } from "./topology.ts";

/** Lays an applied value over the live one. It only adds: a null or empty value leaves the parts that are there. */
function merge(live: Json | undefined, applied: Json, schema: Schema | undefined): Json {
  if (hasFields(live, schema) && (applied === null || isObject(applied)))
    return mergeFields(live, applied ?? {}, schema);
  if (hasItems(live, schema) && (applied === null || Array.isArray(applied)))
    return mergeItems(live, applied ?? [], schema);
  return applied;
}

export function mergeFields(live: JsonObject, applied: JsonObject, schema: Schema | undefined): JsonObject {
  const merged = { ...live };
  for (const [name, value] of Object.entries(applied))
    if (value !== undefined) put(merged, name, merge(own(live, name), value, fieldSchema(schema, name)));
  return merged;
}

/** Applied items come in their order, and the others stay where they were among them. */
function mergeItems(live: Json[], applied: Json[], schema: Schema | undefined): Json[] {
  const liveItems = itemsByStep(live, schema);
  const appliedSteps = new Set<string>();
  // Each applied item that is live ends a run, which takes that item's place in the list.
  const runs: { step?: string; items: Json[] }[] = [];
  let items: Json[] = [];
  for (const item of applied) {
    const step = itemStep(item, schema);
    const namesakes = liveItems.get(step);
    appliedSteps.add(step);
    items.push(namesakes?.length === 1 ? merge(namesakes[0], item, schema?.items) : item);
    if (!namesakes) continue;
    runs.push({ step, items });
    items = [];
  }
  runs.push({ items });

  let placed = 0;
  const merged = live.flatMap((item) => {
    const step = itemStep(item, schema);
    if (!appliedSteps.has(step)) return [item];
    return step === runs[placed]?.step ? (runs[placed++]?.items ?? []) : [];
  });
  return merged.concat(runs.slice(placed).flatMap((run) => run.items));
}
