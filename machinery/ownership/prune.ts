import type { Json } from "../json.ts";
import type { KubeObject } from "../object.ts";
import type { Schema } from "../schema/schema.ts";
import { fieldSchema } from "../schema/walk.ts";
import { internalError } from "../status.ts";
import { claimedFields } from "./compare.ts";
import type { Owner } from "./entries.ts";
import { difference, type FieldSet, hasChildren, intersection, isMember, mapChildren, union } from "./field-set.ts";
import { hasFields, hasItems, isDeclared, itemStep, stepSchema } from "./topology.ts";
import { fitToSchema } from "./update.ts";
import { type View, viewIn, type Writer } from "./writer.ts";

/** Owning anything inside a struct's field counts as holding that field, so it goes when the last such owner does. */
function withEnclosingFields(set: FieldSet, schema: Schema | undefined, member = false): FieldSet {
  if (!set) return set;
  return mapChildren(set, member || isMember(set), (child, step) =>
    withEnclosingFields(child, stepSchema(schema, step), step.startsWith("f:") && isDeclared(schema, step.slice(2))),
  );
}

/** A list or map that loses all its parts becomes null. */
function remove(value: Json | undefined, unwanted: FieldSet, schema: Schema | undefined): Json | undefined {
  if (!unwanted || !hasChildren(unwanted)) return value;
  if (hasFields(value, schema)) {
    const fields = Object.entries(value)
      .filter(([name, field]) => field !== undefined && !isMember(unwanted[`f:${name}`]))
      .map(([name, field]) => [name, remove(field, unwanted[`f:${name}`], fieldSchema(schema, name))]);
    return fields.length ? Object.fromEntries(fields) : null;
  }
  if (!hasItems(value, schema)) return value;
  const items = value.flatMap((item) => {
    const within = unwanted[itemStep(item, schema)];
    return isMember(within) ? [] : [remove(item, within, schema?.items) ?? null];
  });
  return items.length ? items : null;
}

function without({ object, schema }: View, unwanted: FieldSet): KubeObject {
  const rest = remove(object, unwanted, schema) as Partial<KubeObject> | null;
  // An object on its way through conversion must keep its identity.
  const { name, namespace, uid } = object.metadata;
  return { ...rest, metadata: rest?.metadata ?? { name, namespace, uid } };
}

function fieldsIn({ object, schema }: View): FieldSet {
  return withEnclosingFields(claimedFields(object, schema), schema);
}

/**
 * Removes what an applier applied last time and nobody owns now. `owners` includes its new entry. Each entry names
 * fields in its own version, so the object is first stripped of all that was applied, and each version then puts back
 * what its owners hold.
 */
export async function prune(
  merged: KubeObject,
  previous: Owner,
  owners: readonly Owner[],
  writer: Writer,
): Promise<KubeObject> {
  const whole = await viewIn(previous.apiVersion, merged, writer);
  if (!whole || !previous.fieldsV1) return merged;
  const convert = async (view: View, from: string, to: string): Promise<View> => {
    const converted = from === to ? view : await writer.inVersion?.({ ...view.object, apiVersion: from }, to);
    if (!converted) throw internalError(`the object cannot be converted from ${from} to ${to}`);
    return converted;
  };
  const present = fieldsIn(whole);
  const applied = withEnclosingFields(fitToSchema(previous.fieldsV1, whole.schema), whole.schema);

  let kept: View = { ...whole, object: without(whole, applied) };
  let keptVersion = previous.apiVersion;
  const byVersion = Map.groupBy(owners, ({ apiVersion }) => apiVersion);
  for (const version of new Set([previous.apiVersion, ...byVersion.keys()])) {
    const view = version === previous.apiVersion ? whole : await viewIn(version, merged, writer);
    if (!view) continue;
    const sets = (byVersion.get(version) ?? []).map(({ fieldsV1 }) => fieldsV1 && fitToSchema(fieldsV1, view.schema));
    const owned = withEnclosingFields(union(sets), view.schema);
    const wanted = union([fieldsIn(await convert(kept, keptVersion, version)), owned]);
    kept = { ...view, object: without(view, difference(view === whole ? present : fieldsIn(view), wanted)) };
    keptVersion = version;
  }

  // Only what the applier itself held is removed; defaults and other unowned fields beside it stay.
  const missing = difference(present, fieldsIn(await convert(kept, keptVersion, previous.apiVersion)));
  const pruned = { ...whole, object: without(whole, intersection(missing, applied)) };
  return (await convert(pruned, previous.apiVersion, writer.apiVersion)).object;
}
