import type { FieldErrors } from "../../machinery/field-errors.ts";
import type { KubeObject } from "../../machinery/object.ts";
import type { Resource } from "../../machinery/resource.ts";
import { assertValid } from "../../machinery/status.ts";
import { countWork, passOver, sizeOf } from "../../machinery/work.ts";
import type { Call } from "../contracts/call.ts";

/** Tracking its fields, conforming, validating, encoding and committing each go over the object. */
const PASSES = 5;

/** Validates an object in its tenant's turn, and charges for that and for the rest of its way to the store. */
export function validateInTurn(
  { cluster }: Call,
  resource: Resource,
  object: KubeObject,
  name: string,
  faults: FieldErrors,
): void | Promise<void> {
  return cluster.share.step(() => {
    countWork(PASSES * passOver(sizeOf(object)));
    assertValid(resource, name, faults);
  });
}
