import { isObject, type Json, type JsonObject, own, put } from "../json.ts";
import { compareQuantities } from "../quantity.ts";
import type { Shape } from "./definitions.ts";

/**
 * `value`, with each quantity spelled as in `model` if the two have the same amount there. A quantity keeps its writer's
 * spelling, so this lets `1Gi` and `1073741824` be compared as equal. The result shares all that did not change.
 */
export function spelledLike(shape: Shape, value: Json, model: Json | undefined): Json {
  if (value === model) return value;
  if (shape.kind === "Quantity")
    return typeof value === "string" && typeof model === "string" && compareQuantities(value, model) === 0
      ? model
      : value;
  if (shape.kind === "list" && Array.isArray(value) && Array.isArray(model)) {
    const items = value.map((item, i) => spelledLike(shape.item, item, model[i]));
    return items.some((item, i) => item !== value[i]) ? items : value;
  }
  if ((shape.kind !== "struct" && shape.kind !== "map") || !isObject(value) || !isObject(model)) return value;
  let result: JsonObject | undefined;
  for (const key in value) {
    const item = value[key];
    const part = shape.kind === "map" ? shape.item : shape.fields[shape.positions.get(key) ?? -1]?.shape;
    const respelled = part && item !== undefined ? spelledLike(part, item, own(model, key)) : item;
    if (respelled === item) continue;
    result ??= { ...value };
    put(result, key, respelled);
  }
  return result ?? value;
}
