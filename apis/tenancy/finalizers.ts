import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../machinery/metadata.ts";
import type { KubeObject } from "../../machinery/object.ts";

/** These guard nothing but other objects of the tenant. */
const INWARD = new Set([
  FOREGROUND_FINALIZER,
  ORPHAN_FINALIZER,
  "batch.kubernetes.io/job-tracking",
  "customresourcecleanup.apiextensions.k8s.io",
  "kubernetes.io/pv-protection",
  "kubernetes.io/pvc-protection",
  "kubernetes.io/vac-protection",
  "networking.k8s.io/service-cidr-finalizer",
  "resource.kubernetes.io/delete-protection",
]);

/** The finalizers that may stand for something outside the tenant, which its deletion therefore waits for. */
export function outsideFinalizersOf(object: KubeObject | undefined): string[] {
  return object?.metadata.finalizers?.filter((finalizer) => !INWARD.has(finalizer)) ?? [];
}
