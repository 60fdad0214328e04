import type { Tenant } from "../../apis/tenancy/index.ts";
import { deepEqual, parseJson } from "../../machinery/json.ts";
import { SIMULATION_CHANGED } from "../../machinery/simulation.ts";
import { unavailable } from "../../machinery/status.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Configuration } from "../config/configuration.ts";
import { records, recordWrite } from "../config/records.ts";
import type { Env } from "../platform/env.ts";
import { callStore } from "../platform/stubs.ts";

/** A tenant's own copy of its Tenant, which keeps `root` off the path of its requests. */
export type TenantRecord = Pick<Tenant, "metadata" | "spec">;

const TENANT = records("tenant");
const KEY = keyOf(TENANT, "", "self");

export function recordOf({ metadata: { name, uid, creationTimestamp, generation }, spec }: Tenant): TenantRecord {
  return { metadata: { name, uid, creationTimestamp, generation }, spec };
}

export function tenantRecordOf(configuration: Configuration): TenantRecord {
  return configuration.get(TENANT, "", "self") as TenantRecord;
}

/** Provisions the tenant's `main` store, or brings its record up to date. A later generation is never replaced. */
export async function writeTenantRecord(
  env: Env,
  address: TenantAddress,
  record: TenantRecord,
): Promise<"founded" | "current" | "gone"> {
  let stored: TenantRecord | undefined;
  for (let expected = 0; ; ) {
    const founds = expected === 0;
    const writes = [recordWrite(KEY, expected, record, !founds)];
    const jobs = deepEqual(stored?.spec.simulation, record.spec.simulation) ? [] : [SIMULATION_CHANGED];
    const transaction = { id: crypto.randomUUID(), writes, jobs, epoch: 0, founds };
    const result = await callStore(env, address, MAIN, (stub, isRepeat) =>
      stub.commit({ ...transaction, isRepeat }, "confirmed"),
    );
    if (result.outcome === "committed") return founds ? "founded" : "current";
    if (result.outcome === "gone") return "gone";
    if (result.outcome !== "conflict")
      throw unavailable("the tenant's configuration is full, so the change cannot reach it");
    stored = result.current && parseJson<TenantRecord>(result.current.body);
    if ((stored?.metadata.generation ?? 0) >= (record.metadata.generation ?? 0)) return "current";
    expected = result.current?.revision ?? 0;
  }
}
