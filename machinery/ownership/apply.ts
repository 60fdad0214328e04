import { deepEqual, type JsonObject, printJson, textOf, valueAt } from "../json.ts";
import { type KubeObject, withMetadata } from "../object.ts";
import { badRequest, unclassified } from "../status.ts";
import { claimedFields } from "./compare.ts";
import { assertNoConflicts } from "./conflicts.ts";
import { asManagedFields, identityOf, type Owner, owning, storedOwners } from "./entries.ts";
import { difference } from "./field-set.ts";
import { appliedClientSide, withLastApplied } from "./last-applied.ts";
import { mergeFields } from "./merge.ts";
import { prune } from "./prune.ts";
import { typeErrors } from "./type-check.ts";
import { assess, dispossess, entryOf, ownersAfterUpdate, withoutResetFields } from "./update.ts";
import type { Writer } from "./writer.ts";

const MAX_TYPE_ERRORS = 20;

function assertApplicable(live: KubeObject, applied: JsonObject, { apiVersion, schema }: Writer): void {
  if (applied.apiVersion !== apiVersion || !applied.kind || (live.kind && applied.kind !== live.kind))
    throw badRequest(
      `invalid object type: ${printJson(applied.apiVersion ?? "")}, Kind=${printJson(applied.kind ?? "")}`,
    );
  if (Array.isArray(valueAt(applied, ["metadata", "managedFields"])))
    throw badRequest("metadata.managedFields must be nil");

  const errors: string[] = [];
  for (const error of typeErrors(applied, schema)) if (errors.push(error) === MAX_TYPE_ERRORS) break;
  const detail = errors.length > 1 ? ["errors:", ...errors].join("\n  ") : errors[0];
  if (!detail) return;
  const [namespace, name] = ["namespace", "name"].map((key) => textOf(valueAt(applied, ["metadata", key])));
  const subject = `${namespace}/${name}; ${apiVersion.includes("/") ? "" : "/"}${apiVersion}, Kind=${applied.kind}`;
  throw unclassified(`failed to create typed patch object (${subject}): ${detail}`);
}

/** What an untracked object holds goes to `before-first-apply`, so that the first applier can conflict with it. */
async function currentOwners(live: KubeObject, writer: Writer): Promise<readonly Owner[]> {
  const stored = storedOwners(live.metadata.managedFields);
  if (stored.length || !live.metadata.uid) return stored;
  return ownersAfterUpdate(writer.empty(), live, [], { ...writer, manager: "before-first-apply" });
}

/** Server-side apply. The result has its `managedFields`, and is yet to be conformed and defaulted. */
export async function applyConfiguration(
  live: KubeObject,
  applied: JsonObject,
  writer: Writer,
  force: boolean,
): Promise<KubeObject> {
  assertApplicable(live, applied, writer);
  const claimed = withoutResetFields(claimedFields(applied, writer.schema), writer);
  const entry = entryOf(writer, "Apply", claimed);
  const owners = await currentOwners(live, writer);
  const previous = owners.find((owner) => identityOf(owner) === identityOf(entry));
  const others = owners.filter((owner) => owner !== previous);

  const fields = mergeFields(live, applied, writer.schema);
  const merged = { ...fields, metadata: fields.metadata ?? {} } as KubeObject;
  const dropsFields = previous && (previous.apiVersion !== entry.apiVersion || difference(previous.fieldsV1, claimed));
  const next = dropsFields ? await prune(merged, previous, [...others, ...owning(entry, claimed)], writer) : merged;

  const { stakes } = await assess(live, next, others, writer);
  if (!force) assertNoConflicts(stakes, appliedClientSide(live, writer));

  // An entry's time is that of the last apply that changed the object.
  const time = deepEqual(live, withMetadata(next, { managedFields: live.metadata.managedFields }))
    ? previous?.time
    : writer.time;
  const managedFields = asManagedFields([...dispossess(stakes), ...owning({ ...entry, time }, entry.fieldsV1)]);
  return withLastApplied(withMetadata(next, { managedFields }), applied, writer);
}
