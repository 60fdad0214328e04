import type { ApiObject, ResourceRef } from "../../client/index.ts";
import { deepEqual, type Json } from "../../machinery/json.ts";
import type { ControllerContext } from "../context.ts";

/** Writes the status unless it is this already, which is what lets a tenant settle. Returns whether it wrote. */
export async function reportStatus<T extends ApiObject & { status: Json }>(
  { client }: ControllerContext,
  ref: ResourceRef<T>,
  object: T,
  status: T["status"],
): Promise<boolean> {
  if (deepEqual(object.status, status)) return false;
  await client.resource(ref).updateStatus({ ...object, status });
  return true;
}

/** The server leaves most counts of zero out, so a status to compare with its own does too. */
export function nonZero(count: number): number | undefined {
  return count || undefined;
}
