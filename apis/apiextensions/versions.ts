import { Budget } from "../../machinery/cel/index.ts";
import { duplicate, type FieldErrors, invalid, matches, required, tooMany } from "../../machinery/field-errors.ts";
import { deepEqual, type Json } from "../../machinery/json.ts";
import { dns1035Label } from "../../machinery/names.ts";
import { SchemaBudget } from "../../machinery/schema/budget.ts";
import type { Schema } from "../../machinery/schema/schema.ts";
import { fieldSchema } from "../../machinery/schema/walk.ts";
import { byteLength } from "../../machinery/text.ts";
import type {
  CustomResourceColumnDefinition,
  CustomResourceSubresourceScale,
  CustomResourceDefinitionVersion as Version,
} from "../generated/apiextensions.v1.ts";
import { checkEach } from "../shared/checks.ts";
import { validateSchema } from "./schema.ts";

const COLUMN_TYPES = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const MAX_SELECTABLE_FIELDS = 8;
const MAX_DEPRECATION_WARNING_LENGTH = 256;

/** The keys of a path such as `.spec.replicas`. */
export function keysOf(path: string): string[] {
  return path.split(".").slice(1);
}

function* validatePath(path: string | undefined, field: string, under: readonly string[] = ["."]): FieldErrors {
  if (!path) yield required(field);
  else if (!path.startsWith(".")) yield invalid(field, path, "must be a simple json path starting with .");
  else if (!under.some((prefix) => path.startsWith(prefix)))
    yield invalid(
      field,
      path,
      `should be a json path under ${under.map((prefix) => prefix.slice(0, -1)).join(" or ")}`,
    );
}

function* validateScale(scale: CustomResourceSubresourceScale, field: string): FieldErrors {
  yield* validatePath(scale.specReplicasPath, `${field}.specReplicasPath`, [".spec."]);
  yield* validatePath(scale.statusReplicasPath, `${field}.statusReplicasPath`, [".status."]);
  if (scale.labelSelectorPath)
    yield* validatePath(scale.labelSelectorPath, `${field}.labelSelectorPath`, [".spec.", ".status."]);
}

function* validateColumn({ name, type, format, jsonPath }: CustomResourceColumnDefinition, field: string): FieldErrors {
  if (!name) yield required(`${field}.name`);
  if (!type) yield required(`${field}.type`, `must be one of ${COLUMN_TYPES}`);
  else if (!COLUMN_TYPES.includes(type)) yield invalid(`${field}.type`, type, `must be one of ${COLUMN_TYPES}`);
  if (format && !COLUMN_FORMATS.includes(format))
    yield invalid(`${field}.format`, format, `must be one of ${COLUMN_FORMATS}`);
  yield* validatePath(jsonPath, `${field}.JSONPath`);
}

function selectableFault(path: string, root: Schema): string | undefined {
  if (!path.startsWith(".") || /[[\]]/.test(path))
    return "is an invalid path: it must be field names, each after a dot";
  const keys = keysOf(path);
  if (keys[0] === "metadata") return "must not point to fields in metadata";
  const schema = keys.reduce<Schema | undefined>((parent, key) => parent && fieldSchema(parent, key), root);
  if (!schema) return "is an invalid path: does not refer to a valid field";
  if (schema.type === "string" || schema.type === "boolean" || schema.type === "integer") return undefined;
  return "must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.";
}

function* validateSelectable({ selectableFields = [], schema }: Version, field: string): FieldErrors {
  const seen = new Set<string>();
  for (const [i, { jsonPath }] of selectableFields.entries()) {
    const at = `${field}[${i}].jsonPath`;
    const fault = selectableFault(jsonPath, (schema?.openAPIV3Schema ?? {}) as Schema);
    if (!jsonPath) yield required(at);
    else if (fault) yield invalid(at, jsonPath, fault);
    else if (seen.has(jsonPath)) yield duplicate(at, jsonPath);
    else seen.add(jsonPath);
  }
  if (seen.size > MAX_SELECTABLE_FIELDS) yield tooMany(field, seen.size, MAX_SELECTABLE_FIELDS);
}

function* validateDeprecation({ deprecated, deprecationWarning: text }: Version, field: string): FieldErrors {
  if (text === undefined) return;
  if (!deprecated) yield invalid(field, text, "can only be set for deprecated versions");
  else if (!text) yield invalid(field, text, "must not be an empty string");
  else if (byteLength(text) > MAX_DEPRECATION_WARNING_LENGTH)
    yield invalid(field, text, `must be <= ${MAX_DEPRECATION_WARNING_LENGTH} characters long`);
  else if (/[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/u.test(text))
    yield invalid(field, text, "must only contain printable UTF-8 characters");
}

type Part = { readonly isShared: boolean; readonly places: readonly (readonly [Version, field: string])[] };

/** Kubernetes checks a part on which all versions agree once, and reports it under a name from the older API. */
function partOf(versions: readonly Version[], key: keyof Version, sharedName: string = key): Part {
  const [first] = versions;
  const value: Json | undefined = first?.[key];
  if (first && versions.every((version) => deepEqual(version[key], value)))
    return { isShared: true, places: [[first, `spec.${sharedName}`]] };
  return { isShared: false, places: versions.map((version, i) => [version, `spec.versions[${i}].${key}`]) };
}

function* validateParts(versions: readonly Version[], previous: readonly Version[]): FieldErrors {
  const schemas = partOf(versions, "schema", "validation");
  const budgets = { steps: new SchemaBudget(), rules: new Budget() };
  for (const [version, field] of schemas.places) {
    const schema = version.schema?.openAPIV3Schema;
    const hasStatus = (schemas.isShared ? versions : [version]).some(({ subresources }) => subresources?.status);
    // Operators apply the same large schemas again at every start.
    const before = previous.find(({ name }) => name === version.name);
    const wasChecked = deepEqual(before?.schema, version.schema) && (!hasStatus || before?.subresources?.status);
    if (schema && !wasChecked) yield* validateSchema({ schema, field: `${field}.openAPIV3Schema` }, hasStatus, budgets);
  }
  for (const [{ subresources }, field] of partOf(versions, "subresources").places)
    if (subresources?.scale) yield* validateScale(subresources.scale, `${field}.scale`);
  for (const [version, field] of partOf(versions, "additionalPrinterColumns").places)
    yield* checkEach(version.additionalPrinterColumns, field, validateColumn);

  const selectable = partOf(versions, "selectableFields");
  for (const [version, field] of selectable.places) {
    if (!version.selectableFields?.length) continue;
    if (selectable.isShared === schemas.isShared) yield* validateSelectable(version, field);
    else yield invalid(field, "", "must be the same in all versions if, and only if, their schemas are");
  }
}

export function* validateVersions(versions: readonly Version[], previous: readonly Version[]): FieldErrors {
  const names = versions.map(({ name }) => name);
  if (names[0]) yield* matches(names[0], dns1035Label, "spec.version");
  for (const [i, version] of versions.entries()) {
    const field = `spec.versions[${i}]`;
    yield* matches(version.name, dns1035Label, `${field}.name`);
    yield* validateDeprecation(version, `${field}.deprecationWarning`);
    if (!version.schema?.openAPIV3Schema) yield required(`${field}.schema.openAPIV3Schema`, "schemas are required");
  }
  if (new Set(names).size < names.length) yield invalid("spec.versions", names, "must contain unique version names");
  if (versions.filter(({ storage }) => storage).length !== 1)
    yield invalid("spec.versions", names, "must have exactly one version marked as storage version");
  yield* validateParts(versions, previous);
}
