import { decodeJson } from "../codecs/json.ts";
import type { ManagedFieldsEntry } from "../generated/meta.v1.ts";
import { deepEqual, isObject, type Json } from "../json.ts";
import { badRequest, hasReason } from "../status.ts";
import { compareTexts } from "../text.ts";
import { type FieldNode, type FieldSet, hasChildren, MEMBER, union } from "./field-set.ts";
import { printAsGo } from "./topology.ts";

/** An entry of `managedFields` that is known to be well formed. */
export type Owner = ManagedFieldsEntry & { apiVersion: string; fieldsV1?: FieldNode };

const MAX_UPDATERS = 10;

/** An applier is the same in every version; an updater has an entry for each. */
export function identityOf({ manager, operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  return JSON.stringify([manager ?? "", operation, operation === "Apply" ? "" : apiVersion, subresource ?? ""]);
}

/** The owner with other fields, or nobody if there are none. */
export function owning(owner: Owner, fields: FieldSet): Owner[] {
  if (!fields) return [];
  if (fields === owner.fieldsV1) return [owner];
  const { manager, operation, apiVersion, time, subresource } = owner;
  return [{ manager, operation, apiVersion, time, fieldsType: "FieldsV1", fieldsV1: fields, subresource }];
}

/** Stored entries were written by this module, so they are not checked again. */
export function storedOwners(entries: readonly ManagedFieldsEntry[] | undefined): readonly Owner[] {
  const owners = (entries ?? []) as readonly Owner[];
  // A write to a Scale can leave an entry without a time beside another of the same identity.
  return owners.every(({ time }) => time) ? owners : latestOfEach(owners);
}

function latestOfEach(owners: readonly Owner[]): Owner[] {
  return [...new Map(owners.map((owner) => [identityOf(owner), owner])).values()];
}

/** Entries that a client sent; none if any is malformed. */
export function parseOwners(entries: readonly ManagedFieldsEntry[]): Owner[] {
  try {
    return latestOfEach(entries.map(parseOwner));
  } catch (error) {
    if (hasReason(error, "BadRequest")) return [];
    throw error;
  }
}

function parseOwner(entry: ManagedFieldsEntry): Owner {
  const { apiVersion, operation, fieldsType, fieldsV1 } = entry;
  if (!apiVersion || fieldsType !== "FieldsV1" || (operation !== "Apply" && operation !== "Update"))
    throw badRequest("an entry needs an apiVersion, an operation and the fieldsType FieldsV1");
  const fields = parseFields(fieldsV1 ?? {});
  return { ...entry, apiVersion, fieldsV1: hasChildren(fields) ? fields : undefined };
}

function parseFields(node: Json | undefined): FieldSet {
  if (node !== null && !isObject(node)) throw badRequest("a set of fields must be an object");
  const children = Object.entries(node ?? {}).flatMap(([key, value]) => {
    const step = key === "." ? undefined : parseStep(key);
    return step ? [{ [step]: parseFields(value) ?? MEMBER }] : [];
  });
  return union(!children.length || node?.["."] !== undefined ? [MEMBER, ...children] : children);
}

/** Gives a step its one spelling. Kinds of step that a later Kubernetes may add are skipped. */
function parseStep(step: string): string | undefined {
  if (step[1] !== ":" || /^i:(?![+-]?\d+$)|^k:(?!\s*\{)/.test(step)) throw badRequest(`malformed step ${step}`);
  if (/^[fi]/.test(step)) return step;
  return /^[kv]/.test(step) ? step.slice(0, 2) + printAsGo(decodeJson(step.slice(2))) : undefined;
}

function by(...keys: (keyof Omit<Owner, "fieldsV1">)[]): (a: Owner, b: Owner) => number {
  return (a, b) => {
    const key = keys.find((key) => (a[key] ?? "") !== (b[key] ?? ""));
    return key ? compareTexts(a[key] ?? "", b[key] ?? "") : 0;
  };
}

export function asManagedFields(owners: readonly Owner[]): ManagedFieldsEntry[] | undefined {
  return owners.length ? owners.toSorted(by("operation", "time", "manager", "apiVersion", "subresource")) : undefined;
}

/** Folds the oldest updaters of each version into one, `ancient-changes`, until few enough are left. */
export function capUpdaters(owners: readonly Owner[]): readonly Owner[] {
  const updaters = owners.filter(({ operation }) => operation === "Update");
  let excess = updaters.length - MAX_UPDATERS;
  if (excess <= 0) return owners;

  const folding = new Map<string, Owner[]>();
  for (const updater of updaters.sort(by("time", "manager", "apiVersion", "subresource"))) {
    const older = folding.get(updater.apiVersion);
    if (!older) folding.set(updater.apiVersion, [updater]);
    else if (excess-- > 0) older.push(updater);
  }

  const capped = new Map(owners.map((owner) => [identityOf(owner), owner]));
  for (const [apiVersion, oldest] of folding) {
    if (oldest.length === 1) continue;
    const ancient = { manager: "ancient-changes", operation: "Update", apiVersion, time: oldest.at(-1)?.time };
    const fields = union([capped.get(identityOf(ancient)), ...oldest].map((owner) => owner?.fieldsV1));
    for (const owner of oldest) capped.delete(identityOf(owner));
    for (const owner of owning(ancient, fields)) capped.set(identityOf(owner), owner);
  }
  return [...capped.values()];
}

/** A write that would change nothing but these times is not stored. */
export function sameButForTimes(a: ManagedFieldsEntry[] = [], b: ManagedFieldsEntry[] = []): boolean {
  return a.length === b.length && a.every((entry, index) => deepEqual({ ...entry, time: b[index]?.time }, b[index]));
}
