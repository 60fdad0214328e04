import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import { hasReason } from "../../client/index.ts";
import type { Change, Controller } from "../../machinery/controller.ts";
import { SIMULATION_CHANGED } from "../../machinery/simulation.ts";
import type { ControllerContext } from "../context.ts";
import { isNamespaceTerminating } from "../predicates.ts";
import { budgets, budgetTriggers } from "./budgets.ts";
import type { Loop } from "./loop.ts";
import { heartbeat } from "./nodes/heartbeat.ts";
import { kubelet, kubeletTriggers } from "./nodes/kubelet.ts";
import { scheduler, schedulerTriggers } from "./scheduler/index.ts";
import { balancer, balancerTriggers } from "./services/balancer.ts";
import { endpoints, endpointTriggers } from "./services/endpoints.ts";
import { start } from "./start.ts";
import { claimTriggers, volume } from "./storage/claims.ts";
import { classTriggers, defaultClass } from "./storage/class.ts";
import { phaseTriggers, volumePhase } from "./storage/volumes.ts";
import { cron, cronTriggers } from "./workloads/cron-job.ts";
import { release, sweep, workload, workloadTriggers } from "./workloads/index.ts";

const NODE_LOOPS: Readonly<Record<string, Loop>> = { start, kubelet, heartbeat };
const CONTROL_LOOPS: Readonly<Record<string, Loop>> = {
  scheduler,
  workload,
  sweep,
  release,
  cron,
  budgets,
  endpoints,
  balancer,
  volume,
  "volume-phase": volumePhase,
  "default-class": defaultClass,
};
const CONTROL_TRIGGERS: readonly ((change: Change) => string[])[] = [
  schedulerTriggers,
  workloadTriggers,
  cronTriggers,
  budgetTriggers,
  endpointTriggers,
  balancerTriggers,
  claimTriggers,
  phaseTriggers,
  classTriggers,
];

/** Simulated nodes and the loops that drive them. One controller, so that a tenant without them pays one check a write. */
export const simulation: Controller<ControllerContext> = {
  name: SIMULATION_CHANGED.kind,

  triggers(change) {
    const { simulation } = tenantRecordOf(change.configuration).spec;
    if (!simulation) return [];
    const control = simulation.controllers ? CONTROL_TRIGGERS.flatMap((keysOf) => keysOf(change)) : [];
    return [...kubeletTriggers(change), ...control].map((key) => ({ key }));
  },

  async reconcile(key, context) {
    const [name = "", ...path] = key.split("/");
    const loop = NODE_LOOPS[name] ?? (context.simulation?.controllers ? CONTROL_LOOPS[name] : undefined);
    try {
      return await loop?.(context, ...path);
    } catch (error) {
      // The loops share objects with each other and with users, so losing a race is no failure.
      if (hasReason(error, "Conflict")) return context.now();
      if (isNamespaceTerminating(error)) return undefined;
      throw error;
    }
  },
};
