import { isObject, type Json, type JsonObject, own, printJson, put } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { badRequest, StatusError, unclassified } from "../status.ts";
import { arrange, type Identify, isSubsequence, positionsOf } from "./list-order.ts";
import { withoutNullFields } from "./merge-patch.ts";

const SET_ORDER = "$setElementOrder";
const DELETE_FROM = "$deleteFromPrimitiveList";
/** Elements of a patch that repeat a key each merge into the same element, which costs that element's size again. */
const MAX_REPEATED_KEYS = 100;

/** A merge patch in which the schema says which lists merge, and by which key, and directives say the rest. */
export function applyStrategicPatch(target: Json, patch: Json, schema: Schema): Json {
  if (patch !== null && !isObject(patch)) throw badRequest("a strategic merge patch must be a JSON object");
  return mergeObject(isObject(target) ? target : {}, patch ?? {}, schema);
}

function hasStrategy(schema: Schema | undefined, strategy: "merge" | "replace"): boolean {
  return schema?.["x-kubernetes-patch-strategy"]?.split(",").includes(strategy) ?? false;
}

function directiveOf(value: Json | undefined): Json | undefined {
  return isObject(value) ? value.$patch : undefined;
}

function unknownDirective(directive: Json): StatusError {
  return unclassified(`unknown patch type: ${printJson(directive)}`);
}

/** The field that a key such as `$setElementOrder/ports` is about. */
function subjectOf(key: string, directive: string): string | undefined {
  if (!key.startsWith(directive)) return undefined;
  if (key[directive.length] !== "/") throw badRequest(`invalid patch format: ${directive} must be followed by /FIELD`);
  return key.slice(directive.length + 1);
}

function mergeObject(target: JsonObject, patch: JsonObject, schema: Schema | undefined): JsonObject {
  const { $patch, ...content } = patch;
  if ($patch === "replace") return content;
  if ($patch === "delete") return {};
  if ($patch !== undefined) throw unknownDirective($patch);

  const { $retainKeys, ...changes } = content;
  const merged = $retainKeys === undefined ? { ...target } : retain(target, $retainKeys, changes);
  const assign = (field: string, value: Json | undefined): void => {
    if (value === undefined) delete merged[field];
    else put(merged, field, value);
  };

  for (const [key, change] of Object.entries(changes)) {
    if (change === undefined || key.startsWith(DELETE_FROM) || Object.hasOwn(changes, `${SET_ORDER}/${key}`)) continue;
    const list = subjectOf(key, SET_ORDER);
    if (list === undefined) assign(key, mergeValue(own(merged, key), change, fieldSchema(schema, key)));
    else assign(list, mergeInOrder(own(merged, list), own(changes, list), asList(change), fieldSchema(schema, list)));
  }
  for (const [key, unwanted] of Object.entries(changes)) {
    const list = subjectOf(key, DELETE_FROM);
    if (list !== undefined) assign(list, unwanted === null ? undefined : withoutValues(own(merged, list), unwanted));
  }
  return merged;
}

function retain(target: JsonObject, keys: Json, changes: JsonObject): JsonObject {
  if (!Array.isArray(keys)) throw badRequest("invalid patch format of retainKeys: it must be a list");
  const kept = new Set(keys);
  for (const [key, change] of Object.entries(changes)) {
    if (change !== null && !kept.has(key) && !key.startsWith(SET_ORDER) && !key.startsWith(DELETE_FROM))
      throw badRequest(`invalid patch format of retainKeys: it omits ${printJson(key)}, which the patch sets`);
  }
  return Object.fromEntries(Object.entries(target).filter(([key]) => kept.has(key)));
}

function withoutValues(list: Json | undefined, values: Json | undefined): Json | undefined {
  if (!Array.isArray(list) || !Array.isArray(values)) return list;
  assertUniform([...list, ...values]);
  const unwanted = new Set(values);
  return list.filter((element) => !unwanted.has(element));
}

function mergeValue(target: Json | undefined, patch: Json, schema: Schema | undefined): Json | undefined {
  if (patch === null) return undefined;
  if (isObject(target) && isObject(patch))
    return hasStrategy(schema, "replace") ? patch : mergeObject(target, patch, schema);
  if (Array.isArray(target) && Array.isArray(patch)) return mergeList(target, patch, schema).elements;
  return withoutDirectives(withoutNullFields(patch));
}

