/** The finalizers that keep a deleted object while it is in use. */
export const VOLUME_PROTECTION = "kubernetes.io/pv-protection";
export const ATTRIBUTES_PROTECTION = "kubernetes.io/vac-protection";
export const CLAIM_PROTECTION = "kubernetes.io/pvc-protection";
