import { core, type Input } from "../../../client/index.ts";
import { timestamp } from "../../../machinery/object.ts";
import { isSimulatedNode, nodeIndex } from "../../../machinery/simulation.ts";
import type { ControllerContext } from "../../context.ts";

const MARK = "simulation.edgeplane.dev/node";
const VERSION = "v1.34.3-simulated";
const CAPACITY = { cpu: "32", memory: "128Gi", "ephemeral-storage": "1Ti", pods: "110" };
const ZONES = 3;

export function nodeName(index: number): string {
  return `simulated-${index}`;
}

export function isWanted({ simulation }: ControllerContext, name: string | undefined): boolean {
  return isSimulatedNode(name, simulation);
}

export function zoneOf(name: string | undefined): string | undefined {
  const index = nodeIndex(name);
  return index === undefined ? undefined : `simulated-${index % ZONES}`;
}

export function isSimulated({ metadata }: core.Node): boolean {
  return metadata.labels?.[MARK] === "true";
}

export async function simulatedNodes({ client }: ControllerContext): Promise<core.Node[]> {
  return (await client.resource(core.nodes).list({ labelSelector: `${MARK}=true` })).items;
}

export function hostAddress(index: number): string {
  return `10.240.0.${index + 1}`;
}

export function podAddress(index: number, host: number): string {
  return `10.244.${index}.${host}`;
}

export function healthyConditions(now: number): core.NodeCondition[] {
  const times = { lastHeartbeatTime: timestamp(now), lastTransitionTime: timestamp(now) };
  const message = "this node is simulated and runs no containers";
  return [
    { type: "MemoryPressure", status: "False", reason: "KubeletHasSufficientMemory", message, ...times },
    { type: "DiskPressure", status: "False", reason: "KubeletHasNoDiskPressure", message, ...times },
    { type: "PIDPressure", status: "False", reason: "KubeletHasSufficientPID", message, ...times },
    { type: "Ready", status: "True", reason: "KubeletReady", message, ...times },
  ];
}

export function newNode(index: number, now: number): Input<core.Node> {
  const name = nodeName(index);
  const podCIDR = `${podAddress(index, 0)}/24`;
  const labels = {
    [MARK]: "true",
    "node-role.kubernetes.io/simulated": "",
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    "topology.kubernetes.io/region": "simulated",
    "topology.kubernetes.io/zone": zoneOf(name) ?? "",
  };
  return {
    metadata: { name, labels },
    spec: { podCIDR, podCIDRs: [podCIDR] },
    status: {
      capacity: CAPACITY,
      allocatable: CAPACITY,
      conditions: healthyConditions(now),
      addresses: [
        { type: "InternalIP", address: hostAddress(index) },
        { type: "Hostname", address: name },
      ],
      nodeInfo: {
        kubeletVersion: VERSION,
        operatingSystem: "linux",
        architecture: "amd64",
        osImage: "Simulated by edgeplane",
        containerRuntimeVersion: "simulated://0",
      },
    },
  };
}
