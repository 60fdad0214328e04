import type { core } from "../../../client/index.ts";
import { type Labels, selects, toSelector } from "../../../machinery/selectors/selector.ts";

const CORDON: core.Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

function tolerates({ tolerations }: core.PodSpec, taint: core.Taint): boolean {
  return (tolerations ?? []).some(
    ({ key, operator, value = "", effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || value === (taint.value ?? "")),
  );
}

export function untoleratedTaint(spec: core.PodSpec, node: core.Node, effects: string[]): core.Taint | undefined {
  return node.spec.taints?.find((taint) => effects.includes(taint.effect) && !tolerates(spec, taint));
}

function meets(matchExpressions: core.NodeSelectorRequirement[] | undefined, values: Labels | undefined): boolean {
  return selects(toSelector({ matchExpressions }), values);
}

/** By `nodeSelector` and required node affinity. */
export function selectsNode({ nodeSelector, affinity }: core.PodSpec, { metadata }: core.Node): boolean {
  const { labels, name = "" } = metadata;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const matches = ({ matchExpressions, matchFields }: core.NodeSelectorTerm): boolean =>
    (matchExpressions ?? matchFields) !== undefined &&
    meets(matchExpressions, labels) &&
    meets(matchFields, { "metadata.name": name });
  return selects(toSelector({ matchLabels: nodeSelector }), labels) && (terms?.some(matches) ?? true);
}

/** Why a node cannot take a pod whatever else runs there, in kube-scheduler's words. */
export function nodeObjection(spec: core.PodSpec, node: core.Node): string | undefined {
  if (node.spec.unschedulable && !tolerates(spec, CORDON)) return "node(s) were unschedulable";
  const taint = untoleratedTaint(spec, node, ["NoSchedule", "NoExecute"]);
  if (taint) return `node(s) had untolerated taint {${taint.key}: ${taint.value ?? ""}}`;
  return selectsNode(spec, node) ? undefined : "node(s) didn't match Pod's node affinity/selector";
}
