import { type KubeObject, withMetadata } from "../../machinery/object.ts";

/** The previous object with the next one's status. Nothing but `managedFields` changes in the metadata. */
export function withStatusOnly<T extends KubeObject>({ metadata, status }: T, previous: T): T {
  return { ...withMetadata(previous, { managedFields: metadata.managedFields }), status };
}
