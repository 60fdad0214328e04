import type { core } from "../../../client/index.ts";
import { own } from "../../../machinery/json.ts";
import { type Labels, matchesLabelSelector } from "../../../machinery/selectors/selector.ts";

export type Placed = { readonly pod: core.Pod; readonly node: core.Node };
export type NamespaceLabels = ReadonlyMap<string | undefined, Labels | undefined>;

function termsOf({ spec }: core.Pod, kind: "podAffinity" | "podAntiAffinity"): core.PodAffinityTerm[] {
  return spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

function domainOf({ metadata }: core.Node, { topologyKey }: core.PodAffinityTerm): string | undefined {
  return own(metadata.labels, topologyKey);
}

/** Judges nodes by a pod's required affinity and anti-affinity, and by the anti-affinity of the pods in place. */
export function affinityObjection(
  pod: core.Pod,
  placed: readonly Placed[],
  namespaceLabels: NamespaceLabels,
): (node: core.Node) => string | undefined {
  function names(term: core.PodAffinityTerm, author: core.Pod, { metadata }: core.Pod): boolean {
    const { namespaceSelector, namespaces = namespaceSelector ? [] : [author.metadata.namespace] } = term;
    const isInScope =
      namespaces.some((name) => name === metadata.namespace) ||
      matchesLabelSelector(namespaceSelector, namespaceLabels.get(metadata.namespace));
    return isInScope && matchesLabelSelector(term.labelSelector, metadata.labels);
  }
  function near(term: core.PodAffinityTerm, neighbours: readonly Placed[]): (node: core.Node) => boolean {
    const domains = new Set(neighbours.map(({ node }) => domainOf(node, term)));
    return (node) => domainOf(node, term) !== undefined && domains.has(domainOf(node, term));
  }
  const named = (term: core.PodAffinityTerm): Placed[] => placed.filter((other) => names(term, pod, other.pod));

  const attracted = termsOf(pod, "podAffinity").map((term) => {
    const neighbours = named(term);
    // The first of a group that seeks its own company has to start somewhere.
    const isFirst = neighbours.length === 0 && names(term, pod, pod);
    return isFirst ? (node: core.Node) => domainOf(node, term) !== undefined : near(term, neighbours);
  });
  const repelled = termsOf(pod, "podAntiAffinity").map((term) => near(term, named(term)));
  const unwelcome = placed.flatMap((other) =>
    termsOf(other.pod, "podAntiAffinity").flatMap((term) => (names(term, other.pod, pod) ? [near(term, [other])] : [])),
  );
  return (node) => {
    if (!attracted.every((isNear) => isNear(node))) return "node(s) didn't match pod affinity rules";
    if (repelled.some((isNear) => isNear(node))) return "node(s) didn't match pod anti-affinity rules";
    if (unwelcome.some((isNear) => isNear(node))) return "node(s) didn't satisfy existing pods anti-affinity rules";
    return undefined;
  };
}
