import { own } from "../../machinery/json.ts";

const RETIRED: Readonly<Record<string, readonly [since: string, successor: string]>> = {
  "beta.kubernetes.io/arch": ["v1.14", "kubernetes.io/arch"],
  "beta.kubernetes.io/os": ["v1.14", "kubernetes.io/os"],
  "beta.kubernetes.io/instance-type": ["v1.17", "node.kubernetes.io/instance-type"],
  "failure-domain.beta.kubernetes.io/region": ["v1.17", "topology.kubernetes.io/region"],
  "failure-domain.beta.kubernetes.io/zone": ["v1.17", "topology.kubernetes.io/zone"],
};

export function successorOfLabel(key: string): string | undefined {
  return own(RETIRED, key)?.[1];
}

/** What to tell someone who selects nodes by a label that they no longer carry. */
export function adviceOnLabel(key: string): string | undefined {
  if (key === "node-role.kubernetes.io/master") return 'use "node-role.kubernetes.io/control-plane" instead';
  const retired = own(RETIRED, key);
  return retired && `deprecated since ${retired[0]}; use "${retired[1]}" instead`;
}
