import type { APIService } from "../generated/apiregistration.v1.ts";
import { LOCAL, withAvailability } from "./availability.ts";

/** `onstart` on the APIServices of built-in groups, and `true` on those that follow CRDs. */
export const MANAGED_LABEL = "kube-aggregator.kubernetes.io/automanaged";

export const CUSTOM_PRIORITIES = { groupPriorityMinimum: 1000, versionPriority: 100 };

const BUILTIN: readonly (readonly [group: string, version: string, ofGroup: number, ofVersion: number])[] = [
  ["", "v1", 18_000, 1],
  ["apps", "v1", 17_800, 15],
  ["events.k8s.io", "v1", 17_750, 15],
  ["authentication.k8s.io", "v1", 17_700, 15],
  ["authorization.k8s.io", "v1", 17_600, 15],
  ["autoscaling", "v2", 17_500, 30],
  ["autoscaling", "v1", 17_500, 15],
  ["batch", "v1", 17_400, 15],
  ["certificates.k8s.io", "v1", 17_300, 15],
  ["networking.k8s.io", "v1", 17_200, 15],
  ["policy", "v1", 17_100, 15],
  ["rbac.authorization.k8s.io", "v1", 17_000, 15],
  ["storage.k8s.io", "v1", 16_800, 15],
  ["admissionregistration.k8s.io", "v1", 16_700, 15],
  ["apiextensions.k8s.io", "v1", 16_700, 15],
  ["scheduling.k8s.io", "v1", 16_600, 15],
  ["coordination.k8s.io", "v1", 16_500, 15],
  ["node.k8s.io", "v1", 16_300, 15],
  ["discovery.k8s.io", "v1", 16_200, 15],
  ["resource.k8s.io", "v1", 16_200, 21],
  ["flowcontrol.apiserver.k8s.io", "v1", 16_100, 21],
];

export function builtinApiServices(): APIService[] {
  return BUILTIN.map(([group, version, groupPriorityMinimum, versionPriority]) => {
    const metadata = { name: `${version}.${group}`, labels: { [MANAGED_LABEL]: "onstart" } };
    const spec = { group, version, groupPriorityMinimum, versionPriority };
    return withAvailability({ metadata, spec, status: {} }, LOCAL, Date.now());
  });
}