/** With nothing to merge into, an object that carries `$patch` is dropped whole. */
function withoutDirectives(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map(withoutDirectives).filter((element) => element !== undefined);
  if (!isObject(value)) return value;
  if (value.$patch !== undefined) return undefined;
  const fields = Object.entries(value).map(([key, field]) => [key, withoutDirectives(field)]);
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined));
}

function asList(value: Json | undefined): Json[] {
  if (value === undefined || Array.isArray(value)) return value ?? [];
  throw unclassified(`${SET_ORDER} and the field that it orders must be lists`);
}

function identifier(schema: Schema | undefined): Identify {
  const mergeKey = schema?.["x-kubernetes-patch-merge-key"];
  if (mergeKey === undefined) return printJson;
  return (element) => {
    const key = isObject(element) ? own(element, mergeKey) : undefined;
    if (key !== undefined) return printJson(key);
    throw unclassified(`map: ${printJson(element)} does not contain declared merge key: ${mergeKey}`);
  };
}

function assertUniform(elements: Json[]): void {
  const types = new Set(
    elements.map((element) => (Array.isArray(element) ? "list" : element === null || typeof element)),
  );
  if (types.size > 1) throw unclassified("list element types are not identical");
  if (types.has("list")) throw new StatusError(422, "Invalid", "lists of lists are not supported", {});
}

function mergeInOrder(
  target: Json | undefined,
  patch: Json | undefined,
  order: Json[],
  schema: Schema | undefined,
): Json | undefined {
  const identify = identifier(schema);
  const changes = asList(patch).filter((element) => directiveOf(element) === undefined);
  if (order.length && !isSubsequence(changes.map(identify), order.map(identify)))
    throw unclassified(`The order in patch list doesn't match ${SET_ORDER} list: ${printJson(order)}`);

  if (target === undefined) return patch && arrange(asList(withoutDirectives(changes)), order, [], identify);
  if (patch === undefined) return arrange(asList(target), order, asList(target), identify);
  const { elements, before } = mergeList(asList(target), asList(patch), schema);
  return arrange(elements, order, before, identify);
}

/** `before` is the order that `$setElementOrder` starts from: there, new elements fill the room of deleted ones. */
function mergeList(target: Json[], patch: Json[], schema: Schema | undefined): { elements: Json[]; before: Json[] } {
  if (!hasStrategy(schema, "merge")) return { elements: patch, before: target };
  assertUniform([...target, ...patch]);
  const identify = identifier(schema);
  if (!isObject(target[0] ?? patch[0]))
    return { elements: arrange([...new Set([...target, ...patch])], patch, target, identify), before: target };

  const changes: Json[] = [];
  const deleted = new Set<string>();
  for (const element of patch) {
    const directive = directiveOf(element);
    if (directive === undefined) changes.push(element);
    else if (directive === "delete") deleted.add(identify(element));
    else if (directive !== "replace") throw unknownDirective(directive);
  }
  const kept = target.filter((element) => !deleted.has(identify(element)));
  if (patch.some((element) => directiveOf(element) === "replace"))
    return { elements: arrange(changes, [], changes, identify), before: kept };

  const merged = mergeElements(kept, changes, identify, schema?.items);
  return { elements: arrange(merged, changes, kept, identify), before: merged.slice(0, target.length) };
}

function mergeElements(target: Json[], changes: Json[], identify: Identify, schema: Schema | undefined): Json[] {
  if (changes.length - positionsOf(changes, identify).size > MAX_REPEATED_KEYS)
    throw badRequest(`a list in the patch repeats its merge keys more than ${MAX_REPEATED_KEYS} times`);
  const merged = [...target];
  const positions = positionsOf(target, identify);
  for (const change of changes) {
    const identity = identify(change);
    const position = positions.get(identity) ?? merged.length;
    const element = merged[position];
    merged[position] = isObject(element) && isObject(change) ? mergeObject(element, change, schema) : change;
    positions.set(identity, position);
  }
  return merged;
}
