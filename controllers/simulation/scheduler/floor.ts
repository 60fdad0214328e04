import type { core } from "../../../client/index.ts";
import { nodeObjection } from "./node-rules.ts";
import { affinityObjection, type NamespaceLabels, type Placed } from "./pod-affinity.ts";
import { type Amounts, amountsOf, demandOf, minus, plus, roomObjection } from "./room.ts";

type Host = { readonly node: core.Node; pods: core.Pod[]; room: Amounts };

/** The nodes with what runs on them, for one round of scheduling. */
export class Floor {
  readonly #hosts: ReadonlyMap<string | undefined, Host>;
  readonly #namespaceLabels: NamespaceLabels;
  #placed: Placed[] = [];

  constructor(nodes: readonly core.Node[], namespaceLabels: NamespaceLabels) {
    const hosts = nodes.map((node): Host => ({ node, pods: [], room: amountsOf(node.status.allocatable) }));
    this.#hosts = new Map(hosts.map((host) => [host.node.metadata.name, host]));
    this.#namespaceLabels = namespaceLabels;
  }

  place(pod: core.Pod, nodeName: string | undefined): void {
    const host = this.#hosts.get(nodeName);
    if (!host) return;
    host.room = minus(host.room, demandOf(pod.spec));
    host.pods.push(pod);
    this.#placed.push({ pod, node: host.node });
  }

  podsOn(nodeName: string | undefined): readonly core.Pod[] {
    return this.#hosts.get(nodeName)?.pods ?? [];
  }

  vacate({ metadata: { uid }, spec }: core.Pod): void {
    const host = this.#hosts.get(spec.nodeName);
    if (!host?.pods.some(({ metadata }) => metadata.uid === uid)) return;
    host.room = plus(host.room, demandOf(spec));
    host.pods = host.pods.filter(({ metadata }) => metadata.uid !== uid);
    this.#placed = this.#placed.filter(({ pod }) => pod.metadata.uid !== uid);
  }

  /** Of the nodes that fit, the one with the fewest of the pod's siblings, then the fewest pods. Or else why none fits. */
  choose(pod: core.Pod): { nodeName: string | undefined } | { message: string } {
    const demand = demandOf(pod.spec);
    const byAffinity = affinityObjection(pod, this.#placed, this.#namespaceLabels);
    const verdicts = Map.groupBy(
      this.#hosts.values(),
      ({ node, room }) => nodeObjection(pod.spec, node) ?? roomObjection(demand, room) ?? byAffinity(node),
    );
    const ownerOf = ({ metadata }: core.Pod): string | undefined => metadata.ownerReferences?.[0]?.uid;
    const [best] = (verdicts.get(undefined) ?? [])
      .map(({ node, pods }) => ({ node, pods, siblings: pods.filter((other) => ownerOf(other) === ownerOf(pod)) }))
      .sort((a, b) => a.siblings.length - b.siblings.length || a.pods.length - b.pods.length);
    if (best) return { nodeName: best.node.metadata.name };
    if (verdicts.size === 0) return { message: "no nodes available to schedule pods" };
    const reasons = [...verdicts].map(([objection, hosts]) => `${hosts.length} ${objection}`).sort();
    return { message: `0/${this.#hosts.size} nodes are available: ${reasons.join(", ")}.` };
  }
}
