import {
  AUTO_UPDATE,
  DANGLING,
  danglingCondition,
  defaultLevels,
  defaultSchemas,
} from "../apis/flowcontrol/defaults.ts";
import { priorityLevels } from "../apis/flowcontrol/priority-levels.ts";
import { flowSchemas } from "../apis/flowcontrol/schemas.ts";
import { type Client, flowcontrol, type ResourceRef } from "../client/index.ts";
import type { Controller } from "../machinery/controller.ts";
import { deepEqual } from "../machinery/json.ts";
import { type KubeObject, timestamp } from "../machinery/object.ts";

const RESTORE_AFTER_MS = 60_000;

async function markDangling(client: Client, now: number): Promise<void> {
  const schemas = client.resource(flowcontrol.flowSchemas);
  const levels = await Array.fromAsync(client.resource(flowcontrol.priorityLevelConfigurations).all());
  const names = new Set(levels.map(({ metadata }) => metadata.name));
  for await (const schema of schemas.all()) {
    const { name } = schema.spec.priorityLevelConfiguration;
    const { conditions = [] } = schema.status;
    const wanted = danglingCondition(name, names.has(name), timestamp(now));
    if (conditions.some(({ type, message }) => type === DANGLING && message === wanted.message)) continue;
    const status = { conditions: [...conditions.filter(({ type }) => type !== DANGLING), wanted] };
    await schemas.update(
      { ...schema, status },
      { subresource: "status", fieldManager: "api-priority-and-fairness-config-consumer-v1" },
    );
  }
}

async function restore(client: Client, ref: ResourceRef, defaults: readonly KubeObject[]): Promise<void> {
  const api = client.resource(ref as ResourceRef<KubeObject>);
  for (const { metadata, spec } of defaults) {
    const { name = "", annotations } = metadata;
    const live = await api.getOrUndefined(name);
    if (!live) await api.create({ metadata: { name, annotations }, spec });
    // Of the exempt objects, only what an administrator may tune can differ.
    else if (name !== "exempt" && live.metadata.annotations?.[AUTO_UPDATE] === "true" && !deepEqual(live.spec, spec))
      await api.update({ ...live, spec });
  }
}

/** Keeps each FlowSchema's `Dangling` condition true to the facts, and brings default objects back a minute after a change. */
export const flowControlUpkeep: Controller<{ readonly client: Client; now(): number }> = {
  name: "flow-control",
  triggers({ resource, previous, next, now }) {
    if (resource !== flowSchemas && resource !== priorityLevels) return [];
    const isDefault = [previous, next].some((object) => object?.metadata.annotations?.[AUTO_UPDATE]);
    return [{ key: "conditions" }, ...(isDefault ? [{ key: "defaults", dueAt: now + RESTORE_AFTER_MS }] : [])];
  },
  async reconcile(key, { client, now }) {
    if (key === "conditions") await markDangling(client, now());
    else {
      await restore(client, flowcontrol.priorityLevelConfigurations, defaultLevels());
      await restore(client, flowcontrol.flowSchemas, defaultSchemas());
    }
    return undefined;
  },
};
