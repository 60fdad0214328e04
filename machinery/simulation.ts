/** A tenant's simulated nodes, and whether the built-in scheduler and workload loops drive them. */
export type Simulation = { nodes: number; controllers: boolean };

/** Each node takes one /24 of a /16. */
export const MAX_SIMULATED_NODES = 250;

/** The job that a change to a tenant's `Simulation` queues. */
export const SIMULATION_CHANGED = { kind: "simulation", key: "start" };

/** Nothing for a name that no simulated node can have. */
export function nodeIndex(name = ""): number | undefined {
  const [, digits] = /^simulated-(0|[1-9]\d{0,2})$/.exec(name) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/** Whether the simulation has a node of this name. */
export function isSimulatedNode(name: string | undefined, simulation: Simulation | undefined): boolean {
  return (nodeIndex(name) ?? Number.POSITIVE_INFINITY) < (simulation?.nodes ?? 0);
}
