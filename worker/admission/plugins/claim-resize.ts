import { requestedStorage } from "../../../apis/core/storage/claim-update.ts";
import { persistentVolumeClaims } from "../../../apis/core/storage/claims.ts";
import { classNameOf } from "../../../apis/core/storage/class-name.ts";
import type { PersistentVolumeClaim } from "../../../apis/generated/core.v1.ts";
import { type StorageClassView, storageClasses } from "../../../apis/storage/storage-classes.ts";
import { forbidden } from "../../../machinery/status.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** A claim grows only if its class allows it. Validation has already refused one that is not bound. */
export const claimResize: AdmissionPlugin = {
  name: "PersistentVolumeClaimResize",
  validate({ call, operation, resource, name, object, previous }) {
    if (resource !== persistentVolumeClaims || operation !== "UPDATE") return;
    const [next, old] = [object as PersistentVolumeClaim, previous as PersistentVolumeClaim];
    if (requestedStorage(next) <= requestedStorage(old)) return;
    const className = classNameOf(next);
    const isSame = className && className === classNameOf(old);
    if (isSame && call.cluster.configuration.get<StorageClassView>(storageClasses, "", className)?.allowsExpansion)
      return;
    throw forbidden(
      resource,
      name,
      "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize",
    );
  },
};
