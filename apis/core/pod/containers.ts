import type { Container, PodSpec } from "../../generated/core.v1.ts";

const LISTS = ["initContainers", "containers", "ephemeralContainers"] as const;

/** Every container of a pod, with its path. */
export function* containersOf(spec: PodSpec, field = "spec"): Iterable<[container: Container, field: string]> {
  for (const list of LISTS) {
    for (const [i, container] of (spec[list] ?? []).entries()) yield [container, `${field}.${list}[${i}]`];
  }
}

export function mapContainers(spec: PodSpec, change: <T extends Container>(container: T) => T): PodSpec {
  return {
    ...spec,
    initContainers: spec.initContainers?.map(change),
    containers: spec.containers?.map(change) ?? null,
    ephemeralContainers: spec.ephemeralContainers?.map(change),
  };
}

/** Whether an init container keeps running beside the main ones. */
export function isSidecar(container: Container | undefined): boolean {
  return container?.restartPolicy === "Always";
}
