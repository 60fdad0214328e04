// The flags that say what a new tenant starts with.
import type { Simulation } from "../../machinery/simulation.ts";
import { UsageError } from "../command.ts";

export const SETUP_FLAGS = {
  crds: { type: "string", multiple: true },
  nodes: { type: "string" },
  "no-controllers": { type: "boolean" },
} as const;

export const SETUP_USAGE = `  --crds PATH            Install the CRDs of this file or folder; may be repeated
  --nodes NUMBER         Give it simulated nodes, on which pods become ready and nothing runs
  --no-controllers       With --nodes: leave scheduling and workloads to Kubernetes' own programs`;

export function simulationOf(flags: { nodes?: string; "no-controllers"?: boolean }): Simulation | undefined {
  const [nodes, controllers] = [flags.nodes, !flags["no-controllers"]];
  if (nodes === undefined && controllers) return undefined;
  if (nodes === undefined) throw new UsageError("--no-controllers needs --nodes");
  if (!/^\d{1,15}$/.test(nodes)) throw new UsageError(`--nodes must be a number, not ${JSON.stringify(nodes)}`);
  return { nodes: Number(nodes), controllers };
}
