import { deepEqual, isObject, type Json, type JsonObject, own } from "../json.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { assemble, type Branch, type FieldSet, MEMBER, union } from "./field-set.ts";
import { hasFields, hasItems, isDeclared, itemsByStep, listKeys } from "./topology.ts";

/** The paths that a write added or gave another value, and those that it removed. */
export type Changes = { readonly written: FieldSet; readonly removed: FieldSet };

const UNCHANGED: Changes = { written: undefined, removed: undefined };
const REWRITTEN: Changes = { written: MEMBER, removed: undefined };

/** The set of a value's parts, each turned into a set by `visit`. */
function collect(
  value: Json,
  schema: Schema | undefined,
  member: boolean,
  visit: (part: Json, schema: Schema | undefined, isEntry: boolean) => FieldSet,
): FieldSet {
  const branches: Branch[] = [];
  if (hasFields(value, schema)) {
    for (const name in value) {
      const field = value[name];
      const set = field === undefined ? undefined : visit(field, fieldSchema(schema, name), !isDeclared(schema, name));
      if (set) branches.push([`f:${name}`, set]);
    }
  } else if (hasItems(value, schema)) {
    for (const [step, [item = null, duplicate]] of itemsByStep(value, schema))
      branches.push([step, (duplicate === undefined && visit(item, schema?.items, true)) || MEMBER]);
  }
  return assemble(member, branches);
}

/** The value itself and every part of it: what appears or disappears with it. */
function everything(value: Json | undefined, schema: Schema | undefined): FieldSet {
  if (value === undefined) return undefined;
  return typeof value === "object" ? collect(value, schema, true, everything) : MEMBER;
}

/** What applying a value claims: its leaves, list items and map entries, but no struct or list for its own sake. */
export function claimedFields(value: Json, schema: Schema | undefined, isEntry = false): FieldSet {
  const divides = hasFields(value, schema) || (Array.isArray(value) && listKeys(schema) !== undefined);
  return divides ? collect(value, schema, isEntry, claimedFields) : MEMBER;
}

export function compare(before: Json | undefined, after: Json | undefined, schema: Schema | undefined): Changes {
  if (before === after) return UNCHANGED;
  if (before === undefined || after === undefined)
    return { written: everything(after, schema), removed: everything(before, schema) };

  let parts: Changes;
  if (hasFields(before, schema) || hasFields(after, schema)) {
    parts = compareFields(isObject(before) ? before : {}, isObject(after) ? after : {}, schema);
  } else if (deepEqual(before, after)) {
    return UNCHANGED;
  } else if (hasItems(before, schema) || hasItems(after, schema)) {
    parts = compareItems(Array.isArray(before) ? before : [], Array.isArray(after) ? after : [], schema);
  } else {
    return REWRITTEN;
  }
  const changedType = before !== null && after !== null && isObject(before) !== isObject(after);
  return changedType ? { ...parts, written: union([parts.written, MEMBER]) } : parts;
}

function gather(parts: readonly (readonly [step: string, changes: Changes])[]): Changes {
  if (!parts.length) return UNCHANGED;
  const written: Branch[] = [];
  const removed: Branch[] = [];
  for (const [step, changes] of parts) {
    if (changes.written) written.push([step, changes.written]);
    if (changes.removed) removed.push([step, changes.removed]);
  }
  return { written: assemble(false, written), removed: assemble(false, removed) };
}

function compareFields(before: JsonObject, after: JsonObject, schema: Schema | undefined): Changes {
  const parts: [string, Changes][] = [];
  const visit = (name: string, old: Json | undefined, current: Json | undefined): void => {
    const changes = old === current ? UNCHANGED : compare(old, current, fieldSchema(schema, name));
    if (changes !== UNCHANGED) parts.push([`f:${name}`, changes]);
  };
  for (const name in after) visit(name, own(before, name), after[name]);
  for (const name in before) if (!Object.hasOwn(after, name)) visit(name, before[name], undefined);
  return gather(parts);
}

function compareItems(before: Json[], after: Json[], schema: Schema | undefined): Changes {
  const old = itemsByStep(before, schema);
  const current = itemsByStep(after, schema);
  const steps = [...new Set([...old.keys(), ...current.keys()])];
  return gather(
    steps.map((step) => [step, compareNamesakes(old.get(step) ?? [], current.get(step) ?? [], schema?.items)]),
  );
}

/** Compares the items that have one key: nearly always one on each side, or none. */
function compareNamesakes(before: Json[], after: Json[], schema: Schema | undefined): Changes {
  if (before.length <= 1 && after.length <= 1) return compare(before[0], after[0], schema);
  if (before.length > 1 && after.length > 1) return deepEqual(before, after) ? UNCHANGED : REWRITTEN;
  const whole = (items: Json[]): FieldSet => (items.length > 1 ? MEMBER : everything(items[0], schema));
  return { written: whole(after), removed: whole(before) };
}
