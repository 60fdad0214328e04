import { hasEnded, meetsCondition } from "../../../apis/core/pod/conditions.ts";
import { isSidecar } from "../../../apis/core/pod/containers.ts";
import { controlledBy, type core, type discovery } from "../../../client/index.ts";
import { printJson } from "../../../machinery/json.ts";
import { matchesLabelSelector } from "../../../machinery/selectors/selector.ts";
import { hashOf } from "../hash.ts";
import { zoneOf } from "../nodes/node.ts";
import { byAge } from "../workloads/ownership.ts";

/** As Kubernetes marks them, so that a real controller manager can take the slices over. */
export const MANAGED = { "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io" };
const ENDPOINTS_PER_SLICE = 100;

type Contents = Pick<discovery.EndpointSlice, "endpoints" | "ports">;

/** A port that the Service names is left out for a pod that has none of that name. */
function portsOf(service: core.Service, { spec }: core.Pod): discovery.EndpointPort[] {
  const containers = [...(spec.containers ?? []), ...(spec.initContainers?.filter(isSidecar) ?? [])];
  const offered = containers.flatMap(({ ports }) => ports ?? []);
  return (service.spec.ports ?? []).flatMap(({ name = "", protocol, appProtocol, targetPort }) => {
    const port =
      typeof targetPort === "string"
        ? offered.find((one) => one.name === targetPort && one.protocol === protocol)?.containerPort
        : targetPort;
    return port ? [{ name, protocol, appProtocol, port }] : [];
  });
}

function endpointOf(service: core.Service, pod: core.Pod): discovery.Endpoint {
  const { namespace, name, uid, deletionTimestamp } = pod.metadata;
  const { nodeName, hostname, subdomain } = pod.spec;
  const [serving, terminating] = [meetsCondition(pod, "Ready"), deletionTimestamp !== undefined];
  return {
    addresses: [pod.status.podIP ?? ""],
    conditions: { ready: service.spec.publishNotReadyAddresses || (serving && !terminating), serving, terminating },
    hostname: subdomain === service.metadata.name ? hostname : undefined,
    targetRef: { kind: "Pod", namespace, name, uid },
    nodeName,
    zone: zoneOf(nodeName),
  };
}

/** Pods share a slice if they serve on the same ports. The oldest come first, so that a new pod changes one slice. */
function contentsOf(service: core.Service, all: readonly core.Pod[]): Contents[] {
  const selector = { matchLabels: service.spec.selector };
  const pods = all.filter(
    (pod) => pod.status.podIP?.includes(".") && !hasEnded(pod) && matchesLabelSelector(selector, pod.metadata.labels),
  );
  const contents: Contents[] = [];
  for (const alike of Map.groupBy(pods.sort(byAge), (pod) => printJson(portsOf(service, pod))).values()) {
    const ports = alike[0] && portsOf(service, alike[0]);
    for (let first = 0; first < alike.length; first += ENDPOINTS_PER_SLICE) {
      const endpoints = alike.slice(first, first + ENDPOINTS_PER_SLICE).map((pod) => endpointOf(service, pod));
      contents.push({ endpoints, ports: ports?.length ? ports : null });
    }
  }
  return contents.length ? contents : [{ endpoints: null, ports: null }];
}

export function selectsPods({ spec }: core.Service): boolean {
  return spec.selector !== undefined && spec.type !== "ExternalName";
}

/** The EndpointSlices that a Service with a selector should have. One without pods has an empty one. */
export function slicesOf(service: core.Service, pods: readonly core.Pod[]): Promise<discovery.EndpointSlice[]> {
  const { namespace, name = "", uid } = service.metadata;
  const headless = service.spec.clusterIP === "None" ? { "service.kubernetes.io/headless": "" } : undefined;
  const labels = { ...service.metadata.labels, ...headless, ...MANAGED, "kubernetes.io/service-name": name };
  const ownerReferences = [controlledBy(service)];
  return Promise.all(
    contentsOf(service, pods).map(async (contents, index) => ({
      metadata: { namespace, name: `${name}-${await hashOf({ uid, index })}`, labels, ownerReferences },
      addressType: "IPv4",
      ...contents,
    })),
  );
}
