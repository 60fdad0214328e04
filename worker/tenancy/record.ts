// A tenant's own copy of its Tenant. Every commit has it as a precondition, so what it says holds for requests under way.

import { type Holds, TENANT_RECORD_KEY, type TenantRecord } from "../../apis/tenancy/record.ts";
import { deepEqual, parseJson } from "../../machinery/json.ts";
import { SIMULATION_CHANGED } from "../../machinery/simulation.ts";
import { unavailable } from "../../machinery/status.ts";
import { MAIN, type TenantAddress } from "../../machinery/store/placement.ts";
import { recordWrite } from "../../machinery/store/records.ts";
import type { Revision } from "../../machinery/store/rpc.ts";
import type { CallStore } from "../../machinery/store/stub.ts";
import { TenantGone } from "../storage/errors.ts";

export type StoredRecord = { readonly record: TenantRecord; readonly revision: Revision };

export async function readRecord(callStore: CallStore, address: TenantAddress): Promise<StoredRecord> {
  const result = await callStore(address, MAIN, (stub) => stub.read([TENANT_RECORD_KEY], "confirmed"));
  const entry = result.outcome === "read" ? result.entries[0] : undefined;
  if (!entry) throw new TenantGone();
  return { record: parseJson<TenantRecord>(entry.body), revision: entry.revision };
}

/** Without `stored`, it provisions the tenant's `main`. Gives nothing if another write came first. */
export async function writeRecord(
  callStore: CallStore,
  address: TenantAddress,
  stored: StoredRecord | undefined,
  record: TenantRecord,
): Promise<StoredRecord | undefined> {
  const founds = !stored;
  const writes = [recordWrite(TENANT_RECORD_KEY, stored?.revision ?? 0, record, !founds)];
  const jobs = deepEqual(stored?.record.spec.simulation, record.spec.simulation) ? [] : [SIMULATION_CHANGED];
  const transaction = { id: crypto.randomUUID(), writes, jobs, epoch: 0, founds };
  let sequence = 0;
  const result = await callStore(address, MAIN, (stub, isRepeat) =>
    stub.commit({ ...transaction, isRepeat, sequence: ++sequence }, "confirmed"),
  );
  if (result.outcome === "committed") return { record, revision: result.revision };
  if (result.outcome === "conflict") return undefined;
  if (result.outcome === "gone") throw new TenantGone();
  throw unavailable("the tenant's configuration is full, so the change cannot reach it");
}

/** Once this has settled, no store of the tenant takes a write that the holds forbid. `change` may run more than once. */
export async function changeHolds(
  callStore: CallStore,
  address: TenantAddress,
  change: (holds: Holds) => Holds | undefined,
): Promise<void> {
  for (;;) {
    const stored = await readRecord(callStore, address);
    const { holds = {} } = stored.record;
    const changes = change(holds);
    if (!changes) return;
    if (await writeRecord(callStore, address, stored, { ...stored.record, holds: { ...holds, ...changes } })) return;
  }
}
