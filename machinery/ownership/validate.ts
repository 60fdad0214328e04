import { type FieldErrors, invalid, tooLong } from "../field-errors.ts";
import type { ManagedFieldsEntry } from "../generated/meta.v1.ts";
import { byteLength } from "../text.ts";

export const MAX_MANAGER_LENGTH = 128;
const MAX_SUBRESOURCE_LENGTH = 256;

export function* validateManagerName(manager: string, field: string): FieldErrors {
  if (byteLength(manager) > MAX_MANAGER_LENGTH) yield tooLong(field, MAX_MANAGER_LENGTH);
  for (const { 0: character, index } of manager.matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    yield invalid(field, manager, `invalid character U+${code} (at position ${index})`);
  }
}

export function* validateManagedFields(entries: readonly ManagedFieldsEntry[] | undefined, field: string): FieldErrors {
  for (const [index, { manager = "", operation = "", fieldsType, subresource = "" }] of (entries ?? []).entries()) {
    const entry = `${field}[${index}]`;
    if (operation !== "Apply" && operation !== "Update")
      yield invalid(`${entry}.operation`, operation, "must be `Apply` or `Update`");
    if (fieldsType && fieldsType !== "FieldsV1") yield invalid(`${entry}.fieldsType`, fieldsType, "must be `FieldsV1`");
    yield* validateManagerName(manager, `${entry}.manager`);
    if (subresource.length > MAX_SUBRESOURCE_LENGTH) yield tooLong(`${entry}.subresource`, MAX_SUBRESOURCE_LENGTH);
  }
}
