import { LRUCache } from "lru-cache";
import type { Client } from "../client.ts";
import type { ApiObject } from "../ref.ts";
import { EventRecorder } from "./event-recorder.ts";
import { type InformerOptions, Informers } from "./informer.ts";
import type { Tools } from "./reconciliation.ts";
import { inTenant, keyAcrossTenants, TenantInformers, tenantOf } from "./tenant-informers.ts";

/** Where a controller works: in its client's tenant, or in every consumer of an export. */
export interface Scope {
  readonly informers: Informers;
  /** The place in the queue of the object with this key, in the same tenant as `beside`. */
  queueKey(key: string, beside: ApiObject): string;
  toolsFor(object: ApiObject): Tools;
}

type Settings = Pick<InformerOptions, "resyncMs" | "onError"> & { name: string; export?: string };

/** The tenants whose clients and recent Events are kept. */
const MAX_TENANTS = 1000;

export function scopeOf(client: Client, signal: AbortSignal, settings: Settings): Scope {
  const { name, export: exportName, resyncMs, onError } = settings;
  const toolsWith = (target: Client, informers: Informers, tenant?: string): Tools => ({
    ...{ name, client: target, informers, signal, tenant },
    recorder: new EventRecorder(target, name, onError),
  });
  if (exportName === undefined) {
    const tools = toolsWith(client, new Informers(client, signal, { resyncMs, onError }));
    return { informers: tools.informers, queueKey: (key) => key, toolsFor: () => tools };
  }
  const informers = new Informers(client.forExport(exportName), signal, { resyncMs, onError, keyOf: keyAcrossTenants });
  const byTenant = new LRUCache<string, Tools>({
    max: MAX_TENANTS,
    memoMethod(tenant) {
      const consumer = client.forExport(exportName, tenant);
      return toolsWith(consumer, new TenantInformers(consumer, signal, informers, tenant), tenant);
    },
  });
  return {
    informers,
    queueKey: (key, beside) => inTenant(tenantOf(beside), key),
    toolsFor: (object) => byTenant.memo(tenantOf(object)),
  };
}
