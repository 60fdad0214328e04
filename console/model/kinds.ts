import type { DiscoveredResource } from "../../client/index.ts";
import { resourceId } from "../state/route.ts";

export type Section = {
  readonly title: string;
  readonly resources: readonly DiscoveredResource[];
  readonly isOpen: boolean;
};

/** The kinds that people come for. All others are listed by their group. */
const FAMILIAR: Readonly<Record<string, string>> = {
  Cluster: "namespaces nodes events customresourcedefinitions.apiextensions.k8s.io",
  Workloads: "pods deployments.apps replicasets.apps statefulsets.apps daemonsets.apps jobs.batch cronjobs.batch",
  Sharing: "apiexports.apis.kcp.io apibindings.apis.kcp.io webhookcontrollers.controllers.edgeplane.dev",
  Configuration: "configmaps secrets persistentvolumeclaims resourcequotas limitranges",
  Network: "services endpointslices.discovery.k8s.io ingresses.networking.k8s.io networkpolicies.networking.k8s.io",
  Access: `serviceaccounts ${["roles", "rolebindings", "clusterroles", "clusterrolebindings"].map((plural) => `${plural}.rbac.authorization.k8s.io`).join(" ")}`,
};

export function isCustom({ group }: DiscoveredResource): boolean {
  return (
    group.includes(".") && !group.endsWith(".k8s.io") && !group.endsWith(".edgeplane.dev") && group !== "apis.kcp.io"
  );
}

export function sectionsOf(resources: readonly DiscoveredResource[]): Section[] {
  const byId = new Map(resources.map((resource) => [resourceId(resource), resource]));
  const familiar = Object.entries(FAMILIAR).map(([title, ids], i) => ({
    title,
    resources: ids.split(" ").flatMap((id) => byId.get(id) ?? []),
    isOpen: i < 4,
  }));
  const placed = new Set(familiar.flatMap((section) => section.resources));
  const rest = resources.filter((resource) => !placed.has(resource)).toSorted((a, b) => a.kind.localeCompare(b.kind));
  const custom = [...Map.groupBy(rest.filter(isCustom), ({ group }) => group)]
    .map(([title, members]) => ({ title, resources: members, isOpen: true }))
    .toSorted((a, b) => a.title.localeCompare(b.title));
  const other = { title: "Other", resources: rest.filter((resource) => !isCustom(resource)), isOpen: false };
  return [...familiar.slice(0, 2), ...custom, ...familiar.slice(2), other].filter(
    (section) => section.resources.length,
  );
}

/** `NetworkPolicies`: the plural, with the kind's capitals. */
export function pluralTitle({ kind, plural }: Pick<DiscoveredResource, "kind" | "plural">): string {
  const differsAt = [...plural].findIndex((letter, i) => letter !== kind[i]?.toLowerCase());
  return differsAt < 0 ? kind : kind.slice(0, differsAt) + plural.slice(differsAt);
}
