import { MAX_NESTING } from "../codecs/json.ts";
import { deepEqual, isObject, type Json, type JsonObject, own, printJson, put } from "../json.ts";
import { badRequest, StatusError, tooLarge } from "../status.ts";

const MAX_OPERATIONS = 10_000;
/** Each `copy` can double the document. */
const MAX_COPIED_BYTES = 3 * 1024 * 1024;
/** Inserting or removing at an index shifts the rest of the list; this bounds the sum over one patch. */
const MAX_SHIFTED_ITEMS = 100_000_000;

type Container = Json[] | JsonObject;
/** Where a pointer leads. The parent exists; the key may not. */
type Place = { parent: Container; key: string };
/** A private copy of the target, and what the patch has spent on it. */
type Draft = { root: Json; copiedBytes: number; shiftedItems: number };

/**
 * RFC 6902 as Kubernetes reads it: a negative index counts from the end, an absent `value` is null, and to `replace`,
 * `test` and `copy` an absent key of an existing object holds null.
 */
export function applyJsonPatch(target: Json, patch: Json): Json {
  const operations = patch ?? [];
  if (!Array.isArray(operations) || !operations.every((operation) => operation === null || isObject(operation)))
    throw badRequest("error decoding patch: a JSON patch must be a list of operations");
  if (operations.length > MAX_OPERATIONS)
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${MAX_OPERATIONS}, got ${operations.length}`);

  const draft: Draft = { root: clone(target), copiedBytes: 0, shiftedItems: 0 };
  for (const operation of operations) perform(draft, operation ?? {});
  // Operations can stack values that are each shallow enough, so the whole is measured again.
  return clone(draft.root);
}

export class TestFailed extends StatusError {
  constructor(path: string) {
    const { code, reason, message, details } = rejected(`testing value ${path} failed`);
    super(code, reason, message, details);
  }
}

function rejected(why: string): StatusError {
  return new StatusError(422, "Invalid", `the JSON patch cannot be applied: ${why}`, {});
}

function clone(value: Json, depth = 0): Json {
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_NESTING) throw rejected(`the result nests deeper than ${MAX_NESTING} levels`);
  if (Array.isArray(value)) return value.map((item) => clone(item, depth + 1));
  const copy: JsonObject = {};
  for (const key in value) if (value[key] !== undefined) put(copy, key, clone(value[key], depth + 1));
  return copy;
}

function perform(draft: Draft, { op, path, from, value = null }: JsonObject): void {
  switch (op) {
    case "add":
      insert(draft, locate(draft, path), clone(value));
      break;
    case "remove":
      extract(draft, locate(draft, path));
      break;
    case "replace":
      if (path !== "") replace(locate(draft, path), clone(value));
      else if (typeof value === "object" && value !== null) draft.root = clone(value);
      break;
    case "move": {
      const moved = extract(draft, locate(draft, from));
      insert(draft, locate(draft, path), moved);
      break;
    }
    case "copy": {
      const copy = clone(read(locate(draft, from)) ?? null);
      draft.copiedBytes += printJson(copy).length;
      if (draft.copiedBytes > MAX_COPIED_BYTES) throw rejected(`it copies more than ${MAX_COPIED_BYTES} bytes`);
      insert(draft, locate(draft, path), copy);
      break;
    }
    case "test":
      if (!deepEqual(value, path === "" ? draft.root : (read(locate(draft, path)) ?? null)))
        throw new TestFailed(String(path));
      break;
    default:
      throw rejected(`unknown operation ${printJson(op ?? null)}`);
  }
}

function locate({ root }: Draft, pointer: Json | undefined): Place {
  if (typeof pointer !== "string") throw rejected('an operation lacks its "path" or "from"');
  let place: Place | undefined;
  for (const token of pointer.split("/").slice(1)) {
    const parent = place ? read(place) : root;
    if (typeof parent !== "object" || parent === null) throw rejected(`the document has no path ${pointer}`);
    place = { parent, key: token.replaceAll("~1", "/").replaceAll("~0", "~") };
  }
  if (!place) throw rejected(`the path ${printJson(pointer)} names no field`);
  return place;
}

/** Which of `count` positions a key means. */
function position(key: string, count: number): number {
  const index = /^[+-]?\d+$/.test(key) ? Number(key) : Number.NaN;
  if (!(index >= -count && index < count)) throw rejected(`the list has no index ${key}`);
  return index < 0 ? index + count : index;
}

function read({ parent, key }: Place): Json | undefined {
  return Array.isArray(parent) ? parent[position(key, parent.length)] : own(parent, key);
}

function replace({ parent, key }: Place, value: Json): void {
  if (Array.isArray(parent)) parent[position(key, parent.length)] = value;
  else put(parent, key, value);
}

function insert(draft: Draft, { parent, key }: Place, value: Json): void {
  if (!Array.isArray(parent)) put(parent, key, value);
  else if (key === "-") parent.push(value);
  else parent.splice(shiftFrom(draft, parent, position(key, parent.length + 1)), 0, value);
}

function extract(draft: Draft, place: Place): Json {
  const { parent, key } = place;
  const value = read(place);
  if (value === undefined) throw rejected(`there is no key ${printJson(key)} to remove`);
  if (Array.isArray(parent)) parent.splice(shiftFrom(draft, parent, position(key, parent.length)), 1);
  else delete parent[key];
  return value;
}

function shiftFrom(draft: Draft, list: Json[], index: number): number {
  draft.shiftedItems += list.length - index;
  if (draft.shiftedItems > MAX_SHIFTED_ITEMS) throw rejected(`it shifts more than ${MAX_SHIFTED_ITEMS} list items`);
  return index;
}
