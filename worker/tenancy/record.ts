import type { Tenant } from "../../apis/tenancy/index.ts";
import { keyOf } from "../../machinery/store/keys.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import type { Env } from "../env.ts";
import type { Configuration } from "../stores/configuration.ts";
import { records, recordWrite } from "../stores/records.ts";
import { callStore } from "../stores/stubs.ts";

/** A tenant's own copy of its Tenant, which keeps `root` off the path of its requests. */
export type TenantRecord = Pick<Tenant, "metadata" | "spec">;

const TENANT = records("tenant");
const KEY = keyOf(TENANT, "", "self");

export function tenantRecordOf(configuration: Configuration): TenantRecord {
  return configuration.get(TENANT, "", "self") as TenantRecord;
}

/** Founds the tenant's `main` store, or brings its record up to date. */
export async function writeTenantRecord(env: Env, address: TenantAddress, record: TenantRecord): Promise<void> {
  for (let expected = 0; ; ) {
    const write = recordWrite(KEY, expected, record, expected > 0);
    const transaction = { id: crypto.randomUUID(), writes: [write], epoch: 0, founds: true };
    const result = await callStore(env, address, MAIN, (stub, isRepeat) =>
      stub.commit({ ...transaction, isRepeat }, "confirmed"),
    );
    if (result.outcome !== "conflict" || result.current?.body === write.value?.body) return;
    expected = result.current?.revision ?? 0;
  }
}
