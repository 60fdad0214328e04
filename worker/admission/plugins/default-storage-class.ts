import { persistentVolumeClaims } from "../../../apis/core/storage/claims.ts";
import { classNameOf } from "../../../apis/core/storage/class-name.ts";
import type { PersistentVolumeClaim } from "../../../apis/generated/core.v1.ts";
import { type ClassView, defaultClassName } from "../../../apis/shared/default-class.ts";
import { storageClasses } from "../../../apis/storage/storage-classes.ts";
import type { AdmissionPlugin } from "../../contracts/admission.ts";

/** A new claim that says nothing of its class gets the default one. */
export const defaultStorageClass: AdmissionPlugin = {
  name: "DefaultStorageClass",
  mutate({ call, operation, resource, object }) {
    if (resource !== persistentVolumeClaims || operation !== "CREATE") return undefined;
    const claim = object as PersistentVolumeClaim;
    if (classNameOf(claim) !== undefined) return undefined;
    const storageClassName = defaultClassName(call.cluster.configuration.table<ClassView>(storageClasses).values());
    return storageClassName ? { ...claim, spec: { ...claim.spec, storageClassName } } : undefined;
  },
};
