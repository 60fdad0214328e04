/** A tenant's simulated nodes, and whether the built-in scheduler and workload loops drive them. */
export type Simulation = { nodes: number; controllers: boolean };

/** Each node takes one /24 of a /16. */
export const MAX_SIMULATED_NODES = 250;

/** The job that a change to a tenant's `Simulation` queues. */
export const SIMULATION_CHANGED = { kind: "simulation", key: "start" };
