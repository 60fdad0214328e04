import { persistentVolumeClaims } from "../../../apis/core/storage/claims.ts";
import { ATTRIBUTES_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION } from "../../../apis/core/storage/protection.ts";
import { persistentVolumes } from "../../../apis/core/storage/volumes.ts";
import { volumeAttributesClasses } from "../../../apis/storage/attributes-classes.ts";
import { withMetadata } from "../../../machinery/object.ts";
import type { Resource } from "../../../machinery/resource.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

const FINALIZERS = new Map<Resource, string>([
  [persistentVolumes, VOLUME_PROTECTION],
  [persistentVolumeClaims, CLAIM_PROTECTION],
  [volumeAttributesClasses, ATTRIBUTES_PROTECTION],
]);

/** Keeps a deleted volume, claim or class of attributes while it is in use. A built-in job takes the finalizer away again. */
export const storageProtection: AdmissionPlugin = {
  name: "StorageObjectInUseProtection",
  mutate({ operation, resource, object }) {
    const finalizer = operation === "CREATE" && FINALIZERS.get(resource);
    if (!finalizer || !object) return undefined;
    const { finalizers = [] } = object.metadata;
    return finalizers.includes(finalizer)
      ? undefined
      : withMetadata(object, { finalizers: [...finalizers, finalizer] });
  },
};
