import { tenantRecordOf } from "../../apis/tenancy/record.ts";
import { hasReason } from "../../client/index.ts";
import type { Controller } from "../../machinery/controller.ts";
import { SIMULATION_CHANGED } from "../../machinery/simulation.ts";
import type { ControllerContext } from "../context.ts";
import { isNamespaceTerminating } from "../predicates.ts";
import { jobKey, type Loop } from "./loop.ts";
import { heartbeat } from "./nodes/heartbeat.ts";
import { kubelet, kubeletTriggers } from "./nodes/kubelet.ts";
import { nodeName, simulatedNodes } from "./nodes/node.ts";
import { scheduler, schedulerTriggers } from "./scheduler/index.ts";
import { volume, volumesOfAll, volumeTriggers } from "./volumes.ts";
import { release, sweep, sweepsOfAll, workload, workloadTriggers } from "./workloads/index.ts";

/** Picks up what exists: every node that is or should be there, every workload and every claim. */
const start: Loop = async (context) => {
  const { nodes = 0, controllers } = context.simulation ?? {};
  const wanted = Array.from({ length: nodes }, (_, index) => nodeName(index));
  const present = (await simulatedNodes(context)).map(({ metadata }) => metadata.name);
  await context.queue([
    ...[...wanted, ...present].map((name) => jobKey("kubelet", name)),
    ...(controllers
      ? ["scheduler", ...sweepsOfAll(), ...(await volumesOfAll(context))]
      : wanted.map((name) => jobKey("heartbeat", name))),
  ]);
  return undefined;
};

const NODE_LOOPS: Readonly<Record<string, Loop>> = { start, kubelet, heartbeat };
const CONTROL_LOOPS: Readonly<Record<string, Loop>> = { scheduler, workload, sweep, release, volume };

/** Simulated nodes and the loops that drive them. One controller, so that a tenant without them pays one check a write. */
export const simulation: Controller<ControllerContext> = {
  name: SIMULATION_CHANGED.kind,

  triggers(change) {
    const { simulation } = tenantRecordOf(change.configuration).spec;
    if (!simulation) return [];
    const control = simulation.controllers
      ? [...schedulerTriggers(change), ...workloadTriggers(change), ...volumeTriggers(change)]
      : [];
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
