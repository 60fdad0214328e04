import type { ApiObject, ResourceRef } from "../client/ref.ts";
import type { Change } from "../machinery/controller.ts";
import { hasReason } from "../machinery/status.ts";

export function isOf({ resource }: Change, { apiVersion, kind }: ResourceRef<ApiObject>): boolean {
  return resource.kind === kind && resource.apiVersion === apiVersion;
}

/** Whether a create was refused because its namespace is being deleted. */
export function isNamespaceTerminating(error: unknown): boolean {
  return hasReason(error, "Forbidden") && error.details?.causes?.[0]?.reason === "NamespaceTerminating";
}
