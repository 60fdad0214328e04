import { pods } from "../../../apis/core/pods.ts";
import type { Pod } from "../../../apis/generated/core.v1.ts";
import type { AdmissionRequest } from "../../contracts/admission.ts";

/** The pod that a request creates, if that is what it does. */
export function newPod({ resource, subresource, operation, object }: AdmissionRequest): Pod | undefined {
  return resource === pods && !subresource && operation === "CREATE" ? (object as Pod) : undefined;
}

/** The name that a refusal gives an object which may not have one yet. */
export function shownName({ name, object }: AdmissionRequest): string {
  return name || object?.metadata.generateName || "Unknown";
}
