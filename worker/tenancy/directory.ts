import { LRUCache } from "lru-cache";
import { DEFAULT_LIMITS, type Tenant, tenants } from "../../apis/tenancy/index.ts";
import { parseJson } from "../../machinery/json.ts";
import { ROOT_TENANT } from "../../machinery/root-token.ts";
import { notFound } from "../../machinery/status.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Runtime } from "../runtime.ts";
import { Cluster, TenantGone } from "../stores/cluster.ts";
import { callStore } from "../stores/stubs.ts";
import { writeTenantRecord } from "./record.ts";

const ROOT: TenantAddress = { id: ROOT_TENANT };
const addresses = new LRUCache<string, TenantAddress>({ max: 20_000 });

export function addressOf({ metadata, spec: { jurisdiction, locationHint } }: Tenant): TenantAddress {
  return { id: metadata.uid ?? "", jurisdiction, locationHint };
}

async function lookUp({ env }: Runtime, name: string): Promise<TenantAddress> {
  if (name === ROOT_TENANT) return ROOT;
  const result = await callStore(env, ROOT, MAIN, (stub) => stub.read([keyOf(tenants, "", name)], "confirmed"));
  const entry = result.outcome === "read" ? result.entries[0] : undefined;
  if (!entry) throw notFound(tenants, name);
  const address = addressOf(parseJson<Tenant>(entry.body));
  addresses.set(name, address);
  return address;
}

export function forgetTenant(name: string): void {
  addresses.delete(name);
}

export async function openTenant(runtime: Runtime, name: string): Promise<Cluster> {
  const cached = addresses.get(name);
  try {
    return await Cluster.open(runtime.env, cached ?? (await lookUp(runtime, name)));
  } catch (error) {
    if (!(error instanceof TenantGone)) throw error;
    forgetTenant(name);
    if (name === ROOT_TENANT)
      await writeTenantRecord(runtime.env, ROOT, { metadata: { name }, spec: { limits: DEFAULT_LIMITS } });
    else if (!cached) throw notFound(tenants, name);
    return openTenant(runtime, name);
  }
}
