import { hasEnded } from "../../../apis/core/pod/conditions.ts";
import { pods } from "../../../apis/core/pods.ts";
import { services } from "../../../apis/core/services.ts";
import { toSelector } from "../../../machinery/selectors/selector.ts";
import { isSimulatedNode } from "../../../machinery/simulation.ts";
import type { Call } from "../../contracts/call.ts";
import { OutboundError } from "../../platform/outbound.ts";
import { getObject, listObjects } from "../../storage/objects.ts";
import type { Hook } from "./hooks.ts";

/**
 * The warning with which a webhook admits a request, if its call failed only because its Service leads to simulated
 * pods, which run nothing. A Service without pods fails as it would in Kubernetes, so that a wrong selector shows.
 */
export async function simulationWarning(call: Call, hook: Hook, failure: Error): Promise<string | undefined> {
  const { simulation } = call.cluster.tenant.spec;
  const { service } = hook.clientConfig;
  if (!simulation || !service || !(failure instanceof OutboundError && failure.fault === "unmapped")) return undefined;
  const { namespace, name } = service;
  const matchLabels = (await getObject(call, services, namespace, name))?.spec.selector;
  const selected = matchLabels ? await listObjects(call, pods, namespace, { labels: toSelector({ matchLabels }) }) : [];
  const nodes = selected.filter((pod) => !hasEnded(pod)).flatMap(({ spec }) => spec.nodeName ?? []);
  if (nodes.length === 0 || !nodes.every((node) => isSimulatedNode(node, simulation))) return undefined;
  return `admission webhook "${hook.name}" was not called: the pods of service ${namespace}/${name} are simulated`;
}
