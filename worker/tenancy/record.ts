import type { TenantRecord } from "../../apis/tenancy/record.ts";
import { TENANT_RECORD_KEY } from "../../apis/tenancy/record.ts";
import { deepEqual, parseJson } from "../../machinery/json.ts";
import { SIMULATION_CHANGED } from "../../machinery/simulation.ts";
import { unavailable } from "../../machinery/status.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import type { CallStore } from "../../machinery/store/stub.ts";

/** Provisions the tenant's `main` store, or brings its record up to date. A later generation is never replaced. */
export async function writeTenantRecord(
  callStore: CallStore,
  address: TenantAddress,
  record: TenantRecord,
): Promise<"provisioned" | "current" | "gone"> {
  let stored: TenantRecord | undefined;
  for (let expected = 0; ; ) {
    const founds = expected === 0;
    const writes = [recordWrite(TENANT_RECORD_KEY, expected, record, !founds)];
    const jobs = deepEqual(stored?.spec.simulation, record.spec.simulation) ? [] : [SIMULATION_CHANGED];
    const transaction = { id: crypto.randomUUID(), writes, jobs, epoch: 0, founds };
    const result = await callStore(address, MAIN, (stub, isRepeat) =>
      stub.commit({ ...transaction, isRepeat }, "confirmed"),
    );
    if (result.outcome === "committed") return founds ? "provisioned" : "current";
    if (result.outcome === "gone") return "gone";
    if (result.outcome !== "conflict")
      throw unavailable("the tenant's configuration is full, so the change cannot reach it");
    stored = result.current && parseJson<TenantRecord>(result.current.body);
    if ((stored?.metadata.generation ?? 0) >= (record.metadata.generation ?? 0)) return "current";
    expected = result.current?.revision ?? 0;
  }
}
