import { type ApiObject, batch, core, type ObjectMeta, policy, type ResourceRef } from "../../client/index.ts";
import type { ControllerContext } from "../context.ts";
import { jobKey, type Loop } from "./loop.ts";
import { nodeName, simulatedNodes } from "./nodes/node.ts";
import { offerClass } from "./storage/class.ts";
import { claimKey } from "./storage/volumes.ts";
import { sweepsOfAll } from "./workloads/index.ts";

/** The jobs that each object of a kind needs. */
const JOBS: readonly [ResourceRef<ApiObject>, (metadata: ObjectMeta) => string[]][] = [
  [core.persistentVolumes, ({ name }) => [jobKey("volume-phase", name)]],
  [core.persistentVolumeClaims, (metadata) => [claimKey(metadata)]],
  [core.services, ({ namespace, name }) => [jobKey("endpoints", namespace), jobKey("balancer", namespace, name)]],
  [policy.podDisruptionBudgets, ({ namespace }) => [jobKey("budgets", namespace)]],
  [batch.cronJobs, ({ namespace, name }) => [jobKey("cron", namespace, name)]],
];

async function controlJobs({ client }: ControllerContext): Promise<string[]> {
  const keys = new Set(["scheduler", ...sweepsOfAll()]);
  for (const [ref, jobsOf] of JOBS) {
    const { items } = await client.resource(ref).listMetadata();
    for (const key of items.flatMap(({ metadata }) => jobsOf(metadata))) keys.add(key);
  }
  return [...keys];
}

/** Picks up what exists: every node that is or should be there, and every object that a loop looks after. */
export const start: Loop = async (context) => {
  const { nodes = 0, controllers } = context.simulation ?? {};
  const wanted = Array.from({ length: nodes }, (_, index) => nodeName(index));
  const present = (await simulatedNodes(context)).map(({ metadata }) => metadata.name);
  await context.queue([
    ...[...wanted, ...present].map((name) => jobKey("kubelet", name)),
    ...(controllers ? await controlJobs(context) : wanted.map((name) => jobKey("heartbeat", name))),
  ]);
  await offerClass(context);
  return undefined;
};
